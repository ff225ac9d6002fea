"""Holding a run back by hand, and letting it go."""

from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict
from jobyard.console.runs import announcing
from jobyard.console.runs.access import get_run
from jobyard.console.runs.admission import locks
from jobyard.console.runs.models import Run, State


def may_be_held(run: Run) -> bool:
    return not (run.started_at or run.is_finished or run.cancel_requests or run.state == State.HELD)


def hold_run(actor: Actor, run_id: int) -> Run:
    with write_transaction():
        run = get_run(actor, run_id, "operate")
        if run.state == State.HELD:
            return run
        if not may_be_held(run):
            raise Conflict(f"A run can be held only before it starts; run {run.pk} is {run.state}.")
        locks.leave(run.pk)
        _change(
            actor, run, "hold", state=State.HELD, due_at=run.wake_at, wake_at=None, gated_by=0, waiting_for=""
        )
    return get_run(actor, run_id)


def release_run(actor: Actor, run_id: int) -> Run:
    with write_transaction():
        run = get_run(actor, run_id, "operate")
        if run.state != State.HELD:
            raise Conflict(f"Run {run.pk} is not held: it is {run.state}.")
        wake_at = run.due_at if run.due_at and run.due_at > timezone.now() else None
        state = State.SCHEDULED if wake_at else State.QUEUED
        _change(actor, run, "release", state=state, wake_at=wake_at, due_at=None)
        announcing.work_ready()
    return get_run(actor, run_id)


def _change(actor: Actor, run: Run, action: str, **columns: object) -> None:
    Run.objects.filter(pk=run.pk).update(**columns)
    audit.record(actor, f"run.{action}", run.path, run.node_id, run=run.pk)
    announcing.run_changed(run.pk)
