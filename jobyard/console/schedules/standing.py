"""What a trigger is going to do."""

from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.utils import timezone

from jobyard.console.schedules.models import Plan
from jobyard.console.schedules.planning import Timetables
from jobyard.console.tree.models import Node

TIMES_SHOWN = 5


@dataclass(frozen=True)
class Standing:
    paused: bool
    next_times: list[datetime]  # in the schedule's zone
    fault: str


def standing_of(trigger: Node) -> Standing:
    plan = Plan.objects.get(trigger=trigger)
    times = []
    if plan.next_at and not plan.fault:
        timetable = Timetables().of(trigger)
        coming = islice(timetable.after(max(plan.since, timezone.now())), TIMES_SHOWN)
        times = [time.astimezone(timetable.zone) for time in coming]
    return Standing(bool(trigger.definition.get("paused")), times, plan.fault)
