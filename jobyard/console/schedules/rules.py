"""iCalendar recurrence rules (RFC 5545)."""

import re
from dataclasses import dataclass, replace
from datetime import date

from jobyard.console.schedules import wording
from jobyard.console.schedules.clocks import Grid, Times, combined, reading_of
from jobyard.console.schedules.days import DayRule, at_positions
from jobyard.console.schedules.fields import LONGEST_INTERVAL, MOST_TIMES, UNIT_SECONDS, UNITS, read_moment
from jobyard.console.schedules.patterns import Pattern, Start, rule_warning
from jobyard.steps.errors import suggestion
from jobyard.steps.problems import Invalid

_FREQUENCIES = dict(
    zip(("SECONDLY", "MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"), UNITS, strict=True)
)
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# Those that may be negative count from the end, and have no 0.
_RANGES = {
    "INTERVAL": (1, LONGEST_INTERVAL),
    "COUNT": (1, MOST_TIMES),
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYSETPOS": (-366, 366),
}
_PARTS = ("FREQ", "UNTIL", "WKST", "BYDAY", *_RANGES)
_TIME_PARTS = {"BYHOUR": "hour", "BYMINUTE": "minute", "BYSECOND": "second"}


@dataclass(frozen=True)
class Rule:
    unit: str
    interval: int
    count: int | None
    until: date | None
    numbers: dict[str, list[int]]
    days: DayRule


def _bad(message: str) -> Invalid:
    return Invalid.at("rrule", message)


def read_rule(text: str, start: date) -> Rule:
    parts = _parts(text)
    if parts.get("FREQ") not in _FREQUENCIES:
        raise _bad(f"FREQ must be one of {', '.join(_FREQUENCIES)}.")
    if parts.get("WKST", "MO") not in _WEEKDAYS:
        raise _bad(f"WKST must be one of {', '.join(_WEEKDAYS)}.")
    unit = _FREQUENCIES[parts["FREQ"]]
    numbers = {name: _numbers(name, parts[name]) if name in parts else [] for name in _RANGES}
    interval = min(numbers["INTERVAL"], default=1)
    most_nth = 53 if unit == "year" and not numbers["BYMONTH"] else 5 if unit in ("month", "year") else 0
    days = DayRule(
        unit="day" if unit in UNIT_SECONDS else unit,
        interval=1 if unit in UNIT_SECONDS else interval,
        anchor=start,
        months=numbers["BYMONTH"],
        month_days=numbers["BYMONTHDAY"],
        weekdays=_weekdays(parts["BYDAY"], most_nth) if "BYDAY" in parts else (),
        year_days=numbers["BYYEARDAY"],
        weeks=numbers["BYWEEKNO"],
        positions=numbers["BYSETPOS"] if unit in ("week", "month", "year") else (),
        week_start=_WEEKDAYS.index(parts.get("WKST", "MO")),
    )
    until = _until(parts["UNTIL"]) if "UNTIL" in parts else None
    return Rule(unit, interval, min(numbers["COUNT"], default=None), until, numbers, filled_in(days))


def filled_in(rule: DayRule) -> DayRule:
    """A rule that names no days takes them from its start."""
    if rule.unit == "day" or rule.weekdays or rule.month_days or rule.year_days:
        return rule
    if rule.unit == "week" or rule.weeks:
        return replace(rule, weekdays=[(rule.anchor.weekday(), 0)])
    months = rule.months or ([rule.anchor.month] if rule.unit == "year" else ())
    return replace(rule, months=months, month_days=[rule.anchor.day])


def _parts(text: str) -> dict[str, str]:
    if "DTSTART" in text.upper():
        raise _bad("Give one DTSTART, such as DTSTART:20270131T183000, or use 'start'.")
    if re.search("EXDATE|RDATE", text.upper()):
        raise _bad("Give the dates of EXDATE in 'exclude', and those of RDATE in 'include'.")
    parts: dict[str, str] = {}
    for part in filter(None, "".join(text.upper().split()).removeprefix("RRULE:").split(";")):
        name, _, value = part.partition("=")
        if name not in _PARTS:
            raise _bad(f"A rule has no part '{name[:30]}'.{suggestion(name[:30], _PARTS)}")
        if name in parts:
            raise _bad(f"{name} is given twice.")
        parts[name] = value
    return parts


