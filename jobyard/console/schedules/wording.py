"""Schedules in plain words."""

from collections.abc import Iterable, Sequence

from jobyard.console.schedules.days import DayRule
from jobyard.console.schedules.fields import MONTH_NAMES, WEEKDAY_NAMES, write_every, write_time

_MOST_NAMED = 12


def listed(items: Iterable[object]) -> str:
    words = [str(item) for item in items]
    if len(words) > _MOST_NAMED:
        words[_MOST_NAMED - 1 :] = [f"{len(words) - _MOST_NAMED + 1:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{ordinal(-number)} last"
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _ordinals(numbers: Iterable[int]) -> str:
    return listed(map(ordinal, sorted(numbers, key=lambda number: (number < 0, number))))


def every(interval: int, unit: str) -> str:
    return f"Every {write_every(interval, unit)}"


def at(seconds: Sequence[int]) -> str:
    return f" at {listed(map(write_time, seconds))}"


def on_days(rule: DayRule) -> str:
    """Starts with a space, unless it is empty."""
    words = ""
    if rule.weekdays:
        names = [
            f"the {ordinal(nth)} {WEEKDAY_NAMES[weekday]}" if nth else WEEKDAY_NAMES[weekday]
            for weekday, nth in rule.weekdays
        ]
        words += f" on {'Monday to Friday' if names == WEEKDAY_NAMES[:5] else listed(names)}"
    for numbers, noun in ((rule.month_days, "day"), (rule.year_days, "day of the year")):
        if numbers:
            words += f" {'if it is' if words else 'on'} the {_ordinals(numbers)} {noun}"
    if rule.weeks:
        words += f" in the {_ordinals(rule.weeks)} week"
    if rule.months:
        words += f" in {listed(MONTH_NAMES[month - 1] for month in rule.months)}"
    if rule.positions:
        words += f", taking the {_ordinals(rule.positions)} of those days,"
    return words
