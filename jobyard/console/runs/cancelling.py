"""Cancelling a run, and ending one that no worker holds."""

import time

from django.db.models import F
from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.definition import job_at
from jobyard.console.refusals import Conflict
from jobyard.console.runs import announcing
from jobyard.console.runs.access import get_run
from jobyard.console.runs.ending import run_ended
from jobyard.console.runs.family import awaits_children
from jobyard.console.runs.journal import latest_attempts
from jobyard.console.runs.models import Run, State, StepAttempt
from jobyard.steps.interpreter.signals import CANCELLED
from jobyard.steps.program import flatten


def cancel_run(actor: Actor, run_id: int) -> Run:
    """Steps under `always` still run; cancelling again stops those too."""
    with write_transaction():
        run = get_run(actor, run_id, "operate")
        if run.state == State.CANCELLED:
            return run
        if run.is_finished:
            raise Conflict(f"Run {run.pk} has ended already: it is {run.state}.")
        _cancel(run, min(run.cancel_requests + 1, 2))
        audit.record(actor, "run.cancel", run.path, run.node_id, run=run.pk)
    return get_run(actor, run_id)


def cancel_children(run_id: int, requests: int) -> bool:
    """Passes a cancel on to all that a run waits for. Gives whether any has yet to end."""
    for child in list(Run.objects.filter(parent=run_id, awaited=True, cancel_requests__lt=requests)):
        _cancel(child, requests)
    return awaits_children(run_id)


def _cancel(run: Run, requests: int) -> None:
    this = Run.objects.filter(pk=run.pk)
    this.update(cancel_requests=requests)
    open_keys = {step.key for step in _open_steps(run)}
    clean_up = _clean_up_around(run, open_keys) if requests == 1 else set()
    spared = not clean_up.isdisjoint(open_keys)  # so the children that it waits for are part of its clean-up
    is_waiting = awaits_children(run.pk) if spared else cancel_children(run.pk, requests)
    if run.state == State.RUNNING:
        announcing.cancel_requested()
    elif is_waiting:
        pass  # the last of them to end wakes it
    elif clean_up:
        this.update(state=State.QUEUED, wake_at=None, waiting_for="")
        announcing.work_ready()
    else:
        stopped = run.attempts.filter(state=State.CANCELLED, reused=False).order_by("number").first()
        end_unheld_run(run, State.CANCELLED, CANCELLED)
        if stopped:  # a member, whose row its own end has closed
            this.filter(failed_step="").update(failed_step=stopped.name)
    announcing.run_changed(run.pk)


def end_unheld_run(run: Run, state: str, error: str) -> None:
    """The caller holds the write transaction, and knows that nothing of the run is executing."""
    open_steps = _open_steps(run)
    StepAttempt.objects.filter(run=run, number__in=[step.number for step in open_steps]).update(
        state=state, error=error, finished_at=time.time(), log_end=run.log_size
    )
    Run.objects.filter(pk=run.pk).update(
        state=state,
        error=error,
        failed_step=open_steps[-1].name if open_steps else "",
        finished_at=timezone.now(),
        wake_at=None,
        waiting_for="",
        epoch=F("epoch") + 1,
    )
    run.state = state
    run_ended(run)
    announcing.run_changed(run.pk)


def _open_steps(run: Run) -> list[StepAttempt]:
    return list(latest_attempts(run.pk).filter(finished_at=None))


def _clean_up_around(run: Run, open_keys: set[str]) -> set[str]:
    """The keys of the steps under the `always` of any step that is under way."""
    steps = flatten(job_at(run.revision_id).program.steps) if open_keys else ()
    due = (step.branches.get("always", []) for step in steps if step.key in open_keys)
    return {step.key for always in due for step in flatten(always)}
