"""Telling a run that what it waits for has happened."""

from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run, State


def wake(run_id: int) -> None:
    """Inside the transaction that records the event. A run that is about to park comes straight back."""
    run = Run.objects.filter(pk=run_id)
    if run.filter(state=State.WAITING).update(state=State.QUEUED, wake_at=None, waiting_for=""):
        announcing.work_ready()
        announcing.run_changed(run_id)
    else:
        run.filter(state=State.RUNNING).update(woken=True)
