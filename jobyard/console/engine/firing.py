"""Fires the triggers that are due. Any number of schedulers may do so at once."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import OperationalError
from django.db.models import F, QuerySet

from jobyard.console.database import write_transaction
from jobyard.console.runs.admission.queues import may_start_automatically
from jobyard.console.runs.models import Run
from jobyard.console.runs.triggered import Launcher
from jobyard.console.schedules.catching_up import MOST_CAUGHT_UP, Due, due_at
from jobyard.console.schedules.models import Outcome, Plan, Tick
from jobyard.console.schedules.planning import Timetables
from jobyard.console.schedules.trigger_definition import SUBMITTER
from jobyard.steps.problems import Invalid

logger = logging.getLogger(__name__)

BATCH = 100
MOST_UNFINISHED = 2 * MOST_CAUGHT_UP  # with `overlap: queue`
RETRY = timedelta(minutes=1)


@dataclass(frozen=True)
class _Firing:
    plan: Plan
    launcher: Launcher
    due: Due


def fire_due(now: datetime, awake_since: datetime) -> None:
    """Lateness is measured from `now`, so no trigger misses its time by standing in line with others."""
    due = Plan.objects.filter(next_at__lte=now).select_related("trigger__revision").order_by("next_at")
    while plans := list(due[:BATCH]):
        timetables = Timetables()
        for plan in plans:
            try:
                firing = _work_out(plan, timetables, now, awake_since)
                with write_transaction():
                    _fire(firing, now)
            except OperationalError:  # the database's trouble, not the trigger's
                raise
            except Exception as error:
                _set_aside(plan, error, now)


def _work_out(plan: Plan, timetables: Timetables, now: datetime, awake_since: datetime) -> _Firing:
    """The slow part, which holds no lock."""
    timetable = timetables.of(plan.trigger)
    launcher = Launcher(plan.trigger, timetable.zone)
    return _Firing(plan, launcher, due_at(now, plan, timetable, launcher.definition.missed, awake_since))


def _unchanged(plan: Plan) -> QuerySet[Plan]:
    """Empty once another scheduler has dealt with it, or the trigger was changed."""
    return Plan.objects.filter(pk=plan.pk, next_at=plan.next_at, since=plan.since)


def _set_aside(plan: Plan, error: Exception, now: datetime) -> None:
    """The times that pass until it works again go by its `missed` policy."""
    logger.error("The trigger %s cannot fire.", plan.trigger.path, exc_info=error)
    assert plan.next_at
    since = plan.since if plan.fault else max(plan.since, plan.next_at - timedelta(microseconds=1))
    fault = f"A fault in Jobyard ({type(error).__name__}; see the server's log) keeps it from firing."
    with write_transaction():
        _unchanged(plan).update(next_at=now + RETRY, since=since, fault=fault)


def _fire(firing: _Firing, now: datetime) -> None:
    plan, due = firing.plan, firing.due
    if not _unchanged(plan).update(next_at=due.following, since=max(now, plan.since), fault=""):
        return
    ticks = Tick.objects.filter(trigger=plan.trigger)
    if due.missed:
        stretch = {"until": due.missed.last, "count": due.missed.count, "outcome": Outcome.MISSED}
        ticks.get_or_create(
            trigger=plan.trigger, instant=due.missed.first, backfilled=False, defaults=stretch
        )
    dealt_with = set(ticks.filter(instant__in=due.to_run).values_list("instant", flat=True))
    for instant in due.to_run:
        if instant not in dealt_with:
            _tick(firing.launcher, instant)


def _tick(launcher: Launcher, instant: datetime) -> None:
    if not may_start_automatically(launcher.target):
        _pass_over(launcher, instant, Outcome.DISABLED)
    elif _is_crowded(launcher):
        _pass_over(launcher, instant, Outcome.OVERLAP)
    else:
        try:
            new = launcher.prepare(instant)
        except Invalid as error:
            _pass_over(launcher, instant, Outcome.UNFIT, str(error))
        else:
            launcher.launch(instant, new)


def _is_crowded(launcher: Launcher) -> bool:
    unfinished = Run.objects.filter(trigger=launcher.trigger, finished_at=None)
    match launcher.definition.overlap:
        case "skip":
            return unfinished.exists()
        case "queue":  # a backfill has its own limit
            return unfinished.filter(submitter_name=SUBMITTER).count() >= MOST_UNFINISHED
    return False


def _pass_over(launcher: Launcher, instant: datetime, outcome: Outcome, error: str = "") -> None:
    ticks = Tick.objects.filter(trigger=launcher.trigger)
    newest = ticks.filter(pk__in=ticks.order_by("-pk").values("pk")[:1])
    stretch = newest.filter(outcome=outcome, error=error, until__lt=instant)
    if not stretch.update(until=instant, count=F("count") + 1):
        ticks.create(trigger=launcher.trigger, instant=instant, until=instant, outcome=outcome, error=error)
