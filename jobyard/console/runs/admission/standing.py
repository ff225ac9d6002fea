"""Who holds an incompatibility or a queue, and who waits: of the runs that the viewer may see."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from jobyard.console.accounts.actors import Actor
from jobyard.console.runs.access import visible_runs
from jobyard.console.runs.admission.queues import in_queue
from jobyard.console.runs.models import Lock, RuleMember, Run, State
from jobyard.console.tree.models import Node, NodeQuerySet

MOST_LISTED = 50


@dataclass
class Listed:
    runs: list[Run] = field(default_factory=list)  # the first few
    count: int = 0

    @classmethod
    def of(cls, runs: QuerySet[Run]) -> "Listed":
        return cls(list(runs[:MOST_LISTED]), runs.count())


def standing_of(actor: Actor, node: Node) -> dict[str, Listed]:
    """`holding`, and `waiting` in the order in which they will go."""
    runs = visible_runs(actor).defer("outputs", "error", "reason")
    if node.kind == "queue":
        holding = in_queue(runs.filter(state=State.RUNNING), node).order_by("id")
        waiting = in_queue(runs.filter(state=State.QUEUED), node).order_by("-priority", "id")
    else:
        holding = runs.filter(locks__rule=node, locks__line=Lock.HELD).order_by("id")
        waiting = runs.filter(locks__rule=node, locks__line__gt=Lock.HELD).order_by("locks__ticket")
    return {"holding": Listed.of(holding), "waiting": Listed.of(waiting)}


def rules_of(actor: Actor, node: Node) -> NodeQuerySet:
    """The incompatibilities that a job or set is a member of."""
    rules = RuleMember.objects.filter(node=node).values("rule")
    return Node.objects.filter(pk__in=rules).permitted(actor).order_by("key")
