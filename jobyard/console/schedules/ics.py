"""Lists the events of an iCalendar file, so that someone can pick those that are holidays."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import chain, islice
from typing import Any
from zoneinfo import ZoneInfo

from jobyard.console.schedules.calendars import MOST_DAYS
from jobyard.console.schedules.days import ONE_DAY
from jobyard.console.schedules.fields import FIRST_DAY, LAST_DAY, UNIT_SECONDS, write_span, zone_names
from jobyard.console.schedules.rules import read_rule
from jobyard.steps.fields import as_list
from jobyard.steps.problems import Invalid

MOST_BYTES = 2 * 1024 * 1024
MOST_YEARS = 10_000  # searched for the repeats of all events together
YEARS_AHEAD = 20  # for an event that repeats for ever

_EXPECTED = "This is not an iCalendar (.ics) file"


@dataclass
class Listed:
    """All the events that share a name."""

    name: str
    spans: set[tuple[date, date]] = field(default_factory=set)
    timed: bool = False
    endless: bool = False

    @property
    def event(self) -> dict[str, Any]:
        """As a calendar takes it."""
        dates = [write_span(*span) for span in sorted(self.spans)]
        return {"name": self.name, "dates": dates} | ({"endless": True} if self.endless else {})


class _Unreadable(Exception):
    """One event is left out, and the user is told."""


def list_events(content: bytes, this_year: int, zone: tzinfo) -> tuple[list[Listed], list[str]]:
    """The events, and warnings. A time in UTC falls on its day in the file's zone, or else in `zone`."""
    files = _parse(content)
    named = zone_names().get(str(files[0].get("X-WR-TIMEZONE")).lower())
    reader = _Reader(ZoneInfo(named) if named else zone, date(this_year + YEARS_AHEAD, 12, 31))
    return reader.read([event for file in files for event in file.walk("VEVENT")])


def _parse(content: bytes) -> list[Any]:
    import icalendar
    from icalendar.parser import Contentlines

    if len(content) > MOST_BYTES:
        raise Invalid.at((), f"The file is larger than {MOST_BYTES // 1024**2} MB.")
    try:
        lines = Contentlines.from_ical(content)  # type: ignore[no-untyped-call]
        text = "\r\n".join(line.rstrip() for line in lines)
        # A file's own zones are rules that the library would run without limit, and keep for later files.
        text = re.sub("VTIMEZONE", "X-IGNORED", text, flags=re.IGNORECASE)
        files = icalendar.Calendar.from_ical(text.encode(), multiple=True)
    except (ValueError, TypeError, AttributeError, KeyError, OSError, OverflowError) as error:
        raise Invalid.at((), f"{_EXPECTED} in UTF-8: {str(error)[:200]}") from None
    if not files or any(file.name != "VCALENDAR" for file in files):
        raise Invalid.at((), f"{_EXPECTED}, or it is cut short. It must end with END:VCALENDAR.")
    return list(files)


