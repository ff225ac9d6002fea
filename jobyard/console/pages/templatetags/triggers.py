"""Triggers, as the pages of jobs and runs mention them."""

from typing import Any

from django import template
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.triggers.scheduling import usable_schedules
from jobyard.console.runs.models import Run
from jobyard.console.schedules.models import Plan
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import visible_objects

register = template.Library()

MOST_LISTED = 20


@register.inclusion_tag("triggers/of_target.html")
def triggers_of(request: HttpRequest, target: Node) -> dict[str, Any]:
    next_at = Subquery(Plan.objects.filter(trigger=OuterRef("pk"), fault="").values("next_at"))
    triggers = visible_objects(actor_of(request)).filter(kind="trigger", links__target=target)
    found = list(triggers.select_related("revision").annotate(next_at=next_at)[: MOST_LISTED + 1])
    return {"node": target, "triggers": found[:MOST_LISTED], "has_more": len(found) > MOST_LISTED}


@register.simple_tag
def trigger_of(request: HttpRequest, run: Run) -> Node | None:
    """Even a deleted one, if the viewer may see it."""
    if run.trigger_id is None:
        return None
    return Node.objects.permitted(actor_of(request)).filter(pk=run.trigger_id).first()


@register.simple_tag
def schedules_on_offer(request: HttpRequest) -> list[tuple[str, str]]:
    return usable_schedules(actor_of(request))
