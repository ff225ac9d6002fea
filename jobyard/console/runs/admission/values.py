"""The form in which the values of a domain are compared."""

import hashlib
import json
import re
from decimal import Context

from pydantic import JsonValue

from jobyard.console.runs.models import Lock
from jobyard.steps.masking import MASK
from jobyard.steps.values import to_text

_NUMBER = re.compile(r"[+-]?(\d{1,200}(\.\d{0,200})?|\.\d{1,200})([eE][+-]?\d{1,4})?", re.ASCII)
_EXACT = Context(prec=400)


def value_of(parameters: dict[str, JsonValue], name: str) -> JsonValue:
    """None if the run's revision lacks the parameter, or has it as a secret."""
    value = next((value for key, value in parameters.items() if key.casefold() == name.casefold()), None)
    return None if value == MASK else value


def lock_value(parameters: dict[str, JsonValue], name: str) -> str:
    """`name` is empty in a global rule, where every run wants the whole lock."""
    value = value_of(parameters, name) if name else None
    return Lock.WHOLE if value is None else hashlib.sha256(_plain(value).encode()).hexdigest()


def _plain(value: JsonValue) -> str:
    if isinstance(value, dict):
        return json.dumps(sorted((key, _digest(item)) for key, item in value.items()))
    if isinstance(value, list):
        return json.dumps([_digest(item) for item in value])
    text = to_text(value).strip()
    if not _NUMBER.fullmatch(text):
        return text
    return str(_EXACT.create_decimal(text).normalize(_EXACT) or 0)


def _digest(value: JsonValue) -> str:
    # Nesting the text itself would double its escapes at each level.
    return hashlib.sha256(_plain(value).encode()).hexdigest()
