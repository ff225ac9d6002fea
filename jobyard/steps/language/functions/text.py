"""Functions on text."""

from jobyard.steps.errors import MacroError
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import describe
from jobyard.steps.language.operators import is_in
from jobyard.steps.language.sizes import (
    ITEM_BYTES,
    as_text,
    check_size,
    joined,
    room_for_items,
    text_size,
)
from jobyard.steps.values import Value


@function("Text", "upper('uk')", "'UK'")
def upper(text: str) -> str:
    """The text in capitals."""
    return text.upper()


@function("Text", "lower('UK')", "'uk'")
def lower(text: str) -> str:
    """The text in small letters."""
    return text.lower()


@function("Text", "trim('  a b ')", "'a b'")
def trim(text: str) -> str:
    """The text without blanks and line breaks at its ends."""
    return text.strip()


@function("Text", "replace('a-b-c', '-', '_')", "'a_b_c'")
def replace(text: str, old: str, new: str) -> str:
    """Replaces every occurrence of old by new."""
    if not old:
        raise MacroError("In replace(), 'old' cannot be empty.")
    check_size(text_size(text) + text.count(old) * (text_size(new) - text_size(old)))
    return text.replace(old, new)


@function("Text", "split('uk,de', ',')", "['uk', 'de']")
def split(text: str, separator: str | None = None) -> list[str]:
    """Cuts text at each separator, or without one at each run of blanks. Empty text gives an empty list."""
    if separator == "":
        raise MacroError("In split(), 'separator' cannot be empty.")
    if not text:
        return []
    size = text_size(text)
    parts = text.split(separator, room_for_items(size))
    check_size(size + ITEM_BYTES * len(parts))
    return parts


@function("Text", r"lines('a\nb\n')", "['a', 'b']")
def lines(text: str) -> list[str]:
    """The lines of a text, without their LF or CRLF endings."""
    parts = split(text.replace("\r\n", "\n"), "\n")
    return parts[:-1] if text.endswith("\n") else parts


@function("Text", "join([1, 2], ', ')", "'1, 2'")
def join(items: list[Value], separator: str) -> str:
    """The items as one text, with the separator between them."""
    return joined(map(as_text, items), separator)


@function("Text", "length('abc')", "3")
def length(value: Value) -> int:
    """How many characters, items, fields or bytes a value has."""
    if not isinstance(value, str | list | dict | bytes):
        raise MacroError(f"Only text, a list or a record has a length, not {describe(value)}.")
    return len(value)


@function("Text", "starts_with('orders.csv', 'ord')", "true")
def starts_with(text: str, start: str) -> bool:
    """Whether the text starts so. Case matters."""
    return text.startswith(start)


@function("Text", "ends_with('orders.csv', '.txt')", "false")
def ends_with(text: str, end: str) -> bool:
    """Whether the text ends so. Case matters."""
    return text.endswith(end)


@function("Text", "contains('no rows', 'rows')", "true")
def contains(container: Value, item: Value) -> bool:
    """The same as item in container, for text, a list or a record's field names."""
    return is_in(item, container)


def _filling(text: str, width: int, fill: str) -> str:
    if len(fill) != 1:
        raise MacroError("The fill must be one character.")
    missing = max(0, width - len(text))
    check_size(text_size(text) + missing * text_size(fill))
    return fill * missing


@function("Text", "pad(7, 3, '0')", "'007'")
def pad(value: Value, width: int, fill: str = " ") -> str:
    """Fills on the left up to the width, with spaces by default. Zeros go after a number's sign."""
    text = as_text(value)
    sign = "-" if fill == "0" and not isinstance(value, str) and text.startswith("-") else ""
    return sign + _filling(text, width, fill) + text.removeprefix(sign)


@function("Text", "pad_right('ab', 4, '.')", "'ab..'")
def pad_right(value: Value, width: int, fill: str = " ") -> str:
    """Fills on the right up to the width, with spaces by default."""
    text = as_text(value)
    return text + _filling(text, width, fill)
