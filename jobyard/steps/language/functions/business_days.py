"""Functions that skip weekends and, given a calendar, public holidays."""

import functools
from datetime import date, timedelta
from typing import TYPE_CHECKING

from jobyard.steps.errors import MacroError
from jobyard.steps.language.functions.dates import day_of, last_of_month
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import quoted

if TYPE_CHECKING:
    from holidays import HolidayBase

_CATEGORY = "Business days"
MOST_DAYS = 10_000


def _days(first: date, count: int) -> list[date]:
    return [first + timedelta(days=offset) for offset in range(count)]


def public_holidays(calendar: str) -> "HolidayBase":
    """The result fills itself in as it is read, so threads cannot share one."""
    import holidays
    from holidays.registry import EntityLoader

    code, _, region = calendar.upper().partition("-")
    if code in EntityLoader.get_country_codes():
        load = functools.partial(holidays.country_holidays, code)
    elif code in EntityLoader.get_financial_codes():
        load = functools.partial(holidays.financial_holidays, code)
    else:
        raise MacroError(f"{quoted(calendar)} is not a holiday calendar such as 'US', 'GB-ENG' or 'NYSE'.")
    regions = {name.upper(): name for name in load().subdivisions}
    if region and region not in regions:
        known = ", ".join(regions.values()) or "none"
        raise MacroError(f"{quoted(calendar)} names an unknown region. The regions there: {known}.")
    return load(subdiv=regions.get(region), language="en_US")


@functools.lru_cache(maxsize=256)
def _working_days(calendar: str, year: int) -> frozenset[date]:
    days_off = public_holidays(calendar)
    if not days_off.start_year <= year <= days_off.end_year:
        raise MacroError(
            f"{quoted(calendar)} covers only the years {days_off.start_year} to {days_off.end_year}."
        )
    days = _days(date(year, 1, 1), date(year, 12, 31).timetuple().tm_yday)
    return frozenset(filter(days_off.is_working_day, days))


@function(_CATEGORY, "is_business_day('2026-04-06', 'GB-ENG')", "false")
def is_business_day(date: date, calendar: str | None = None) -> bool:
    """Whether the date is a business day."""
    if calendar is None:
        return date.isoweekday() <= 5
    return day_of(date) in _working_days(calendar, date.year)


def _check_span(days: int) -> None:
    if abs(days) > MOST_DAYS:
        raise MacroError(f"Business days can be counted over at most {MOST_DAYS:,} days.")


@function(_CATEGORY, "add_business_days('2026-04-02', 1, 'GB-ENG')", "'2026-04-07'")
def add_business_days(date: date, days: int, calendar: str | None = None) -> str:
    """That many business days later, or earlier if negative. With 0 the date stays, whatever day it is."""
    _check_span(days)
    step = timedelta(days=1 if days > 0 else -1)
    remaining = abs(days)
    while remaining:
        date += step
        remaining -= is_business_day(date, calendar)
    return date.isoformat()


@function(_CATEGORY, "business_days_between('2026-04-03', '2026-04-06')", "1")
def business_days_between(start: date, end: date, calendar: str | None = None) -> int:
    """The business days after start, up to and including end. Negative if end is earlier."""
    span = (day_of(end) - day_of(start)).days
    _check_span(span)
    if span < 0:
        return -business_days_between(end, start, calendar)
    return sum(is_business_day(day, calendar) for day in _days(start, span + 1)[1:])


@function(_CATEGORY, "nth_business_day('2026-01-20', 1, 'US')", "'2026-01-02'")
def nth_business_day(date: date, n: int, calendar: str | None = None) -> str:
    """The nth business day of the date's month: 1 is the first, and -1 the last."""
    last = last_of_month(date)
    days = [day for day in _days(last.replace(day=1), last.day) if is_business_day(day, calendar)]
    if not 1 <= abs(n) <= len(days):
        raise MacroError(f"There is no business day {n} in that month: it has {len(days)}, counted from 1.")
    return days[n - 1 if n > 0 else n].isoformat()


@function(_CATEGORY, "last_business_day('2026-05-01')", "'2026-05-29'")
def last_business_day(date: date, calendar: str | None = None) -> str:
    """The last business day of the date's month."""
    return nth_business_day(date, -1, calendar)
