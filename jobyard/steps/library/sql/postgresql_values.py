"""Converts between PostgreSQL's text forms and Jobyard's values."""

import functools
from collections.abc import Callable
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from jobyard.steps.errors import StepError
from jobyard.steps.library.sql.binding import QuotedText, exact_json, read_json
from jobyard.steps.values import Value, to_text

if TYPE_CHECKING:
    from psycopg.abc import AdaptContext, Buffer
    from psycopg.adapt import AdaptersMap, Loader

# The numbers of built-in types never change.
FIRST_CUSTOM_OID = 16384
TEXT = 25
JSON = (114, 3802)
_JSON_ARRAYS = (199, 3807)
_TEXTS = (TEXT, 1042, 1043)
_BOOLEAN, _BYTES, _INT4, _INT8, _NUMERIC = 16, 17, 23, 20, 1700

_READ_BY_PSYCOPG = frozenset({"bool", "bytea", "int2", "int4", "int8", "oid", "float4", "float8", "numeric"})


def natural_type(value: Value) -> int:
    """The type that the value would have as a literal; 0 leaves it to the server."""
    if isinstance(value, bool):
        return _BOOLEAN
    if isinstance(value, int) and abs(value) < 2**63:
        return _INT4 if abs(value) < 2**31 else _INT8
    if isinstance(value, int | float | Decimal):
        return _NUMERIC
    return _BYTES if isinstance(value, bytes) else 0


def dump(value: Value, oid: int) -> bytes | None:
    if value is None:
        return None
    text = _text_form(value, oid)
    if "\0" in text:
        raise StepError("A value holds a NUL character, which PostgreSQL cannot store in text.")
    return text.encode()


def _text_form(value: Value, oid: int) -> str:
    if oid in JSON:
        return value if _is_json_source(value) else exact_json(value)
    if isinstance(value, list) and oid not in _TEXTS:
        return "{" + ",".join(_array_item(item, oid) for item in value) + "}"
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    return exact_json(value) if isinstance(value, list | dict) else to_text(value)


def _is_json_source(value: Value) -> bool:
    if isinstance(value, QuotedText):
        return True
    try:
        return isinstance(value, str) and isinstance(read_json(value), list | dict)
    except ValueError:
        return False


def _array_item(item: Value, oid: int) -> str:
    if item is None:
        return "NULL"
    if isinstance(item, list) and oid not in _JSON_ARRAYS:
        return _text_form(item, oid)
    text = exact_json(item) if oid in _JSON_ARRAYS else _text_form(item, 0)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@functools.cache
def adapters() -> "AdaptersMap":
    """Other types keep the server's text, which loses nothing: Python has no infinite date, or month."""
    import psycopg
    from psycopg.types.string import TextLoader

    readers = {
        "timestamp": _loader(_iso_timestamp),
        "timestamptz": _loader(lambda text: _full_offset(_iso_timestamp(text))),
        "timetz": _loader(_full_offset),
        "json": _loader(read_json),
        "jsonb": _loader(read_json),
    }
    registry = psycopg.adapt.AdaptersMap(psycopg.adapters)
    for info in registry.types:
        if info.name not in _READ_BY_PSYCOPG:
            registry.register_loader(info.oid, readers.get(info.name, TextLoader))
    return registry


def read_as_array(context: "AdaptContext", oid: int, item_oid: int) -> None:
    from psycopg.types.array import ArrayLoader

    context.adapters.register_loader(oid, type("CustomArrayLoader", (ArrayLoader,), {"base_oid": item_oid}))


def _loader(read: Callable[[str], Value]) -> "type[Loader]":
    from psycopg.adapt import Loader

    class FromText(Loader):
        def load(self, data: "Buffer") -> Any:
            return read(str(data, "utf-8"))

    return FromText


def _iso_timestamp(text: str) -> str:
    return text.replace(" ", "T", 1)


def _full_offset(text: str) -> str:
    return text + ":00" if text[-3] in "+-" else text