class _Reader:
    def __init__(self, zone: tzinfo, horizon: date) -> None:
        self._zone, self._horizon = zone, horizon
        self._years_left, self._days_left = MOST_YEARS, MOST_DAYS

    def read(self, events: list[Any]) -> tuple[list[Listed], list[str]]:
        listed: dict[str, Listed] = {}
        warnings = []
        changes = defaultdict(list)
        for event in events:
            if "RECURRENCE-ID" in event:
                changes[str(event.get("UID"))].append(event["RECURRENCE-ID"])
        for event in events:
            name = " ".join(str(as_list(event.get("SUMMARY", ""))[0]).split())[:200] or "Unnamed event"
            if str(event.get("STATUS")).upper() == "CANCELLED":
                continue
            replaced = [] if "RECURRENCE-ID" in event else changes.pop(str(event.get("UID")), [])
            try:
                found = self._event(name, event, replaced)
            except _Unreadable as error:
                warnings.append(f"'{name}' is left out: {error}")
            except (ValueError, TypeError, AttributeError, OverflowError):
                warnings.append(f"'{name}' is left out: its dates cannot be read.")
            else:
                known = listed.setdefault(name, found)
                known.spans |= found.spans
                known.timed |= found.timed
                known.endless |= found.endless
        return sorted(listed.values(), key=lambda item: item.name.casefold()), warnings

    def _event(self, name: str, event: Any, replaced: list[Any]) -> Listed:
        if broken := [
            key for key, _ in event.errors if key in ("RRULE", "RDATE", "EXDATE", "DTEND", "DURATION")
        ]:
            raise _Unreadable(f"its {broken[0]} cannot be read.")
        if "EXRULE" in event or any("RANGE" in item.params for item in replaced):
            raise _Unreadable("EXRULE and RANGE are not supported.")
        start = event.start
        own_zone = start.tzinfo if isinstance(start, datetime) else None
        length = max(_reading(event.end, own_zone) - _reading(start, own_zone), timedelta())
        rules = [rule.to_ical().decode() for rule in as_list(event.get("RRULE", []))]
        dropped = {_reading(moment, own_zone).date() for moment, _ in _dates(event, "EXDATE")}
        dropped |= {_reading(item.dt, own_zone).date() for item in replaced}
        begins = _reading(start, own_zone)
        occurrences = chain(
            [(begins, length)],
            ((moment, length) for rule in rules for moment in self._repeats(rule, begins, own_zone)),
            ((_reading(moment, own_zone), own or length) for moment, own in _dates(event, "RDATE")),
        )
        endless = any("COUNT=" not in rule and "UNTIL=" not in rule for rule in rules)
        found = Listed(name, timed=isinstance(start, datetime), endless=endless)
        for begin, lasts in occurrences:
            first, last = self._span(begin, lasts, own_zone)
            self._days_left -= (last - first).days + 1
            if self._days_left < 0:
                raise Invalid.at((), f"The file's events take up more than {MOST_DAYS:,} days.")
            if begin.date() not in dropped and first >= FIRST_DAY and last <= LAST_DAY:
                found.spans.add((first, last))
        if not found.spans:
            raise _Unreadable(f"it has no day from {FIRST_DAY.year} to {LAST_DAY.year}.")
        return found

    def _span(self, begin: datetime, length: timedelta, own_zone: tzinfo | None) -> tuple[date, date]:
        """An event's end is not part of it."""
        if own_zone and own_zone.tzname(None) == "UTC":
            begin = _reading(begin.replace(tzinfo=UTC), self._zone)
        return begin.date(), (begin + max(length - timedelta(seconds=1), timedelta())).date()

    def _repeats(self, text: str, begins: datetime, own_zone: tzinfo | None) -> Iterator[datetime]:
        try:
            rule = read_rule(text, begins.date())
        except Invalid as error:
            raise _Unreadable(error.problems[0].message) from None
        if rule.unit in UNIT_SECONDS or any(len(rule.numbers[key]) > 1 for key in ("BYHOUR", "BYMINUTE")):
            raise _Unreadable("it repeats within a day.")
        last = self._horizon
        if rule.until:
            until = _reading(rule.until, own_zone)
            too_early = isinstance(rule.until, datetime) and until.time() < begins.time()
            last = min(last, until.date() - ONE_DAY * too_early)
        # The start counts as the first time, whether or not it fits the rule.
        first = begins.date() + ONE_DAY if rule.count else max(begins.date() + ONE_DAY, FIRST_DAY)
        self._years_left -= max(last.year - first.year + 1, 0)
        if self._years_left < 0:
            raise Invalid.at((), f"The file's events repeat over more than {MOST_YEARS:,} years in all.")
        days = islice(rule.days.between(first, last), rule.count and rule.count - 1)
        return (datetime.combine(day, begins.time()) for day in days)


def _dates(event: Any, key: str) -> Iterator[tuple[date, timedelta | None]]:
    """Each with its length, if it is a period."""
    for line in as_list(event.get(key, [])):
        for item in line.dts:
            start, end = item.dt if isinstance(item.dt, tuple) else (item.dt, None)
            yield start, end - start if isinstance(end, date) else end


def _reading(moment: date, zone: tzinfo | None) -> datetime:
    """What a clock in the zone shows."""
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time.min)
    return (moment.astimezone(zone) if zone and moment.tzinfo else moment).replace(tzinfo=None)
