"""Schedules and calendars as they are written."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from jobyard.console.schedules import fields
from jobyard.console.schedules.fields import Moment, OneOrMore, Span, TimeOfDay
from jobyard.console.tree.kinds import Definition
from jobyard.steps.definition import Written

MOST_DATES = 10_000
# A line of its own, as iCalendar has it, or one of the rule's parts, as some libraries write it.
_DTSTART = re.compile(
    r"DTSTART(?:;VALUE=DATE(?:-TIME)?|;TZID=\"?(?P<timezone>[\w/+-]{1,60})\"?){0,2}"
    r"[:=](?P<start>[0-9]{8}(?:T[0-9]{6}Z?)?);?",
    re.IGNORECASE,
)

Moments = Annotated[list[Moment], Field(max_length=MOST_DATES), OneOrMore]
Spans = Annotated[list[Span], Field(max_length=MOST_DATES), OneOrMore]


class ScheduleDefinition(Definition):
    """When something happens. It names no job, so any number of triggers can follow it."""

    timezone: fields.Zone = Field(default="UTC", title="Time zone")
    """Every date and time here is read in this zone."""
    cron: str = Field(default="", max_length=1000)
    """Minute, hour, day, month and weekday, as in `30 6 * * mon-fri`. Seconds may go in front."""
    rrule: str = Field(default="", max_length=2000, title="Rule")
    """An iCalendar rule, as in `FREQ=MONTHLY;BYDAY=-1FR`. It needs a start."""
    every: fields.Every | None = None
    at: Annotated[list[TimeOfDay], Field(max_length=1440), OneOrMore] = []
    """With none, the time of the start, or else midnight."""
    between: list[TimeOfDay] = Field(default=[], max_length=2)
    """Each day's first time, and the latest that its last may be."""
    weekdays: fields.Weekdays = []
    nth: fields.WeeksOfMonth = Field(default=[], title="Which in the month")
    days: fields.DaysOfMonth = Field(default=[], title="Days of the month")
    """A month that is too short takes its last day."""
    business_day: fields.BusinessDay | None = None
    """`1` is the month's first, `last` its last, `-2` the one before. With no calendar, Monday to Friday."""
    months: fields.Months = []
    start: Moment | None = None
    """Nothing repeats before it, and intervals are counted from it."""
    end: Moment | None = None
    """A date alone takes in the whole day."""
    count: int | None = Field(default=None, ge=1, le=fields.MOST_TIMES)
    """Ends after this many times from the start."""
    calendar: str = ""
    """Keeps the repeats to its business days."""
    on_holiday: Literal["skip", "next", "previous"] = "skip"
    """For a time on a weekend or holiday."""
    include: Moments = []
    """Extra times, whatever the start, end and calendar. A date alone gets the usual times of day."""
    exclude: Moments = []
    """Times or whole days to leave out, even if they are included."""

    @model_validator(mode="before")
    @classmethod
    def _dtstart_is_the_start(cls, data: Any) -> Any:
        rule = data.get("rrule") if isinstance(data, dict) else None
        if not (isinstance(rule, str) and (found := _DTSTART.search(rule))):
            return data
        moved = {key: value for key, value in found.groupdict().items() if value}
        for key, spelling in (("start", fields.spell_moment), ("timezone", str.lower)):
            if len({spelling(str(side[key])) for side in (data, moved) if side.get(key)}) > 1:
                raise ValueError(f"The rule's DTSTART and '{key}' differ. Give only one of them.")
        return data | moved | {"rrule": rule.replace(found[0], "", 1).strip()}

    @model_validator(mode="after")
    def _business_days_are_monthly(self) -> Self:
        if self.business_day and not (self.every or self.cron or self.rrule):
            self.every = "month"
        return self


class Event(Written):
    name: str = Field(max_length=200)
    dates: Spans
    endless: bool = False
    """It repeats for ever in its file, so its dates say nothing of how far that file reaches."""


class CalendarDefinition(Definition):
    """Which days are business days. Schedules count by it, and skip or move what falls on the others."""

    holidays: str = Field(default="", max_length=60, title="Public holidays")
    """A country, a region or a market, such as `US`, `GB-ENG` or `NYSE`."""
    weekend: fields.Weekdays | None = None
    """If nothing is chosen, that of the country, or else Saturday and Sunday."""
    closed: Spans = Field(default=[], title="Own holidays")
    """Dates, or spans such as `2027-12-24/2027-12-31`."""
    working: Spans = Field(default=[], title="Working dates")
    """Business days, whatever else says otherwise."""
    events: list[Event] = Field(default=[], max_length=MOST_DATES)
    """Holidays taken from an iCalendar file."""
    first_year: fields.Year | None = None
    """If empty, that of the first event."""
    last_year: fields.Year | None = None
    """If empty, that of the last event. Schedules give no times after it."""
