"""Keeps what macros build within the limits on a value's size and nesting."""

from collections.abc import Iterable
from itertools import chain

from jobyard.steps import limits
from jobyard.steps.errors import MacroError
from jobyard.steps.values import CutOff, Value, to_text

ITEM_BYTES = 4  # what each item or key counts for beyond its content, about as in JSON
TOO_DEEP = f"Lists and records can be nested at most {limits.VALUE_NESTING} deep."


def check_size(size: int) -> None:
    if size > limits.VALUE_BYTES:
        raise MacroError(
            f"The value would be larger than the limit of {limits.VALUE_BYTES // limits.MIB} MiB."
        )


def room_for_items(size: int) -> int:
    """How many items can share `size` bytes of content and stay within the limit."""
    return max(0, limits.VALUE_BYTES - size) // ITEM_BYTES


def text_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogatepass"))


def as_text(value: Value) -> str:
    """`to_text`, which first refuses a list or record that is too large to write out."""
    if isinstance(value, list | dict):
        Meter().measure(value)
    return to_text(value)


def joined(pieces: Iterable[str], separator: str = "") -> str:
    """Stops reading the pieces once they are too large."""
    gap = text_size(separator)
    size = -gap
    kept = []
    for piece in pieces:
        size += gap + text_size(piece)
        check_size(size)
        kept.append(piece)
    return separator.join(kept)


class Meter:
    """Adds up a value as it is built. A part that occurs twice counts twice but is walked once."""

    def __init__(self) -> None:
        self._size = 0
        # Holding each container keeps its id from being used again.
        self._seen: dict[int, tuple[int, int, Value]] = {}

    def item(self, value: Value) -> Value:
        """Counts one item of a new list or record, and gives it back."""
        self._walk((value,), 1)
        return value

    def measure(self, value: Value) -> None:
        self._walk((value,), 0)

    def _walk(self, values: Iterable[Value], depth: int) -> int:
        """Gives the levels of nesting in `values`, which lie inside `depth` containers."""
        size, levels = self._size, 0
        for value in values:
            size += ITEM_BYTES
            if isinstance(value, str):
                size += text_size(value)
            elif isinstance(value, _CONTAINERS):
                self._size = size
                levels = max(levels, self._container(value, depth))
                size = self._size
            elif isinstance(value, bytes):
                size += len(value)
            elif isinstance(value, CutOff):
                raise MacroError(value.reason)
            elif type(value) is int:
                size += value.bit_length() // 4
            elif value is not None:
                size += len(str(value))
            if size > limits.VALUE_BYTES:
                check_size(size)
        self._size = size
        return levels

    def _container(self, value: Value, depth: int) -> int:
        if known := self._seen.get(id(value)):
            size, levels, _ = known
            self._size += size
        elif depth >= limits.VALUE_NESTING:
            raise MacroError(TOO_DEEP)
        else:
            before = self._size
            check_size(before + ITEM_BYTES * len(value))
            levels = 1 + self._walk(
                chain(value, value.values()) if isinstance(value, dict) else value, depth + 1
            )
            self._seen[id(value)] = (self._size - before, levels, value)
        if depth + levels > limits.VALUE_NESTING:
            raise MacroError(TOO_DEEP)
        return levels


_CONTAINERS = (list, dict)
