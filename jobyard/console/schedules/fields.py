"""Dates, times and names as people write them in schedules and calendars. Each is stored in one spelling."""

import calendar
import re
from datetime import date, datetime, time
from functools import cache
from typing import Annotated, Any, Literal, get_args
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field

from jobyard.steps.errors import suggestion
from jobyard.steps.fields import as_list

FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2199, 12, 31)
UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
LONGEST_INTERVAL = 1_000_000
MOST_TIMES = 1_000_000_000

_Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_Month = Literal["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS: tuple[str, ...] = get_args(_Weekday)
MONTHS: tuple[str, ...] = get_args(_Month)
WEEKDAY_NAMES, MONTH_NAMES = list(calendar.day_name), list(calendar.month_name)[1:]


@cache
def zone_names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def _zone(name: str) -> str:
    if name.lower() not in zone_names():
        hint = suggestion(name[:100], zone_names().values()) or " Use a name such as Europe/London."
        raise ValueError(f"There is no such time zone.{hint}")
    return zone_names()[name.lower()]


def read_moment(text: str) -> date:
    """A date, or a datetime, which has a zone only if the text has an offset."""
    try:
        moment = date.fromisoformat(text) if len(text) <= 10 else datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            "Write a real date such as 2027-01-31, or a time such as 2027-01-31T18:30."
        ) from None
    if not FIRST_DAY.year <= moment.year <= LAST_DAY.year:
        raise ValueError(f"The year must be from {FIRST_DAY.year} to {LAST_DAY.year}.")
    return moment


def spell_moment(value: Any) -> str:
    moment = read_moment(str(value).strip())
    if isinstance(moment, datetime):
        return moment.isoformat(timespec="seconds" if moment.second else "minutes")
    return moment.isoformat()


def read_span(text: str) -> tuple[date, date]:
    """The first and last day."""
    first, slash, last = (part.strip() for part in text.partition("/"))
    span = read_moment(first), read_moment(last if slash else first)
    if any(isinstance(day, datetime) for day in span):
        raise ValueError("Give whole days, without a time.")
    if span[0] > span[1]:
        raise ValueError("The last day comes before the first.")
    return span


def write_span(first: date, last: date) -> str:
    return str(first) if first == last else f"{first}/{last}"


def seconds_of(clock: time) -> int:
    return clock.hour * 3600 + clock.minute * 60 + clock.second


def write_time(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if seconds % 60 else "")


def read_time(text: str) -> int:
    """Seconds after midnight."""
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", text.strip())
    if not found:
        raise ValueError("Write a time of day such as 06:30 or 18:30:15.")
    return seconds_of(time(int(found[1]), int(found[2]), int(found[3] or 0)))


def read_every(text: str) -> tuple[int, str]:
    found = re.fullmatch(r"([0-9]{0,20}) ?([a-z]*)", text.strip().lower())
    number, word = found.groups() if found else ("", "")
    spellings = {spelling: unit for unit in reversed(UNITS) for spelling in (unit, f"{unit}s", unit[0])}
    unit = spellings.get(word) if word or not number else "second"
    if unit is None:
        raise ValueError(f"Write a whole number and a unit, such as '2 minutes'. Units: {', '.join(UNITS)}.")
    if not 1 <= int(number or 1) <= LONGEST_INTERVAL:
        raise ValueError(f"The number must be from 1 to {LONGEST_INTERVAL:,}.")
    return int(number or 1), unit


def write_every(interval: int, unit: str) -> str:
    return unit if interval == 1 else f"{interval} {unit}s"


def _shortened(names: list[str], *, numbered: bool = False) -> BeforeValidator:
    short = {spelling.lower(): name[:3].lower() for name in names for spelling in (name, name[:3])}
    if numbered:
        short |= {str(number): name[:3].lower() for number, name in enumerate(names, 1)}
    return BeforeValidator(lambda value: short.get(str(value).lower(), value))


def _position(most: int, *, backwards: bool = False) -> BeforeValidator:
    allowed: dict[str, int | str] = {str(number): number for number in range(1, most + 1)}
    allowed |= {"last": "last", "-1": "last"}
    if backwards:
        allowed |= {str(-number): -number for number in range(2, most + 1)}

    def check(value: Any) -> int | str:
        if str(value).lower() not in allowed:
            raise ValueError(f"Give a number from 1 to {most}, or 'last'.")
        return allowed[str(value).lower()]

    return BeforeValidator(check)


def number_of(position: int | str) -> int:
    return -1 if position == "last" else int(position)


def in_order(items: list[Any], order: tuple[Any, ...]) -> list[Any]:
    return [item for item in order if item in items]


DAYS_OF_MONTH, WEEKS_OF_MONTH = (*range(1, 32), "last"), (*range(1, 6), "last")
OneOrMore = BeforeValidator(as_list)

Zone = Annotated[str, AfterValidator(_zone)]
Moment = Annotated[str, BeforeValidator(spell_moment)]
Span = Annotated[str, BeforeValidator(lambda value: write_span(*read_span(str(value))))]
TimeOfDay = Annotated[str, BeforeValidator(lambda value: write_time(read_time(str(value))))]
Every = Annotated[str, BeforeValidator(lambda value: write_every(*read_every(str(value))))]
Year = Annotated[int, Field(ge=FIRST_DAY.year, le=LAST_DAY.year)]
BusinessDay = Annotated[int | str, _position(31, backwards=True)]
Weekdays = Annotated[
    list[Annotated[_Weekday, _shortened(WEEKDAY_NAMES)]],
    OneOrMore,
    AfterValidator(lambda items: in_order(items, WEEKDAYS)),
]
Months = Annotated[
    list[Annotated[_Month, _shortened(MONTH_NAMES, numbered=True)]],
    OneOrMore,
    AfterValidator(lambda items: in_order(items, MONTHS)),
]
DaysOfMonth = Annotated[
    list[Annotated[int | str, _position(31)]],
    OneOrMore,
    AfterValidator(lambda items: in_order(items, DAYS_OF_MONTH)),
]
WeeksOfMonth = Annotated[
    list[Annotated[int | str, _position(5)]],
    OneOrMore,
    AfterValidator(lambda items: in_order(items, WEEKS_OF_MONTH)),
]
