"""Functions on lists and records."""

from jobyard.steps.errors import MacroError, MissingValue
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import LIST, NUMBER, RECORD, kind
from jobyard.steps.language.operators import check_ordered, equal, look_up, reached, sort_key
from jobyard.steps.language.sizes import Meter
from jobyard.steps.values import Value

_CATEGORY = "Lists and records"


def _end(items: list[Value], position: int) -> Value:
    if not items:
        raise MissingValue("The list is empty.")
    return reached(items[position])


@function(_CATEGORY, "first([4, 5])", "4")
def first(items: list[Value]) -> Value:
    """The first item. That of an empty list is missing."""
    return _end(items, 0)


@function(_CATEGORY, "last([4, 5])", "5")
def last(items: list[Value]) -> Value:
    """The last item. That of an empty list is missing."""
    return _end(items, -1)


@function(_CATEGORY, "sort([10, 9])", "[9, 10]")
def sort(items: list[Value], field: str | None = None) -> list[Value]:
    """Numbers or texts in rising order, or records in that of a field."""
    ranks = items if field is None else column(items, field)
    for rank in ranks:
        check_ordered(ranks[0], rank)
    return [item for _, item in sorted(zip(ranks, items, strict=True), key=lambda pair: sort_key(pair[0]))]


@function(_CATEGORY, "reverse([1, 2])", "[2, 1]")
def reverse(items: list[Value]) -> list[Value]:
    """The items from last to first."""
    return items[::-1]


@function(_CATEGORY, "unique(['a', 'b', 'a'])", "['a', 'b']")
def unique(items: list[Value]) -> list[Value]:
    """The items without repeats, in the order in which they first appear."""
    seen: dict[tuple[str, Value], Value] = {}
    for item in items:
        found = kind(item)
        if found in (LIST, RECORD):
            raise MacroError(f"In unique(), an item cannot be {found}. Pick a field with column().")
        seen.setdefault((found, sort_key(item) if found is NUMBER else item), item)
    return list(seen.values())


@function(_CATEGORY, "column([{'id': 1}, {'id': 2}], 'id')", "[1, 2]")
def column(records: list[Value], field: str) -> list[Value]:
    """One field of each record."""
    return [look_up(record, field) for record in records]


@function(_CATEGORY, "where([{'id': 1}, {'id': 2}], 'id', 2)", "[{'id': 2}]")
def where(records: list[Value], field: str, value: Value) -> list[Value]:
    """The records in which the field equals the value."""
    return [record for record in records if equal(look_up(record, field), value)]


@function(_CATEGORY, "keys({'id': 1})", "['id']")
def keys(record: dict[str, Value]) -> list[str]:
    """The names of a record's fields."""
    return list(record)


@function(_CATEGORY, "values({'id': 1})", "[1]")
def values(record: dict[str, Value]) -> list[Value]:
    """The values of a record's fields."""
    return [reached(value) for value in record.values()]


@function(_CATEGORY, "merge({'a': 1, 'b': 2}, {'b': 3})", "{'a': 1, 'b': 3}")
def merge(record: dict[str, Value], changes: dict[str, Value]) -> dict[str, Value]:
    """The record, with the fields of changes added or put in place of its own."""
    spellings = {key.casefold(): key for key in record}
    merged = dict(record)
    for key, value in changes.items():
        merged[key if key in record else spellings.get(key.casefold(), key)] = value
    Meter().measure(merged)
    return merged
