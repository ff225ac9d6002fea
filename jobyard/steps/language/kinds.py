"""The kinds of value as a job's author knows them, and how messages speak of them."""

from decimal import Decimal
from typing import TypeAlias

from jobyard.steps.errors import MacroError
from jobyard.steps.values import CutOff, Value

Number: TypeAlias = int | Decimal

NULL = "null"
BOOLEAN = "true or false"
NUMBER = "a number"
TEXT = "text"
BYTES = "binary data"
LIST = "a list"
RECORD = "a record"

_KINDS = {
    type(None): NULL,
    bool: BOOLEAN,
    int: NUMBER,
    float: NUMBER,
    Decimal: NUMBER,
    str: TEXT,
    bytes: BYTES,
    list: LIST,
    dict: RECORD,
}
_CONVERSIONS = {
    (TEXT, NUMBER): " Convert it with number().",
    (TEXT, BOOLEAN): " Compare it with something, or convert it with boolean().",
    (TEXT, LIST): " Convert it with split(), lines() or from_json().",
    (TEXT, RECORD): " If it is JSON, read it with from_json().",
    (NUMBER, TEXT): " Convert it with text().",
    (NUMBER, BOOLEAN): " Compare it with something.",
}
QUOTED_CHARACTERS = 80


def kind(value: Value) -> str:
    try:
        return _KINDS[type(value)]
    except KeyError:
        if isinstance(value, CutOff):
            raise MacroError(value.reason) from None
        for base, name in _KINDS.items():
            if isinstance(value, base):
                return name
        raise MacroError("Expressions cannot work with this value.") from None


def quoted(text: str) -> str:
    """Whole and unescaped, or not at all: masking could not find a secret in a part or an escaped form."""
    return f"'{text}'" if len(text) <= QUOTED_CHARACTERS else f"({len(text):,} characters)"


def describe(value: Value) -> str:
    if isinstance(value, str):
        return f"the text {quoted(value)}" if value else "empty text"
    if isinstance(value, bool):
        return "true" if value else "false"
    return kind(value)


def expect(value: Value, wanted: str, subject: str) -> Value:
    """Gives the value back if it is of the wanted kind."""
    found = kind(value)
    if found is not wanted:
        hint = (
            " Give it a fallback with default()." if found is NULL else _CONVERSIONS.get((found, wanted), "")
        )
        raise MacroError(f"{subject} must be {wanted}, not {describe(value)}.{hint}")
    return value
