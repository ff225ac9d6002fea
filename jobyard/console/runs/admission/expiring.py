"""Ending runs that have not started in time."""

from django.utils import timezone

from jobyard.console.database import execute, write_transaction
from jobyard.console.runs.cancelling import end_unheld_run
from jobyard.console.runs.models import Run, State

BATCH = 50  # to a transaction, so that other writers get their turn
_OVERDUE = """
    SELECT id FROM runs_run WHERE expires_at <= %s AND started_at IS NULL AND finished_at IS NULL
    ORDER BY expires_at LIMIT %s
"""


def expire(run: Run) -> None:
    end_unheld_run(run, State.EXPIRED, "It did not start in time.")


def expire_overdue() -> bool:
    """Ends one batch. Gives whether there may be more."""
    if not execute(_OVERDUE, timezone.now(), 1):
        return False
    with write_transaction():
        overdue = execute(_OVERDUE, timezone.now(), BATCH)
        for (run_id,) in overdue:
            # The end of one may have ended another of its family.
            for run in Run.objects.filter(pk=run_id, finished_at=None):
                expire(run)
    return len(overdue) == BATCH
