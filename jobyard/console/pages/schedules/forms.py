"""Fits the derived forms of schedules and calendars with pickers."""

import re
from collections.abc import Iterator

from jobyard.console.pages.editor.containers import Record, Rows
from jobyard.console.pages.editor.widgets import Choice, Text, Widget
from jobyard.console.pages.schedules import widgets
from jobyard.console.schedules import fields
from jobyard.console.schedules.wording import ordinal
from jobyard.console.tree.kinds import Data

KINDS_WITH_DATES = ("schedule", "calendar")

_WEEKDAYS = {weekday: weekday.title() for weekday in fields.WEEKDAYS}


def with_date_pickers(kind: str, record: Record, data: Data) -> Record:
    for key, widget in (_schedule(data) if kind == "schedule" else _calendar()).items():
        record = record.changing(key, widget=widget)
    return record


def _schedule(data: Data) -> dict[str, Widget]:
    modes = {"cron": "cron", "rrule": "rrule", "include": "dates"}
    moves = {"skip": "Skip", "next": "Next business day", "previous": "Previous business day"}
    return {
        "timezone": widgets.Suggesting(
            suggestions=lambda: ((name, "") for name in fields.zone_names().values())
        ),
        "every": widgets.Frequency(next((mode for key, mode in modes.items() if key in data), "day")),
        "cron": Text(code=True),
        "rrule": Text(code=True),
        "at": Rows(widgets.TimeOfDay()),
        "between": widgets.Window(),
        "weekdays": widgets.Ticks(_WEEKDAYS),
        "nth": widgets.Ticks(
            {nth: ordinal(fields.number_of(nth)).capitalize() for nth in fields.WEEKS_OF_MONTH}
        ),
        "days": widgets.Ticks({day: str(day).title() for day in fields.DAYS_OF_MONTH}),
        "months": widgets.Ticks({month: month.title() for month in fields.MONTHS}),
        "start": widgets.When(),
        "end": widgets.When(),
        "on_holiday": Choice(moves),
        "include": Rows(widgets.When()),
        "exclude": Rows(widgets.When()),
    }


def _calendar() -> dict[str, Widget]:
    return {
        "holidays": widgets.Suggesting(suggestions=_holiday_codes),
        "weekend": widgets.Ticks(_WEEKDAYS, none="No weekend"),
        "events": widgets.Events(),
    }


def _holiday_codes() -> Iterator[tuple[str, str]]:
    from holidays.registry import COUNTRIES, FINANCIAL

    for name, code, *_ in (*COUNTRIES.values(), *FINANCIAL.values()):
        yield code, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
