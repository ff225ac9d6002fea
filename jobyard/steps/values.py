"""The values that flow through a run, and their text, JSON and stored forms.

A value is None, bool, int, float, Decimal, str, bytes, or a list or str-keyed dict of values.
Dates and times are ISO 8601 text. Each survives `encode` and `decode` unchanged, which is what lets
a resumed run see what an unbroken one would.
"""

import base64
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import cbor2

from jobyard.steps.errors import MacroError

Value: TypeAlias = Any

_CUT_OFF_TAG = 56_800  # in CBOR's first-come range; stored, so it never changes
_dump = json.JSONEncoder(ensure_ascii=False, default=str).encode


@dataclass(frozen=True, slots=True)
class CutOff:
    """Stands in a result for a field that was too large to keep. Using it is an error."""

    reason: str


def to_text(value: Value) -> str:
    """The form a value takes inside text. Lists and records become JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if type(value) is int:
        return str(value)
    return "".join(json_pieces(value))


def json_pieces(value: Value, check_number: Callable[[Value], object] = lambda _: None) -> Iterator[str]:
    """JSON in which decimals keep their digits, which the json module cannot write."""
    if isinstance(value, dict):
        yield "{"
        for position, (key, item) in enumerate(value.items()):
            yield f"{', ' if position else ''}{_dump(key)}: "
            yield from json_pieces(item, check_number)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for position, item in enumerate(value):
            if position:
                yield ", "
            yield from json_pieces(item, check_number)
        yield "]"
    elif isinstance(value, CutOff):
        raise MacroError(value.reason)
    elif type(value) is int:
        yield str(value)
    elif isinstance(value, Decimal | float):
        check_number(value)
        yield to_text(value) if isinstance(value, Decimal) else _dump(value)
    else:
        yield _dump(to_text(value) if isinstance(value, bytes) else value)


def to_json(value: Value) -> Any:
    """For display. A decimal is a JSON number if that loses nothing, and otherwise text."""
    if isinstance(value, dict):
        return {to_json(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, CutOff):
        return {"cut_off": value.reason}
    if isinstance(value, Decimal):
        exact = value.is_finite() and Decimal(repr(float(value))) == value
        return float(value) if exact else to_text(value)
    if isinstance(value, bytes) or (isinstance(value, float) and not math.isfinite(value)):
        return to_text(value)
    return value


def encode(value: Value) -> bytes:
    return cbor2.dumps(value, default=_encode_cut_off)


def decode(data: bytes) -> Value:
    return cbor2.loads(data, tag_hook=_decode_cut_off)


def _encode_cut_off(encoder: cbor2.CBOREncoder, value: CutOff) -> None:
    encoder.encode(cbor2.CBORTag(_CUT_OFF_TAG, value.reason))


def _decode_cut_off(tag: cbor2.CBORTag, immutable: bool) -> CutOff:
    return CutOff(tag.value)
