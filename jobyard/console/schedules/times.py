"""The times at which a schedule falls due."""

import heapq
import json
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cached_property, lru_cache
from itertools import groupby
from zoneinfo import ZoneInfo

from jobyard.console.schedules import wording
from jobyard.console.schedules.calendars import BusinessDays, on_business_days
from jobyard.console.schedules.clocks import DAY, Grid, Stretch, instant_of, stretches
from jobyard.console.schedules.cron import cron_pattern
from jobyard.console.schedules.days import ONE_DAY
from jobyard.console.schedules.definition import CalendarDefinition, ScheduleDefinition
from jobyard.console.schedules.fields import FIRST_DAY, LAST_DAY, read_moment
from jobyard.console.schedules.patterns import Pattern, Start
from jobyard.console.schedules.plain import UNITS_OF, plain_pattern, times_of_day
from jobyard.console.schedules.rules import rule_pattern
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid, validate

_DEFAULT_ANCHOR = date(2001, 1, 1)  # a Monday
_BEFORE_ALL, _AFTER_ALL = -DAY, (LAST_DAY - FIRST_DAY).days * DAY + 2 * DAY
_HOLIDAY_WORDS = {
    "skip": "on business days only",
    "next": "or on the next business day",
    "previous": "or on the business day before",
}


