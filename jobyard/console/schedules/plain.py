"""The plain form of a recurrence: every so many units, on chosen days, at chosen times."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import groupby

from jobyard.console.schedules import fields, wording
from jobyard.console.schedules.calendars import BusinessDays
from jobyard.console.schedules.clocks import DAY, Clock, Grid, Times
from jobyard.console.schedules.days import ALL_WEEKDAYS, DayRule, Days, last_of_month
from jobyard.console.schedules.definition import ScheduleDefinition
from jobyard.console.schedules.fields import UNIT_SECONDS, UNITS, number_of, read_time
from jobyard.console.schedules.patterns import Pattern, Start, rule_warning
from jobyard.console.schedules.rules import filled_in
from jobyard.steps.problems import Invalid

# The units of `every` that each key goes with.
UNITS_OF = {
    "at": UNITS[3:],
    "between": UNITS[:3],
    "weekdays": UNITS,
    "nth": UNITS[5:],
    "days": UNITS[5:],
    "business_day": UNITS[5:],
    "months": UNITS,
}


def plain_pattern(schedule: ScheduleDefinition, start: Start, calendar: BusinessDays) -> Pattern:
    interval, unit = fields.read_every(str(schedule.every))
    _check(schedule, interval, unit)
    months = [fields.MONTHS.index(month) + 1 for month in schedule.months]
    rule = DayRule(
        unit="day" if unit in UNIT_SECONDS else unit,
        interval=1 if unit in UNIT_SECONDS else interval,
        anchor=start.local.date(),
        months=months or ([start.local.month] if unit == "year" else ()),
        month_days=[number_of(day) for day in schedule.days],
        weekdays=[
            (fields.WEEKDAYS.index(weekday), number_of(nth))
            for nth in schedule.nth or [0]
            for weekday in schedule.weekdays
        ],
        shortens=True,
    )
    words = wording.every(interval, unit)
    days: Days
    if schedule.business_day:
        position = number_of(schedule.business_day)
        days = _business_day(replace(rule, weekdays=ALL_WEEKDAYS), position, calendar)
        words += f" on the {wording.ordinal(position)} business day{wording.on_days(rule)}"
    else:
        rule = filled_in(rule)
        days = rule.between
        words += wording.on_days(rule)
        if max(rule.month_days, default=0) > 28:
            words += " (or the last day of a shorter month)"
    clock: Clock
    if unit not in UNIT_SECONDS:
        clock = times_of_day(schedule, start)
        words += wording.at(clock.seconds)
    elif schedule.between:
        clock = _window(schedule.between, interval * UNIT_SECONDS[unit])
        words += f" from {' to '.join(schedule.between)}"
    else:
        clock = Grid(start.instant, interval * UNIT_SECONDS[unit])
    return Pattern(days, clock, words, rule_warning(rule))


def times_of_day(schedule: ScheduleDefinition, start: Start) -> Times:
    return Times(sorted(set(map(read_time, schedule.at))) or [fields.seconds_of(start.local.time())])


def _check(schedule: ScheduleDefinition, interval: int, unit: str) -> None:
    for key, units in UNITS_OF.items():
        if getattr(schedule, key) and unit not in units:
            raise Invalid.at(
                key, f"This goes with {wording.listed(f'{item}s' for item in units)}, not {unit}s."
            )
    chosen = [key for key in ("weekdays", "days", "business_day") if getattr(schedule, key)]
    if len(chosen) > 1:
        raise Invalid.at(chosen[1], f"Choose the days in one way only: '{chosen[0]}' is given too.")
    if schedule.nth and not schedule.weekdays:
        raise Invalid.at("weekdays", "Say which weekday.")
    if len(schedule.between) == 1:
        raise Invalid.at("between", "Give both a first and a last time.")
    if interval > 1 and unit not in UNIT_SECONDS and not schedule.start:
        raise Invalid.at("start", f"Give a start to count the {unit}s from.")


def _window(between: list[str], step: int) -> Times:
    """It may reach over midnight."""
    first, last = map(read_time, between)
    seconds = range(first, first + (last - first) % DAY + 1, step)
    return Times(seconds if last >= first else sorted(second % DAY for second in seconds), step <= 3600)


def _business_day(whole_months: DayRule, position: int, calendar: BusinessDays) -> Days:
    """A month with too few gives its last, or its first when counting backwards."""

    def days(first: date, last: date) -> Iterator[date]:
        candidates = whole_months.between(first.replace(day=1), last_of_month(last))
        for _, month in groupby(filter(calendar.is_open, candidates), lambda day: (day.year, day.month)):
            found = list(month)
            day = found[:position][-1] if position > 0 else found[position:][0]
            if first <= day <= last:
                yield day

    return days
