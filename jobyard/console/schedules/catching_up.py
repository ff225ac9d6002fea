"""Which of a trigger's times are due, and which were missed. The work does not grow with an outage."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice, takewhile

from jobyard.console.schedules.models import Plan
from jobyard.console.schedules.times import Timetable

GRACE = timedelta(seconds=10)
MOST_CAUGHT_UP = 100
MOST_COUNTED = 2_000
_MADE_UP = {"skip": 0, "once": 1, "all": MOST_CAUGHT_UP}


@dataclass(frozen=True)
class Stretch:
    first: datetime
    last: datetime
    count: int | None  # None: too many to count


@dataclass(frozen=True)
class Due:
    missed: Stretch | None
    to_run: list[datetime]  # oldest first
    following: datetime | None


def times_between(timetable: Timetable, after: datetime, until: datetime) -> Iterator[datetime]:
    return takewhile(lambda time: time <= until, timetable.after(after))


def due_at(now: datetime, plan: Plan, timetable: Timetable, policy: str, awake_since: datetime) -> Due:
    """`awake_since` is when the clock that asks was started."""
    assert plan.next_at
    owed = [] if plan.fault else [plan.next_at]
    start = max([plan.since, *owed])
    deadline, made_up = now - GRACE, _MADE_UP[policy]
    if deadline < awake_since <= now:
        # The grace is for one time that a restart made late, not for a burst of what the outage held.
        slept_through = chain(
            (time for time in owed if deadline < time <= awake_since),
            times_between(timetable, max(start, deadline), awake_since),
        )
        if len(list(islice(slept_through, 2))) > 1:
            deadline = awake_since
    late = [time for time in owed if time <= deadline]
    late += islice(
        times_between(timetable, start, deadline), MOST_COUNTED + made_up if start < deadline else 0
    )
    count: int | None = max(0, len(late) - made_up)
    if len(late) >= MOST_COUNTED + made_up:
        late, count = [late[0], *_latest(timetable, start, deadline, made_up + 1)], None
    cut = max(0, len(late) - made_up)
    missed, to_run = Stretch(late[0], late[cut - 1], count) if cut else None, late[cut:]
    for time in chain((time for time in owed if time > deadline), timetable.after(max(start, deadline))):
        if time > now:
            return Due(missed, to_run, time)
        to_run.append(time)
    return Due(missed, to_run, None)


def _latest(timetable: Timetable, after: datetime, until: datetime, count: int) -> list[datetime]:
    """A timetable goes only forwards, so this searches for the shortest look back that finds enough."""

    def within(seconds: int) -> Iterator[datetime]:
        return times_between(timetable, until - timedelta(seconds=seconds), until)

    def is_enough(seconds: int) -> bool:
        return len(list(islice(within(seconds), count))) == count

    seconds = bisect.bisect_left(range(math.ceil((until - after).total_seconds())), True, key=is_enough)
    return list(within(seconds))[-count:]