class Timetable:
    """Raises Invalid for a schedule whose parts do not fit together. Threads may share one."""

    def __init__(self, schedule: ScheduleDefinition, calendar: BusinessDays | None = None) -> None:
        self.zone = ZoneInfo(schedule.timezone)
        self._schedule, self._has_calendar = schedule, calendar is not None
        self._calendar = calendar or BusinessDays(CalendarDefinition())
        start = self._start(read_moment(schedule.start) if schedule.start else _DEFAULT_ANCHOR)
        self._pattern = pattern = _pattern(schedule, start, self._calendar)
        self._clock = pattern.clock if pattern else times_of_day(schedule, start)
        self._from = start.instant if schedule.start else _BEFORE_ALL
        self._first_day = max(start.local.date() if schedule.start else FIRST_DAY, self._calendar.first)
        ends = [schedule.end and read_moment(schedule.end), pattern and pattern.until]
        self._end = min((self._last_instant(end) for end in ends if end), default=_AFTER_ALL)
        self._count = min(filter(None, [schedule.count, pattern.count if pattern else None]), default=None)
        if self._end < self._from:
            raise Invalid.at("end" if schedule.end else "rrule", "It ends before it starts.")
        self._included_days, self._included_times = self._split(schedule.include)
        self._excluded_days, self._excluded_times = (set(part) for part in self._split(schedule.exclude))

    def after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, strictly increasing, and all later than the moment."""
        since = min(max(math.floor(moment.timestamp()), _BEFORE_ALL), _AFTER_ALL)
        singles = self._included_times[bisect_right(self._included_times, since) :]
        sources = (
            self._instants(self._repeats(since), self._last_repeat),
            self._instants(self._extra_days(since), _AFTER_ALL),
            (instant for instant in singles if self._day_of(instant) not in self._excluded_days),
        )
        for instant, _ in groupby(heapq.merge(*sources)):
            if instant not in self._excluded_times:
                yield datetime.fromtimestamp(instant, UTC)

    def check_fires(self) -> None:
        """One whose times are all past is in order: its file must still apply."""
        if next(self.after(datetime.fromtimestamp(_BEFORE_ALL, UTC)), None) is None:
            key = next((key for key in ("cron", "rrule", "every") if getattr(self._schedule, key)), ())
            years = f"{self._calendar.first.year} to {self._calendar.last.year}"
            within = f" Its calendar covers {years}." if self._has_calendar else ""
            raise Invalid.at(
                key, f"This schedule would never fire: no time meets all its conditions.{within}"
            )

    @cached_property
    def summary(self) -> str:
        schedule = self._schedule
        parts = [self._pattern.words] if self._pattern else []
        if self._pattern:
            if self._has_calendar and not schedule.business_day:
                parts.append(_HOLIDAY_WORDS[schedule.on_holiday])
            if schedule.start:
                parts.append(f"from {schedule.start.replace('T', ' ')}")
            if self._end < _AFTER_ALL:
                end = f"{datetime.fromtimestamp(self._end, self.zone):%Y-%m-%d %H:%M:%S}"
                parts.append(f"until {end.removesuffix(' 23:59:59').removesuffix(':00')}")
            if self._count:
                parts.append(wording.counted(self._count, "time"))
        if schedule.include:
            parts.append(f"{'also on' if parts else 'On'} {_dates(schedule.include)}")
            if not self._pattern and self._included_days:
                parts[-1] += wording.at(self._clock.on(0, 0))
        if schedule.exclude:
            parts.append(f"except {_dates(schedule.exclude)}")
        ending = (
            f" It stops after {self._calendar.last.year}, where its calendar ends." if self._runs_out else ""
        )
        return f"{', '.join(parts)} ({schedule.timezone}).{ending}"

    @property
    def warnings(self) -> list[str]:
        """What its author may not expect."""
        found = [self._pattern.warning if self._pattern else "", *self._calendar.warnings]
        if self._runs_out:
            found.append(
                f"The calendar covers {self._calendar.first.year} to {self._calendar.last.year}. "
                "Nothing repeats outside those years until it is extended."
            )
        return list(filter(None, found))

    @property
    def _runs_out(self) -> bool:
        """Public holidays end with this century, which needs no telling."""
        return self._calendar.last.year < 2099 and self._day_of(self._last_repeat) > self._calendar.last

    @cached_property
    def _last_repeat(self) -> int:
        """A count is turned into an end once, so that no question has to count from the start."""
        if left := self._count:
            for stretch in self._repeats(_BEFORE_ALL):
                if left <= len(stretch.seconds):
                    return min(stretch.base + stretch.seconds[left - 1], self._end)
                left -= len(stretch.seconds)
        return self._end

    def _repeats(self, since: int) -> Iterator[Stretch]:
        if self._pattern is None:
            return iter(())
        days = self._pattern.days
        if self._has_calendar:
            days = on_business_days(days, self._calendar, self._schedule.on_holiday, self._first_day)
        # From the day before, as a gap at its end moves a time into this one.
        first = max(self._day_of(since) - ONE_DAY, self._first_day)
        last = min(self._day_of(self._end), self._calendar.last)
        return self._stretches(days(first, last) if first <= last else iter(()), max(since, self._from - 1))

    def _extra_days(self, since: int) -> Iterator[Stretch]:
        skipped = bisect_left(self._included_days, self._day_of(since) - ONE_DAY)
        return self._stretches(iter(self._included_days[skipped:]), since)

    def _stretches(self, days: Iterator[date], since: int) -> Iterator[Stretch]:
        for day in days:
            for whole in stretches(day, self._clock, self.zone):
                stretch = whole.later_than(since)
                if stretch.seconds:
                    since = stretch.base + stretch.seconds[-1]
                    yield stretch

    def _instants(self, found: Iterator[Stretch], last: int) -> Iterator[int]:
        for stretch in found:
            for second in stretch.seconds:
                if stretch.base + second > last:
                    return
                if stretch.day in self._excluded_days:
                    break
                yield stretch.base + second

    def _day_of(self, instant: int) -> date:
        return datetime.fromtimestamp(instant, self.zone).date()

    def _start(self, moment: date) -> Start:
        written = moment if isinstance(moment, datetime) else datetime.combine(moment, time.min)
        local = written.astimezone(self.zone).replace(tzinfo=None) if written.tzinfo else written
        return Start(local, instant_of(written, self.zone))

    def _last_instant(self, moment: date) -> int:
        if isinstance(moment, datetime):
            return instant_of(moment, self.zone)
        return self._start(moment + ONE_DAY).instant - 1

    def _split(self, written: list[str]) -> tuple[list[date], list[int]]:
        """Whole days, and instants."""
        moments = set(map(read_moment, written))
        return (
            sorted(moment for moment in moments if not isinstance(moment, datetime)),
            sorted(instant_of(moment, self.zone) for moment in moments if isinstance(moment, datetime)),
        )


def _dates(moments: list[str]) -> str:
    if len(moments) > 3:
        return wording.counted(len(moments), "listed date")
    return wording.listed(moment.replace("T", " ") for moment in moments)


def _pattern(schedule: ScheduleDefinition, start: Start, calendar: BusinessDays) -> Pattern | None:
    forms = [key for key in ("cron", "rrule", "every") if getattr(schedule, key)]
    if len(forms) > 1:
        raise Invalid.at(forms[1], f"Give only one of cron, rrule and every: '{forms[0]}' is given too.")
    if schedule.on_holiday != "skip" and not schedule.calendar:
        raise Invalid.at("calendar", "Choose the calendar whose holidays move the times.")
    if (schedule.count or schedule.rrule) and not schedule.start:
        raise Invalid.at("start", f"A {'rule' if schedule.rrule else 'count'} needs a start.")
    if schedule.cron or schedule.rrule:
        _refuse_any(schedule, list(UNITS_OF), f"This goes with 'every', not with '{forms[0]}'.")
        pattern = cron_pattern(schedule.cron) if schedule.cron else rule_pattern(schedule.rrule, start)
    elif schedule.every:
        pattern = plain_pattern(schedule, start, calendar)
    elif schedule.include:
        keys = [key for key in (*UNITS_OF, "count", "calendar") if key != "at"]
        _refuse_any(schedule, keys, "This needs something that repeats: cron, rrule or every.")
        return None
    else:
        raise Invalid.at((), "Say when: give cron, rrule or every, or dates to include.")
    if schedule.on_holiday != "skip" and isinstance(pattern.clock, Grid) and pattern.clock.step > DAY:
        raise Invalid.at("on_holiday", "An interval of over 24 hours cannot be moved. Give it in days.")
    return pattern


def _refuse_any(schedule: ScheduleDefinition, keys: list[str], message: str) -> None:
    for key in keys:
        if getattr(schedule, key):
            raise Invalid.at(key, message)


@lru_cache(maxsize=64)
def _business_days(calendar: str) -> BusinessDays:
    return BusinessDays(validate(CalendarDefinition, json.loads(calendar)))


@lru_cache(maxsize=1024)
def _timetable(schedule: str, calendar: str | None) -> Timetable:
    definition = validate(ScheduleDefinition, json.loads(schedule))
    return Timetable(definition, None if calendar is None else _business_days(calendar))


def business_days_of(calendar: Data) -> BusinessDays:
    return _business_days(json.dumps(calendar))


def timetable_with(schedule: Data, calendar: Node | None) -> Timetable:
    return _timetable(json.dumps(schedule), json.dumps(calendar.definition) if calendar else None)


def timetable_of(node: Node) -> Timetable:
    """Of a saved schedule, with its calendar as that is now."""
    number = access.id_in(node.definition.get("calendar", ""))
    calendar = Node.objects.select_related("revision").get(pk=number) if number else None
    return timetable_with(node.definition, calendar)
