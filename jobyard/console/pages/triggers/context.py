"""What the page of a trigger shows, under the viewer's rights."""

from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.runs.listing import recent_runs
from jobyard.console.runs.admission.queues import may_start_automatically
from jobyard.console.schedules.models import Tick
from jobyard.console.schedules.standing import standing_of
from jobyard.console.schedules.times import timetable_of
from jobyard.console.schedules.trigger_definition import TriggerDefinition, referred
from jobyard.console.tree import access
from jobyard.console.tree.models import Node

MOST_MISSES = 20


def trigger_context(actor: Actor, trigger: Node) -> dict[str, Any]:
    target, schedule = referred(trigger.definition, "target"), referred(trigger.definition, "schedule")
    standing = standing_of(trigger)
    misses = list(Tick.objects.filter(trigger=trigger, run_id=None).order_by("-pk")[: MOST_MISSES + 1])
    sees_target, sees_schedule = (access.may(actor, "view", node) for node in (target, schedule))
    settings = TriggerDefinition.model_validate(trigger.definition)
    return recent_runs(actor, trigger) | {
        "standing": standing,
        "next_times": [(time.isoformat(), f"{time:%a %Y-%m-%d %H:%M:%S %Z}") for time in standing.next_times],
        "misses": misses[:MOST_MISSES],
        "has_older_misses": len(misses) > MOST_MISSES,
        "target": target if sees_target else None,
        "target_is_off": sees_target and not may_start_automatically(target),
        "may_run_target": access.may(actor, "run", target),
        "schedule": schedule if sees_schedule else None,
        "summary": timetable_of(schedule).summary if sees_schedule and not standing.fault else "",
        "settings": settings,
        "given": list(settings.parameters.items()),
    }
