"""Which days a calendar has for business, and which years it can speak for."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from jobyard.console.schedules.days import ONE_DAY, Days, each_day
from jobyard.console.schedules.definition import CalendarDefinition
from jobyard.console.schedules.fields import FIRST_DAY, LAST_DAY, WEEKDAYS, read_span
from jobyard.console.schedules.wording import listed
from jobyard.steps.errors import MacroError
from jobyard.steps.language.functions.business_days import public_holidays
from jobyard.steps.problems import Invalid

MOST_DAYS = 50_000
# Outside these years the library leaves out some of a country's holidays, and only logs a warning.
COMPLETE_YEARS = {"IN": (2001, 2035)}


@dataclass(frozen=True)
class _PublicYear:
    names: dict[date, str]
    weekends: frozenset[date]
    made_up: frozenset[date]  # weekend days that are worked in exchange for a holiday


def _days_of(year: int) -> Iterator[date]:
    return each_day(date(year, 1, 1), date(year, 12, 31))


@lru_cache(maxsize=1024)
def _public_year(code: str, year: int) -> _PublicYear:
    public = public_holidays(code)
    names = {day: public[day] for day in _days_of(year) if day in public}
    return _PublicYear(
        names, frozenset(filter(public.is_weekend, _days_of(year))), frozenset(public.weekend_workdays)
    )


class BusinessDays:
    """Ask it only about days from `first` to `last`."""

    def __init__(self, calendar: CalendarDefinition) -> None:
        self._calendar = calendar
        self._open: dict[int, bytes] = {}  # for each year, a flag for each day
        self._room = MOST_DAYS
        self._own = {day: event.name for event in calendar.events for day in self._expand(event.dates)}
        self._own |= dict.fromkeys(self._expand(calendar.closed), "Own holiday")
        self._working = set(self._expand(calendar.working))
        self.warnings: list[str] = []
        first, last = self._own_years()
        if calendar.holidays:
            known = self._public_years()
            first, last = max(first, known[0]), min(last, known[1])
        if first > last:
            raise Invalid.at("last_year", f"It covers no year: the first is {first}, and the last {last}.")
        self.first, self.last = date(first, 1, 1), date(last, 12, 31)

    def is_open(self, day: date) -> bool:
        if day.year not in self._open:
            closed = self.holidays_in(day.year).keys() | self._weekends_in(day.year)
            self._open[day.year] = bytes(
                other not in closed or other in self._working for other in _days_of(day.year)
            )
        return bool(self._open[day.year][(day - date(day.year, 1, 1)).days])

    def holidays_in(self, year: int) -> dict[date, str]:
        public = _public_year(self._calendar.holidays, year).names if self._calendar.holidays else {}
        names = ((day, self._own.get(day, public.get(day))) for day in _days_of(year))
        return {day: name for day, name in names if name is not None and day not in self._working}

    def worked_in(self, year: int) -> list[date]:
        """Days that would otherwise be free."""
        made_up = self._public(year).made_up if self._follows_country else ()
        return [
            day for day in _days_of(year) if day in self._working or (day in made_up and self.is_open(day))
        ]

    @property
    def _follows_country(self) -> bool:
        return bool(self._calendar.holidays) and self._calendar.weekend is None

    def _public(self, year: int) -> _PublicYear:
        return _public_year(self._calendar.holidays, year)

    def _weekends_in(self, year: int) -> frozenset[date]:
        if self._follows_country:
            return self._public(year).weekends - self._public(year).made_up
        weekend = WEEKDAYS[5:] if self._calendar.weekend is None else self._calendar.weekend
        return frozenset(day for day in _days_of(year) if WEEKDAYS[day.weekday()] in weekend)

    def _expand(self, spans: list[str]) -> Iterator[date]:
        for first, last in map(read_span, spans):
            self._room -= (last - first).days + 1
            if self._room < 0:
                raise Invalid.at((), f"A calendar names at most {MOST_DAYS:,} days.")
            yield from each_day(first, last)

    def _own_years(self) -> tuple[int, int]:
        calendar = self._calendar
        events = [event for event in calendar.events if not event.endless] or calendar.events
        years = [day.year for event in events for span in event.dates for day in read_span(span)]
        if calendar.closed and not (years or calendar.holidays or calendar.last_year):
            self.warnings.append(
                f"The calendar lists no holidays after {max(self._own).year}: "
                "from then on, every day outside its weekend is a business day."
            )
        first = calendar.first_year or min(years, default=FIRST_DAY.year)
        last = calendar.last_year or max(years, default=LAST_DAY.year)
        if years and (bare := sorted(set(range(first, last + 1)) - set(years))):
            self.warnings.append(
                f"The calendar has no dated events in {listed(bare)}. It may lack holidays there."
            )
        return first, last

    def _public_years(self) -> tuple[int, int]:
        try:
            public = public_holidays(self._calendar.holidays)
        except MacroError as error:
            raise Invalid.at("holidays", str(error)) from None
        if public.subdivisions and not public.subdiv:
            example = f"{self._calendar.holidays.upper().rstrip('-')}-{public.subdivisions[0]}"
            self.warnings.append(
                f"The calendar has nationwide holidays only. To add a region's, name it, as in {example}."
            )
        return COMPLETE_YEARS.get(getattr(public, "country", ""), (public.start_year, public.end_year))


def on_business_days(days: Days, calendar: BusinessDays, on_holiday: str, earliest: date) -> Days:
    """Days that move to the same business day become one. None before `earliest` is moved."""

    def skipping(first: date, last: date) -> Iterator[date]:
        return filter(calendar.is_open, days(first, last))

    def later(first: date, last: date) -> Iterator[date]:
        while first > earliest and not calendar.is_open(first - ONE_DAY):
            first -= ONE_DAY
        reached = date.min
        for day in days(first, last):
            if day > reached:
                found = next(filter(calendar.is_open, each_day(day, last)), None)
                if found is None:
                    return
                yield (reached := found)

    def earlier(first: date, last: date) -> Iterator[date]:
        while last < calendar.last and not calendar.is_open(last + ONE_DAY):
            last += ONE_DAY
        for day in days(first, last):
            backwards = map(date.fromordinal, range(day.toordinal(), first.toordinal() - 1, -1))
            if found := next(filter(calendar.is_open, backwards), None):
                yield found
            first = day + ONE_DAY

    return {"skip": skipping, "next": later, "previous": earlier}[on_holiday]
