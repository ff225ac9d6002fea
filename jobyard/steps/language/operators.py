"""What the operators do. None converts between kinds, so none gives a quietly wrong answer."""

import ast
import operator
from collections.abc import Callable
from itertools import islice

from jobyard.steps.errors import MacroError, MissingValue, suggestion
from jobyard.steps.language import arithmetic
from jobyard.steps.language.kinds import (
    BOOLEAN,
    LIST,
    NUMBER,
    QUOTED_CHARACTERS,
    RECORD,
    TEXT,
    describe,
    expect,
    kind,
    quoted,
)
from jobyard.steps.language.sizes import Meter, joined
from jobyard.steps.values import CutOff, Value

_SUGGESTED_KEYS = 200


def _mismatch(verb: str, left: Value, right: Value) -> MacroError:
    kinds = {kind(left), kind(right)}
    hint = ""
    if kinds == {TEXT, NUMBER}:
        hint = " Convert one of them with number() or text()."
    elif kinds == {TEXT, BOOLEAN}:
        hint = " Convert one of them with boolean() or text()."
    elif left is None or right is None:
        hint = " Give null a fallback with default()."
    return MacroError(f"Cannot {verb} {describe(left)} and {describe(right)}.{hint}")


def add(left: Value, right: Value) -> Value:
    shared = kind(left)
    if shared is kind(right):
        if shared is NUMBER:
            return arithmetic.add(left, right)
        if shared is TEXT:
            return joined((left, right))
        if shared is LIST:
            meter = Meter()
            meter.measure(left)
            meter.measure(right)
            return left + right
    raise _mismatch("add", left, right)


def equal(left: Value, right: Value) -> bool:
    shared, other = kind(left), kind(right)
    if left is None or right is None:
        return left is right
    if shared is not other:
        raise _mismatch("compare", left, right)
    if shared is NUMBER:
        return sort_key(left) == sort_key(right)  # type: ignore[no-any-return]
    if shared is LIST:
        return len(left) == len(right) and all(map(equal, left, right))
    if shared is RECORD:
        return left.keys() == right.keys() and all(equal(item, right[key]) for key, item in left.items())
    return bool(left == right)


def sort_key(value: Value) -> Value:
    return value if isinstance(value, str) else arithmetic.exact(value, "A number that is compared")


def check_ordered(left: Value, right: Value) -> None:
    shared = kind(left)
    if shared is not kind(right) or shared not in (NUMBER, TEXT):
        raise _mismatch("compare", left, right)


def _ordering(holds: Callable[[Value, Value], bool]) -> Callable[[Value, Value], bool]:
    def compare(left: Value, right: Value) -> bool:
        check_ordered(left, right)
        return holds(sort_key(left), sort_key(right))

    return compare


def is_in(item: Value, container: Value) -> bool:
    if isinstance(container, str):
        return expect(item, TEXT, "What is looked for in text") in container
    if isinstance(container, dict):
        return _spelling(container, expect(item, TEXT, "A field's name")) is not None
    if not isinstance(container, list):
        raise MacroError(f"Only text, a list or a record can be looked in, not {describe(container)}.")
    # In a list of mixed kinds a match is an answer, but the lack of one may be a missing conversion.
    doubt = None
    for candidate in container:
        try:
            if equal(item, candidate):
                return True
        except MacroError as error:
            doubt = doubt or error
    if doubt:
        raise doubt
    return False


def _spelling(record: dict[str, Value], name: str) -> str | None:
    if name in record:
        return name
    folded = name.casefold()
    matches = [key for key in record if key.casefold() == folded]
    if len(matches) > 1:
        raise MacroError(f"{quoted(name)} could be the field {quoted(matches[0])} or {quoted(matches[1])}.")
    return matches[0] if matches else None


def look_up(container: Value, key: Value) -> Value:
    """`container.key` and `container[key]`."""
    if container is None:
        raise MissingValue(f"null has no {f'field {quoted(key)}' if isinstance(key, str) else 'items'}.")
    if isinstance(container, dict):
        found = _field(container, key if isinstance(key, str) else expect(key, TEXT, "A field's name"))
    elif isinstance(key, str):
        if isinstance(container, list):
            raise MacroError(
                f"A list has no field {quoted(key)}. Pick an item, as in rows[0], or use column()."
            )
        return expect(container, RECORD, f"What comes before the field {quoted(key)}")
    elif isinstance(container, list | str):
        found = _part(container, key)
    else:
        raise MacroError(f"Only a list or text has positions, not {describe(container)}.")
    return reached(found)


def reached(value: Value) -> Value:
    if type(value) is CutOff:
        raise MacroError(value.reason)
    return value


def _field(record: dict[str, Value], name: str) -> Value:
    key = _spelling(record, name)
    if key is None:
        near = (known for known in islice(record, _SUGGESTED_KEYS) if len(known) <= QUOTED_CHARACTERS)
        raise MissingValue(f"There is no field {quoted(name)}.{suggestion(name, near)}")
    return record[key]


def _part(sequence: list[Value] | str, key: Value) -> Value:
    if isinstance(key, slice):
        start, stop, step = (
            None if bound is None else arithmetic.whole(bound, "A position")
            for bound in (key.start, key.stop, key.step)
        )
        if step == 0:
            raise MacroError("The step of a slice cannot be 0.")
        return sequence[start:stop:step]
    position = arithmetic.whole(key, "A position")
    if not -len(sequence) <= position < len(sequence):
        raise MissingValue(
            f"There is no position {position}: the length is {len(sequence)}, and the first is 0."
        )
    return sequence[position]


OPERATORS: dict[type[ast.AST], Callable[..., Value]] = {
    ast.Add: add,
    ast.Sub: arithmetic.subtract,
    ast.Mult: arithmetic.multiply,
    ast.Div: arithmetic.divide,
    ast.FloorDiv: arithmetic.floor_divide,
    ast.Mod: arithmetic.remainder,
    ast.USub: lambda value: arithmetic.subtract(0, value),
    ast.UAdd: lambda value: arithmetic.add(0, value),
    ast.Not: lambda value: not expect(value, BOOLEAN, "What follows 'not'"),
    ast.Eq: equal,
    ast.NotEq: lambda left, right: not equal(left, right),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: is_in,
    ast.NotIn: lambda item, container: not is_in(item, container),
}
