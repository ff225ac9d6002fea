"""The times within one day, and how they become instants on a day when the clocks change.

Instants are whole seconds since 1970. A day is a few sorted stretches, so that seeking and counting
cost no more for every second than for once a day.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from jobyard.console.schedules.fields import FIRST_DAY, seconds_of

DAY = 86_400
_FEW = 10  # times in a day that are not worth remembering


class Stretch(NamedTuple):
    """The instants `base + second`, which belong to one local day."""

    day: date
    base: int
    seconds: Sequence[int]

    def later_than(self, instant: int) -> "Stretch":
        skipped = bisect_right(self.seconds, instant - self.base)
        return self._replace(seconds=self.seconds[skipped:]) if skipped else self


@dataclass
class Times:
    """The same readings of the clock every day."""

    seconds: Sequence[int]
    is_interval: bool = False  # so it carries on through an hour that comes twice

    def on(self, midnight: int, offset: int) -> Sequence[int]:
        return self.seconds


@dataclass
class Grid:
    """Every `step` seconds from `anchor`: in elapsed time, or else as the local clock reads."""

    anchor: int
    step: int
    elapsed: bool = True
    is_interval: bool = True
    # With `within`, each point stands for the `unit` that holds it, and gives these seconds of it.
    unit: int = 1
    within: Sequence[int] | None = None
    allowed: bytes = b""  # for each second of the day, whether it may be given
    _by_phase: dict[int, Sequence[int]] = field(default_factory=dict)  # a day's seconds at most, all told

    def on(self, midnight: int, offset: int) -> Sequence[int]:
        phase = (self.anchor - midnight + (offset if self.elapsed else 0)) % self.step
        points = range(phase, DAY, self.step)
        if self.within is None or not points:
            return points
        phase -= phase % self.unit
        if phase in self._by_phase:
            return self._by_phase[phase]
        seconds = (point - point % self.unit + extra for point in points for extra in self.within)
        found = array("i", (second for second in seconds if self.allowed[second]))
        if len(points) + len(self.within) > _FEW:
            self._by_phase[phase] = found
        return found


Clock = Times | Grid


def combined(hours: Iterable[int], minutes: Iterable[int], seconds: Iterable[int]) -> Sequence[int]:
    in_hour = sorted(minute * 60 + second for minute in minutes for second in seconds)
    return array("i", (hour * 3600 + second for hour in sorted(hours) for second in in_hour))


def reading_of(moment: datetime) -> int:
    """What the clock shows, as if it were UTC."""
    return _midnight(moment) + seconds_of(moment.time())


def instant_of(moment: datetime, zone: ZoneInfo) -> int:
    """A local time that comes twice is the first, and one that does not exist is the end of the gap."""
    if moment.tzinfo:
        return int(moment.timestamp())
    only = stretches(moment.date(), Times([seconds_of(moment.time())]), zone)[0]
    return only.base + only.seconds[0]


def stretches(day: date, clock: Clock, zone: ZoneInfo) -> list[Stretch]:
    midnight = _midnight(day)
    before = _offset(datetime.combine(day, time.min, zone))
    after = _offset(datetime.combine(day, time(23, 59, 59, fold=1), zone))
    early = clock.on(midnight, before)
    if before == after:
        return [Stretch(day, midnight - before, early)] if early else []

    around = range(midnight - 2 * DAY, midnight + 3 * DAY)
    change = around[
        bisect_left(around, True, key=lambda at: _offset(datetime.fromtimestamp(at, zone)) == after)
    ]
    leaves, resumes = change + before - midnight, change + after - midnight
    late = clock.on(midnight, after)
    first = early[: bisect_left(early, leaves)]
    second = late[bisect_left(late, resumes if clock.is_interval else max(leaves, resumes)) :]
    in_gap = bisect_left(early, resumes) > len(first) and not (second and second[0] == resumes)
    # An interval just carries on after the gap, unless that would leave the day with nothing.
    carries_on = clock.is_interval and (first or second or (isinstance(clock, Grid) and clock.elapsed))
    found = [
        Stretch(day, midnight - before, first),
        Stretch(day, change, [0] if in_gap and not carries_on else []),
        Stretch(day, midnight - after, second),
    ]
    return [stretch for stretch in found if stretch.seconds]


def _midnight(day: date) -> int:
    return (day.toordinal() - FIRST_DAY.toordinal()) * DAY


def _offset(moment: datetime) -> int:
    offset = moment.utcoffset()
    assert offset is not None
    return int(offset.total_seconds())