def _numbers(name: str, text: str) -> list[int]:
    low, high = _RANGES[name]
    items = text.split(",") if name.startswith("BY") else [text]
    if all(re.fullmatch(r"[+-]?[0-9]{1,12}", item) for item in items):
        numbers = sorted(set(map(int, items)))
        if low <= numbers[0] and numbers[-1] <= high and not (low < 0 and 0 in numbers):
            return numbers
    raise _bad(f"{name} must be from {low} to {high:,}{', and not 0' if low < 0 else ''}.")


def _weekdays(text: str, most_nth: int) -> list[tuple[int, int]]:
    weekdays = set()
    for item in text.split(","):
        found = re.fullmatch(rf"([+-]?0?[1-9][0-9]?)?({'|'.join(_WEEKDAYS)})", item)
        if not found:
            raise _bad("BYDAY takes weekdays such as MO, 2TU or -1FR.")
        if abs(nth := int(found[1] or 0)) > most_nth:
            limit = f"goes up to {most_nth} here" if most_nth else "needs FREQ=MONTHLY or YEARLY"
            raise _bad(f"The number in BYDAY={item} {limit}.")
        weekdays.add((_WEEKDAYS.index(found[2]), nth))
    return sorted(weekdays)


def _until(text: str) -> date | None:
    if re.fullmatch(r"(2[2-9]|[3-9][0-9])[0-9]{6}(T[0-9]{6}Z?)?", text):
        return None  # some programs write "for ever" as the year 9999
    try:
        return read_moment(text)
    except ValueError:
        raise _bad(
            "UNTIL must be a date or time from 1970 on, such as 20271231 or 20271231T180000Z."
        ) from None


def rule_pattern(text: str, start: Start) -> Pattern:
    rule = read_rule(text, start.local.date())
    words = wording.every(rule.interval, rule.unit) + wording.on_days(rule.days)
    clock: Grid | Times
    if rule.unit in UNIT_SECONDS:
        clock = _grid(rule, start)
        for name, unit in _TIME_PARTS.items():
            words += f", at {unit} {wording.listed(rule.numbers[name])}" if rule.numbers[name] else ""
        if rule.numbers["BYSETPOS"]:
            words += f", taking the {wording.listed(map(wording.ordinal, rule.numbers['BYSETPOS']))} of those"
    else:
        clock = Times(_seconds_within(rule, start))
        if rule.days.positions and len(clock.seconds) > 1:
            raise _bad("With weeks, months or years, BYSETPOS picks days, so give just one time of day.")
        words += wording.at(clock.seconds)
    return Pattern(rule.days.between, clock, words, rule_warning(rule.days), rule.count, rule.until)


def _seconds_within(rule: Rule, start: Start) -> list[int]:
    """The times in each day, or in each hour or minute if that is the rule's unit."""
    hours, minutes, seconds = (
        rule.numbers[name] or [getattr(start.local, unit)]
        if UNITS.index(unit) < UNITS.index(rule.unit)
        else [0]
        for name, unit in _TIME_PARTS.items()
    )
    found, positions = combined(hours, minutes, seconds), rule.numbers["BYSETPOS"]
    return at_positions(found, positions) if positions and not rule.days.positions else list(found)


def _grid(rule: Rule, start: Start) -> Grid:
    unit = UNIT_SECONDS[rule.unit]
    if not any(rule.numbers[name] for name in (*_TIME_PARTS, "BYSETPOS")):
        return Grid(start.instant, rule.interval * unit)
    hours, minutes, seconds = (
        (UNIT_SECONDS[part] >= unit and rule.numbers[name]) or range(_RANGES[name][1] + 1)
        for name, part in _TIME_PARTS.items()
    )
    # Counted in elapsed time, every other hour would miss the hours that it names for half of the year.
    elapsed = len(hours) == 24
    return Grid(
        start.instant if elapsed else reading_of(start.local),
        rule.interval * unit,
        elapsed=elapsed,
        is_interval=elapsed or (rule.unit != "hour" and len(minutes) > 1),
        unit=unit,
        within=_seconds_within(rule, start),
        allowed=bytes(
            hour in hours and minute in minutes and second in seconds
            for hour in range(24)
            for minute in range(60)
            for second in range(60)
        ),
    )
