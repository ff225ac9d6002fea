"""How far each member of a set's run has come."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.urls import reverse

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.runs.progress import Attempt
from jobyard.console.pages.sets.diagram import Box, boxes_of, diagram_of
from jobyard.console.runs.access import details_visible, visible_runs
from jobyard.console.runs.journal import latest_attempts, shown_result
from jobyard.console.runs.models import Run, StepAttempt

# The link that a member's state leads along.
_OUTCOMES = {
    "succeeded": "success",
    "skipped": "success",
    "warning": "warning",
    "failed": "error",
    "expired": "error",
    "cancelled": "error",
}


@dataclass(frozen=True)
class MemberProgress:
    box: Box
    attempt: Attempt | None = None
    child: Run | None = None  # if the viewer may see it
    problem: str = ""


def set_run_context(actor: Actor, run: Run, rights: set[str]) -> dict[str, Any]:
    """For sets/run.html. The diagram, and members that have not run, are known only from the definition."""
    stored = run.revision.definition
    members = list(_members(actor, run, boxes_of(actor, stored)))
    if "read" not in rights:
        return {"is_set": True, "members": [member for member in members if member.attempt]}
    boxes = [member.box for member in members]
    result = run.state if run.is_finished else ""
    diagram = diagram_of(stored, boxes, started=run.started_at is not None, result=result)
    return {"is_set": True, "members": members, "diagram": diagram}


def _members(actor: Actor, run: Run, boxes: list[Box]) -> Iterator[MemberProgress]:
    rows = {row.key: row for row in latest_attempts(run.pk)}
    ids = {key: _child_id(row) for key, row in rows.items()}
    children = visible_runs(actor).only("state").in_bulk(set(ids.values()))
    # A cancelled set follows no link from the member at which it stopped.
    last = max((row.number for row in rows.values()), default=None) if run.cancel_requests else None
    for box in boxes:
        row = rows.get(box.name.casefold())
        if row is None:
            box.state, box.url = "not run", ""
            yield MemberProgress(box)
            continue
        attempt, child = Attempt(row), children.get(ids[row.key])
        box.state = attempt.state if row.forced else row.state
        if child and row.finished_at is None:  # the journal does not tell queued or blocked from running
            box.state = child.state
        box.url = reverse("run", args=[child.pk]) if child else ""
        box.taken = "" if row.number == last else _OUTCOMES.get(row.state, "")
        # Why it did not start is told nowhere else. The reason names the target.
        unstarted = box.target and not ids[row.key] and details_visible(run)
        yield MemberProgress(box, attempt, child, row.error if unstarted else "")


def _child_id(row: StepAttempt) -> int | None:
    number: int | None = (shown_result(row) or {}).get("run")
    return number
