"""The days on which a rule or a plain schedule repeats."""

from calendar import monthrange
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby
from typing import TypeVar

Item = TypeVar("Item")
Days = Callable[[date, date], Iterator[date]]  # those from one day to another, in order

ONE_DAY = timedelta(days=1)
ALL_MONTHS, ALL_WEEKDAYS = tuple(range(1, 13)), tuple((weekday, 0) for weekday in range(7))


def each_day(first: date, last: date) -> Iterator[date]:
    return map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))


def last_of_month(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def at_positions(items: Sequence[Item], positions: Sequence[int]) -> list[Item]:
    """1 is the first and -1 the last. They keep their order."""
    places = {
        place - 1 if place > 0 else len(items) + place for place in positions if abs(place) <= len(items)
    }
    return [items[place] for place in sorted(places)]


@dataclass(frozen=True)
class DayRule:
    """The parts of an iCalendar rule that concern days. Any year can be asked for without those before it."""

    unit: str  # day, week, month or year
    interval: int
    anchor: date
    months: Sequence[int] = ()
    month_days: Sequence[int] = ()
    weekdays: Sequence[tuple[int, int]] = ()  # Monday is 0; then which in the month or year, or 0 for each
    year_days: Sequence[int] = ()
    weeks: Sequence[int] = ()
    positions: Sequence[int] = ()
    week_start: int = 0
    shortens: bool = False  # a month that lacks one of `month_days` gives its last day

    def between(self, first: date, last: date) -> Iterator[date]:
        margin = timedelta(days=7 if self.unit == "week" else 0)  # a week may lie across New Year
        years = range((first - margin).year, (last + margin).year + 1)
        origin = self._period(self.anchor)
        for period, group in groupby((day for year in years for day in self._in_year(year)), self._period):
            if (period - origin) % self.interval == 0:
                found = list(group)
                days = at_positions(found, self.positions) if self.positions else found
                yield from (day for day in days if first <= day <= last)

    def _period(self, day: date) -> int:
        match self.unit:
            case "year":
                return day.year
            case "month":
                return day.year * 12 + day.month
            case "week":
                return (day.toordinal() - 1 - self.week_start) // 7
        return day.toordinal()

    def _in_year(self, year: int) -> list[date]:
        from dateutil import rrule

        months = self.months or (ALL_MONTHS if self.unit == "month" else ())
        weekdays = [rrule.weekday(weekday, nth or None) for weekday, nth in self.weekdays or ALL_WEEKDAYS]
        days: set[date] = set()
        # Given both sorts of weekday at once, dateutil would want a day to match both.
        for sort in ([day for day in weekdays if day.n], [day for day in weekdays if not day.n]):
            if sort:
                found = rrule.rrule(
                    rrule.YEARLY,
                    datetime.combine(date(year, 1, 1), time.min),
                    interval=date.max.year,  # just this year: left alone, it searches on until 9999
                    wkst=self.week_start,
                    bymonth=months or None,
                    bymonthday=self.month_days or None,
                    byyearday=self.year_days or None,
                    byweekno=self.weeks or None,
                    byweekday=sort,
                )
                days.update(moment.date() for moment in found)
        if self.shortens and self.month_days:
            ends = (last_of_month(date(year, month, 1)) for month in months)
            days.update(end for end in ends if end.day < max(self.month_days))
        return sorted(days)
