"""Running a trigger for the times that its schedule gives in a range of past days."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice
from typing import Annotated, Self

from django.utils import timezone
from pydantic import Field, model_validator

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden
from jobyard.console.runs.submitting import check_startable
from jobyard.console.runs.triggered import Launcher
from jobyard.console.schedules.catching_up import times_between
from jobyard.console.schedules.models import Tick
from jobyard.console.schedules.pausing import get_trigger
from jobyard.console.schedules.planning import Timetables
from jobyard.console.schedules.times import Timetable
from jobyard.console.tree import access
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid

MOST_TIMES = 1_000

Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 12, 31))]


class Backfill(Written):
    start: Day
    """The first day, in the schedule's time zone."""
    end: Day
    """The last day. Times that have yet to come are left out."""
    dry_run: bool = False
    """Only says what would run."""

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("The end lies before the start.")
        return self


@dataclass
class Occurrence:
    instant: datetime
    business_date: date
    run_id: int | None
    had_run: bool


def backfill(actor: Actor, trigger_id: int, wanted: Backfill) -> list[Occurrence]:
    """Oldest first. A time that has a run already, however that ended, gets no other."""
    trigger = get_trigger(actor, trigger_id, "operate")
    timetable = Timetables().of(trigger)
    launcher = Launcher(trigger, timetable.zone, actor)
    if not access.may(actor, "run", launcher.target):
        raise Forbidden(f"You need the right 'run' on the target of {trigger.path}.")
    check_startable(actor, launcher.target)
    times = _times(timetable, wanted)
    prepared = {instant: launcher.prepare(instant) for instant in times}
    if wanted.dry_run or not times:
        return _occurrences(launcher, times)
    with write_transaction():
        occurrences = _occurrences(launcher, times)
        fresh = [item for item in occurrences if not item.had_run]
        for item in fresh:
            item.run_id = launcher.launch(item.instant, prepared[item.instant])
        if fresh:
            days = {"start": wanted.start.isoformat(), "end": wanted.end.isoformat()}
            audit.record(actor, "trigger.backfill", trigger.path, trigger.pk, **days, runs=len(fresh))
    return occurrences


def _times(timetable: Timetable, wanted: Backfill) -> list[datetime]:
    def just_before(day: date) -> datetime:
        midnight = datetime.combine(day, time.min, timetable.zone).astimezone(UTC)
        return midnight - timedelta(microseconds=1)

    until = min(timezone.now(), just_before(wanted.end + timedelta(days=1)))
    times = list(islice(times_between(timetable, just_before(wanted.start), until), MOST_TIMES + 1))
    if len(times) > MOST_TIMES:
        raise Invalid.at("end", f"A backfill covers at most {MOST_TIMES:,} times. Choose fewer days.")
    return times


def _occurrences(launcher: Launcher, times: list[datetime]) -> list[Occurrence]:
    ticks = Tick.objects.filter(trigger=launcher.trigger, instant__in=times, run_id__isnull=False)
    runs = dict(ticks.values_list("instant", "run_id"))
    return [Occurrence(at, launcher.business_date(at), runs.get(at), at in runs) for at in times]
