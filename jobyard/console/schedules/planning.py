"""Keeps each trigger's next time in a row, so that the clock asks one index and no trigger."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from jobyard.console.database import write_transaction
from jobyard.console.schedules.models import Plan, Tick
from jobyard.console.schedules.times import Timetable, timetable_of
from jobyard.console.schedules.trigger_definition import referred
from jobyard.console.tree.models import Node

# A clock that goes back further than this was wrong before, and triggers do not wait for it to catch up.
CORRECTION = timedelta(hours=3)

_listeners: list[Callable[[], None]] = []


def on_change(listener: Callable[[], None]) -> None:
    """A hint for the clock, given after the commit."""
    _listeners.append(listener)


class Timetables:
    """Reads each schedule once: make a new one after a change."""

    def __init__(self) -> None:
        self._read: dict[str, Timetable] = {}

    def of(self, trigger: Node) -> Timetable:
        reference = trigger.definition["schedule"]
        if reference not in self._read:
            self._read[reference] = timetable_of(referred(trigger.definition, "schedule"))
        return self._read[reference]


def replan(triggers: Iterable[Node]) -> None:
    """From now on, so the past is never replayed. Inside the transaction that makes the change."""
    now, timetables = timezone.now(), Timetables()
    following: dict[Timetable, datetime | None] = {}
    plans = []
    for trigger in triggers:
        plans.append(plan := Plan(trigger=trigger, since=now))
        if not trigger.definition.get("paused"):
            timetable = timetables.of(trigger)
            if timetable not in following:
                following[timetable] = next(timetable.after(now), None)
            plan.next_at = following[timetable]
    if not plans:
        return
    # A time that has just come was planned before this change, and is still owed.
    owed = dict(Plan.objects.filter(next_at__lte=now, fault="").values_list("trigger", "next_at"))
    for plan in plans:
        if not plan.trigger.definition.get("paused"):
            plan.next_at = owed.get(plan.trigger_id, plan.next_at)
    Plan.objects.bulk_create(
        plans, update_conflicts=True, unique_fields=["trigger"], update_fields=["next_at", "since", "fault"]
    )
    for listener in _listeners:
        transaction.on_commit(listener)


def rewind(now: datetime) -> None:
    """After the clock was put right. Ticks keep any time that has run from running again."""
    ahead = Plan.objects.filter(since__gt=now + CORRECTION)
    ahead = ahead.exclude(trigger__revision__definition__has_key="paused")
    if ahead.exists():
        with write_transaction():
            unstarted = Tick.objects.filter(trigger__in=ahead.values("trigger"), run_id=None, until__gt=now)
            unstarted.filter(instant__gt=now).delete()  # those times are to come after all
            unstarted.update(until=now, count=None)
            ahead.update(next_at=now, since=now, fault="The clock was put back.")


def soonest() -> datetime | None:
    planned = Plan.objects.filter(next_at__isnull=False).order_by("next_at")
    return planned.values_list("next_at", flat=True).first()
