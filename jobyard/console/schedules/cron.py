"""Cron expressions. cronsim reads them and matches days; clock changes are handled as for any schedule."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime

from jobyard.console.schedules.clocks import Times, combined
from jobyard.console.schedules.days import each_day
from jobyard.console.schedules.patterns import Pattern, gaps_warning
from jobyard.steps.problems import Invalid

NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_HINTS = {
    "second": "Seconds go from 0 to 59.",
    "minute": "Minutes go from 0 to 59.",
    "hour": "Hours go from 0 to 23. Over midnight, give two ranges, as in 22-23,0-2.",
    "day-of-month": "Days go from 1 to 31, or L for the last. One that no chosen month has would never fire.",
    "month": "Months go from 1 to 12, or jan to dec.",
    "day-of-week": "Weekdays go from 0 to 7, or sun to sat. Sunday at the end of a range is 7.",
}


def cron_pattern(written: str) -> Pattern:
    from cronsim import CronSim, CronSimError

    expression = NICKNAMES.get(written.strip().lower(), written)
    if "TZ=" in expression.upper():
        raise Invalid.at("cron", "Give the time zone in 'timezone'.")
    if len(expression.split()) not in (5, 6):
        raise Invalid.at(
            "cron", f"Give five fields, six with seconds in front, or one of {', '.join(NICKNAMES)}."
        )
    if any(term.count("/") > 1 for part in expression.split() for term in part.split(",")):
        raise Invalid.at("cron", "A range takes one step, as in */5 or 10-30/5.")
    try:
        cron = CronSim(_respelt(expression), datetime.fromtimestamp(0, UTC))
    except CronSimError as error:
        raise Invalid.at("cron", f"{error}. {_HINTS[str(error).removeprefix('Bad ')]}") from None

    def days(first: date, last: date) -> Iterator[date]:
        return (day for day in each_day(first, last) if day.month in cron.months and cron.match_day(day))

    is_interval = len(cron.hours) == 24 or (cron.parts[1].startswith("*") and len(cron.minutes) > 1)
    named_days = () if cron.parts[3].startswith("*") or cron.LAST in cron.days else cron.days
    return Pattern(
        days,
        Times(combined(cron.hours, cron.minutes, cron.seconds), is_interval),
        cron.explain().replace("31th", "31st"),
        _surprise(expression)
        or gaps_warning(
            named_days if len(named_days) <= 3 else (),  # a long range means "whichever there are"
            (item[1] for item in cron.weekdays if isinstance(item, tuple)),
        ),
    )


def _respelt(expression: str) -> str:
    """Common spellings that cronsim does not read."""
    *times, day, month, weekday = expression.upper().split()
    day, weekday = ("*" if part == "?" else part for part in (day, weekday))
    return " ".join([*times, day, month, re.sub(r"(?<!SUN)(?<!0)-SUN", "-7", weekday)])


def _surprise(expression: str) -> str:
    *times, day, _, weekday = expression.split()
    if day == "?" and re.search(r"(?<![#/])[0-9]", weekday):
        return "Weekday 1 is Monday here, but Sunday in Quartz. Names such as mon mean the same in both."
    for part, size in zip(reversed(times), (24, 60, 60), strict=False):
        if any(int(step) > size for step in re.findall(r"/([0-9]+)", part)):
            return f"The step in {part} starts again at {size}. For a longer interval, use 'every'."
    return ""
