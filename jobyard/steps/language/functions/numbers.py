"""Functions on numbers."""

import decimal
import math
from decimal import Decimal
from functools import reduce

from jobyard.steps.errors import MacroError, MissingValue
from jobyard.steps.language import arithmetic
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import LIST, Number, expect
from jobyard.steps.language.operators import check_ordered, sort_key
from jobyard.steps.values import Value


@function("Numbers", "number(' 42 ')", "42")
def number(value: Value) -> Number:
    """Reads a number from text, such as a command's output."""
    if isinstance(value, str):
        return arithmetic.read_number(value)
    return arithmetic.exact(value, "In number(), a value that is not text")


@function("Numbers", "round(2.675, 2)", "2.68")
def round_(number: Number, places: int = 0) -> Number:
    """Rounds to exactly that many decimal places, 0 by default. Halves go away from zero."""
    context = arithmetic.CONTEXT
    try:
        rounded = context.plus(context.quantize(number, context.scaleb(Decimal(1), -places)))
    except decimal.DecimalException:
        raise MacroError(arithmetic.OUT_OF_RANGE) from None
    return rounded if places > 0 else int(rounded)


@function("Numbers", "floor(-1.5)", "-2")
def floor(number: Number) -> int:
    """Rounds down to a whole number."""
    return math.floor(arithmetic.add(number, 0))


@function("Numbers", "ceil(1.2)", "2")
def ceil(number: Number) -> int:
    """Rounds up to a whole number."""
    return math.ceil(arithmetic.add(number, 0))


@function("Numbers", "abs(-3)", "3")
def abs_(number: Number) -> Number:
    """The number without its sign."""
    return arithmetic.subtract(0, number) if number < 0 else number


def _candidates(name: str, first: Value, others: tuple[Value, ...]) -> list[Value]:
    items: list[Value] = [first, *others] if others else expect(first, LIST, f"The only argument of {name}()")
    if not items:
        raise MissingValue(f"An empty list has no {name}().")
    for item in items:
        check_ordered(items[0], item)
    return items


@function("Numbers", "min(3, 1, 2)", "1")
def min_(values: Value, *others: Value) -> Value:
    """The least of a list, or of several arguments: all numbers, or all text."""
    return min(_candidates("min", values, others), key=sort_key)


@function("Numbers", "max([3, 1, 2])", "3")
def max_(values: Value, *others: Value) -> Value:
    """The greatest of a list, or of several arguments: all numbers, or all text."""
    return max(_candidates("max", values, others), key=sort_key)


@function("Numbers", "sum([0.1, 0.2])", "0.3")
def sum_(numbers: list[Value]) -> Number:
    """The total of a list of numbers."""
    total: Number = 0
    return reduce(arithmetic.add, (arithmetic.exact(item, "In sum(), each item") for item in numbers), total)
