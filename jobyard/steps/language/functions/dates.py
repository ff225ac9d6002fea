"""Functions on dates and times, which are ISO 8601 text outside this module."""

import calendar
import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from jobyard.steps.errors import MacroError
from jobyard.steps.language import arithmetic
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import Number, describe, quoted
from jobyard.steps.language.scope import Scope

_CODE = re.compile(r"%(.?)", re.DOTALL)
_DATE_CODES = frozenset("YymdjaAbBuGV%")
_TIME_CODES = frozenset("HIMSfpz")
_FORMAT_CHARACTERS = 200
_MICROSECOND = timedelta(microseconds=1)


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def last_of_month(moment: date) -> date:
    return day_of(moment).replace(day=calendar.monthrange(moment.year, moment.month)[1])


def _instant(scope: Scope, moment: date) -> datetime:
    """In UTC, since Python's arithmetic within one zone is blind to clock changes."""
    exact = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return exact.replace(tzinfo=exact.tzinfo or scope.timezone).astimezone(UTC)


@function("Dates", "now()", None)
def now(scope: Scope) -> str:
    """The present time in the run's time zone, to the second, with its offset."""
    return datetime.now(scope.timezone).isoformat(timespec="seconds")


@function("Dates", "today()", None)
def today(scope: Scope) -> str:
    """The present date in the run's time zone."""
    return datetime.now(scope.timezone).date().isoformat()


@function("Dates", "date('2026-03-31T09:30:00')", "'2026-03-31'")
def date_(time: date) -> str:
    """The date of a time, as written."""
    return day_of(time).isoformat()


def _codes(format: str) -> set[str]:
    if len(format) > _FORMAT_CHARACTERS or "\0" in format:
        raise MacroError(f"A date format has at most {_FORMAT_CHARACTERS} characters, and no NUL.")
    codes = set(_CODE.findall(format))
    if not codes or not codes <= _DATE_CODES | _TIME_CODES:
        known = " ".join(f"%{code}" for code in sorted(_DATE_CODES | _TIME_CODES))
        raise MacroError(f"{quoted(format)} is not a date format such as '%Y-%m-%d'. The codes are {known}.")
    return codes


@function("Dates", "format_date('2026-03-31', '%d/%m/%Y')", "'31/03/2026'")
def format_date(date: date, format: str) -> str:
    """Writes a date or time in the format."""
    _codes(format)
    return date.strftime(format)


@function("Dates", "parse_date('31/03/2026', '%d/%m/%Y')", "'2026-03-31'")
def parse_date(text: str, format: str) -> str:
    """Reads a date written in the format, or a time if the format has one."""
    codes = _codes(format)
    if not codes & set("YyG"):
        raise MacroError("In parse_date(), the format needs a year: %Y or %y.")
    try:
        moment = datetime.strptime(text.strip(), format)  # noqa: DTZ007
    except (ValueError, re.error):
        raise MacroError(f"Cannot read {describe(text)} as a date in the format {quoted(format)}.") from None
    return (moment if codes & _TIME_CODES else moment.date()).isoformat()


@function("Dates", "add_days('2026-03-01', -1)", "'2026-02-28'")
def add_days(date: date, days: int) -> str:
    """That many calendar days later. A time of day and its offset stay as written."""
    return (date + timedelta(days=days)).isoformat()


@function("Dates", "add_months('2026-01-31', 1)", "'2026-02-28'")
def add_months(date: date, months: int) -> str:
    """That many months later, on the month's last day if it is too short."""
    from dateutil.relativedelta import relativedelta

    try:
        return (date + relativedelta(months=months)).isoformat()
    except ValueError:
        raise OverflowError from None


@function("Dates", "add_years('2024-02-29', 1)", "'2025-02-28'")
def add_years(date: date, years: int) -> str:
    """That many years later."""
    return add_months(date, 12 * years)


def _later(scope: Scope, moment: date, span: timedelta) -> str:
    zone = moment.tzinfo if isinstance(moment, datetime) else None
    return (_instant(scope, moment) + span).astimezone(zone or scope.timezone).isoformat()


@function("Dates", "add_hours('2026-03-31T23:00:00Z', 1.5)", "'2026-04-01T00:30:00+00:00'")
def add_hours(scope: Scope, time: date, hours: Number) -> str:
    """The time once that many hours have passed, with its offset."""
    return _later(scope, time, timedelta(hours=float(hours)))


@function("Dates", "add_minutes('2026-03-31T09:00:00+02:00', -5)", "'2026-03-31T08:55:00+02:00'")
def add_minutes(scope: Scope, time: date, minutes: Number) -> str:
    """The time once that many minutes have passed, with its offset."""
    return _later(scope, time, timedelta(minutes=float(minutes)))


@function("Dates", "days_between('2026-02-01', '2026-03-01')", "28")
def days_between(start: date, end: date) -> int:
    """Calendar days from start to end, negative if end is earlier. Times of day are ignored."""
    return (day_of(end) - day_of(start)).days


@function("Dates", "hours_between('2026-03-31T09:00Z', '2026-03-31T10:30Z')", "1.5")
def hours_between(scope: Scope, start: date, end: date) -> Number:
    """The hours that pass from start to end."""
    return arithmetic.divide(seconds_between(scope, start, end), 3600)


@function("Dates", "seconds_between('2026-03-31T09:00Z', '2026-03-31T09:02Z')", "120")
def seconds_between(scope: Scope, start: date, end: date) -> Number:
    """The seconds that pass from start to end."""
    return arithmetic.divide((_instant(scope, end) - _instant(scope, start)) // _MICROSECOND, 1_000_000)


@function("Dates", "to_timezone('2026-07-01T12:00Z', 'Europe/London')", "'2026-07-01T13:00:00+01:00'")
def to_timezone(scope: Scope, time: date, zone: str | None = None) -> str:
    """The same instant on the clocks of a time zone, the run's by default."""
    try:
        target = scope.timezone if zone is None else ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError, RecursionError):
        raise MacroError(f"{quoted(zone or '')} is not a time zone such as 'Europe/London'.") from None
    return _instant(scope, time).astimezone(target).isoformat()


@function("Dates", "start_of_month('2026-02-14')", "'2026-02-01'")
def start_of_month(date: date) -> str:
    """The first day of the month."""
    return day_of(date).replace(day=1).isoformat()


@function("Dates", "end_of_month('2026-02-14')", "'2026-02-28'")
def end_of_month(date: date) -> str:
    """The last day of the month."""
    return last_of_month(date).isoformat()


@function("Dates", "start_of_week('2026-02-14')", "'2026-02-09'")
def start_of_week(date: date) -> str:
    """The Monday of the week."""
    return add_days(day_of(date), -date.weekday())


@function("Dates", "year('2026-02-14')", "2026")
def year(date: date) -> int:
    """The year."""
    return date.year


@function("Dates", "month('2026-02-14')", "2")
def month(date: date) -> int:
    """The month, from 1 to 12."""
    return date.month


@function("Dates", "day('2026-02-14')", "14")
def day(date: date) -> int:
    """The day of the month."""
    return date.day


@function("Dates", "hour('2026-02-14T09:30')", "9")
def hour(time: date) -> int:
    """The hour as written, from 0 to 23."""
    return time.hour if isinstance(time, datetime) else 0


@function("Dates", "weekday('2026-02-14')", "6")
def weekday(date: date) -> int:
    """The day of the week, from 1 for Monday to 7 for Sunday."""
    return date.isoweekday()
