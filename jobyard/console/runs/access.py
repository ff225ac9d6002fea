"""Fetching runs under rights."""

from django.db.models import QuerySet, Subquery, Value

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import Forbidden, NotFound
from jobyard.console.runs.models import Run, State
from jobyard.console.tree import access
from jobyard.console.tree.models import Node, permission_filter, reaches_few, subtree_filter

RECENT, SHARE_OF_RECENT = 1_000, 50


def visible_runs(actor: Actor, *, listing: bool = False) -> QuerySet[Run]:
    """Newest first. Ask `details_visible` before showing more of a run than its state and times."""
    readable = Value(True) if actor.is_admin else permission_filter(actor, "logs", "node")
    return Run.objects.permitted(actor, listing=listing).annotate(details_visible=readable).order_by("-id")


def find_runs(actor: Actor, within: Node | None, state: State | None) -> QuerySet[Run]:
    """Worded so that the database takes the shorter way: through some jobs' runs, or down all runs.

    Most runs succeed, so those in any other state are few enough to be tested one by one.
    """
    runs = visible_runs(actor)
    if (state and state != State.SUCCEEDED) or (not within and _sees_many(actor)):
        runs = runs.filter(subtree_filter(within.path, "node")) if within else runs
        return runs.filter(state=state) if state else runs
    if within:
        runs = runs.filter(node__in=Node.objects.at_or_below(within).permitted(actor))
    else:
        runs = visible_runs(actor, listing=True)
    return runs.exclude(state__in=[other for other in State if other != state]) if state else runs


def _sees_many(actor: Actor) -> bool:
    if actor.is_admin or reaches_few(actor, "view"):
        return actor.is_admin
    newest = Run.objects.order_by("-id").values("pk")[:1]
    return Run.objects.permitted(actor).filter(pk__gt=Subquery(newest) - RECENT)[SHARE_OF_RECENT:].exists()


def details_visible(run: Run) -> bool:
    return bool(getattr(run, "details_visible", False))


def get_run(actor: Actor, run_id: int, right: str = "view") -> Run:
    try:
        run = visible_runs(actor).get(pk=run_id)
    except Run.DoesNotExist:
        raise NotFound(f"There is no run {run_id}, or you may not see it.") from None
    if right == "logs":
        allowed = details_visible(run)
    else:
        allowed = right == "view" or Run.objects.permitted(actor, right).filter(pk=run_id).exists()
    if not allowed:
        raise Forbidden(f"You need the right '{right}' on {run.path}.")
    return run


def triggered_by(actor: Actor, runs: QuerySet[Run], trigger: str) -> QuerySet[Run]:
    """`trigger` is a path or an id. An id finds a deleted trigger's runs too."""
    number = access.id_in(f"#{trigger.removeprefix('#')}")
    named = access.named(trigger) if number is None else Node.objects.filter(pk=number)
    found = named.permitted(actor).first()
    return runs.filter(trigger=found) if found else runs.none()
