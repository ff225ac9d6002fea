"""Fetching runs under rights."""

from django.db.models import Exists, OuterRef, QuerySet, Value

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import Forbidden, NotFound
from jobyard.console.runs.models import Run, State
from jobyard.console.tree.models import Node


def visible_runs(actor: Actor) -> QuerySet[Run]:
    """Newest first. Ask `details_visible` before showing more of a run than its state and times."""
    readable = (
        Exists(Node.objects.filter(pk=OuterRef("node")).permitted(actor, "logs"))
        if not actor.is_admin
        else Value(True)
    )
    return Run.objects.permitted(actor).annotate(details_visible=readable).order_by("-id")


def find_runs(actor: Actor, within: Node | None, state: State | None) -> QuerySet[Run]:
    """Worded so that the database walks the shorter index: a job's runs, or the runs in a state.

    Most runs succeed, so the index of states is the shorter one for any other state.
    """
    runs = visible_runs(actor)
    if actor.is_admin and not within:
        return runs.filter(state=state) if state else runs
    jobs = (Node.objects.at_or_below(within) if within else Node.objects.all()).permitted(actor)
    if state and state != State.SUCCEEDED:
        return runs.filter(Exists(jobs.filter(pk=OuterRef("node"))), state=state)
    runs = runs.filter(node__in=jobs)
    return runs.exclude(state__in=[other for other in State if other != state]) if state else runs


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
