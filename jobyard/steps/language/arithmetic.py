"""Decimal arithmetic on numbers of bounded size. A float counts as the decimal that it prints as."""

import decimal
import operator
import re
from collections.abc import Callable
from decimal import Decimal

from jobyard.steps.errors import MacroError
from jobyard.steps.language.kinds import NUMBER, Number, describe, expect
from jobyard.steps.values import Value

DIGITS = 100
QUOTIENT_DIGITS = 28
NUMERAL = r"[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"

# Named in every operation, because the thread's own context can be changed by any library.
CONTEXT = decimal.Context(
    prec=DIGITS,
    rounding=decimal.ROUND_HALF_UP,
    Emax=DIGITS - 1,
    Emin=-4 * DIGITS,  # below the smallest float
    traps=[decimal.Overflow, decimal.Underflow, decimal.InvalidOperation, decimal.DivisionByZero],
)
OUT_OF_RANGE = f"The number is out of range: the limit is {DIGITS} digits."

_BOUND = 10**DIGITS
_WRITTEN = re.compile(r"[+-]?(?:(?P<whole>[0-9]++)|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)")


def read_number(text: str) -> Number:
    written = _WRITTEN.fullmatch(text.strip())
    if not written:
        raise MacroError(f"Cannot read {describe(text)} as a number. Write it like 1234 or -12.5.")
    try:
        number = CONTEXT.create_decimal(written[0])
    except decimal.DecimalException:
        raise MacroError(OUT_OF_RANGE) from None
    return int(number) if written["whole"] else number


def exact(value: Value, subject: str) -> Number:
    if type(value) is int:
        return value
    number = Decimal(str(expect(value, NUMBER, subject)))
    if not number.is_finite():
        raise MacroError(f"{subject} must be a finite number.")
    return number


def whole(value: Value, subject: str) -> int:
    number = exact(value, subject)
    if not -_BOUND < number < _BOUND:
        raise MacroError(OUT_OF_RANGE)
    if number != int(number):
        raise MacroError(f"{subject} must be a whole number.")
    return int(number)


def _operation(
    symbol: str, on_whole: Callable[[int, int], Number], on_decimals: Callable[[Number, Number], Number]
) -> Callable[[Value, Value], Number]:
    subject = f"Each side of {symbol}"

    def apply(left: Value, right: Value) -> Number:
        try:
            if type(left) is int and type(right) is int:
                result = on_whole(left, right)
            else:
                result = on_decimals(exact(left, subject), exact(right, subject))
            if isinstance(result, Decimal):
                return CONTEXT.plus(result)  # turns -0 into 0
        except (ZeroDivisionError, decimal.DecimalException):
            raise MacroError(OUT_OF_RANGE if right else "Cannot divide by zero.") from None
        if not -_BOUND < result < _BOUND:
            raise MacroError(OUT_OF_RANGE)
        return result

    return apply


def _quotient(left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int) and left % right == 0:
        return left // right
    result = CONTEXT.divide(left, right)
    if len(result.as_tuple().digits) < DIGITS:
        return result
    shorter = CONTEXT.copy()
    shorter.prec = max(QUOTIENT_DIGITS, result.adjusted() + QUOTIENT_DIGITS // 2)
    return shorter.plus(result)


def _floor_and_rest(left: Number, right: Number) -> tuple[int, Decimal]:
    """Rounds down as whole numbers do; decimals alone would round towards zero."""
    times, rest = CONTEXT.divmod(left, right)
    if rest and (rest < 0) != (right < 0):
        return int(times) - 1, CONTEXT.add(rest, right)
    return int(times), rest


add = _operation("+", operator.add, CONTEXT.add)
subtract = _operation("-", operator.sub, CONTEXT.subtract)
multiply = _operation("*", operator.mul, CONTEXT.multiply)
divide = _operation("/", _quotient, _quotient)
floor_divide = _operation("//", operator.floordiv, lambda left, right: _floor_and_rest(left, right)[0])
remainder = _operation("%", operator.mod, lambda left, right: _floor_and_rest(left, right)[1])
