"""Cron expressions. cronsim reads them and matches days; clock changes are handled as for any schedule."""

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
    "hour": "Hours go from 0 to 23.",
    "day-of-month": "Days go from 1 to 31, or L for the last. One that no chosen month has would never fire.",
    "month": "Months go from 1 to 12, or jan to dec.",
    "day-of-week": "Weekdays go from 0 to 7, or sun to sat. Sunday at the end of a range is 7.",
}


def cron_pattern(written: str) -> Pattern:
    from cronsim import CronSim, CronSimError

    expression = NICKNAMES.get(written.strip().lower(), written)
    if len(expression.split()) not in (5, 6):
        raise Invalid.at(
            "cron", f"Give five fields, six with seconds in front, or one of {', '.join(NICKNAMES)}."
        )
    if any(term.count("/") > 1 for part in expression.split() for term in part.split(",")):
        raise Invalid.at("cron", "A range takes one step, as in */5 or 10-30/5.")
    try:
        cron = CronSim(expression, datetime.fromtimestamp(0, UTC))
    except CronSimError as error:
        raise Invalid.at("cron", f"{error}. {_HINTS[str(error).removeprefix('Bad ')]}") from None

    def days(first: date, last: date) -> Iterator[date]:
        return (day for day in each_day(first, last) if day.month in cron.months and cron.match_day(day))

    is_interval = len(cron.hours) == 24 or (cron.parts[1].startswith("*") and len(cron.minutes) > 1)
    named_days = () if cron.parts[3].startswith("*") or cron.LAST in cron.days else cron.days
    return Pattern(
        days,
        Times(combined(cron.hours, cron.minutes, cron.seconds), is_interval),
        cron.explain(),
        gaps_warning(
            named_days if len(named_days) <= 3 else (),  # a long range means "whichever there are"
            (item[1] for item in cron.weekdays if isinstance(item, tuple)),
        ),
    )
