"""Taking the next run that is ready. Plain SQL, as every run and every idle worker passes through here."""

from datetime import UTC, datetime

from django.utils import timezone

from jobyard.console.database import execute, write_transaction
from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run

_NEVER = datetime.max.replace(tzinfo=UTC)
_ANY_READY = """
    SELECT EXISTS (SELECT 1 FROM runs_run WHERE state = 'queued'),
           EXISTS (SELECT 1 FROM runs_run WHERE wake_at <= %s)
"""
_WAKE = "UPDATE runs_run SET state = 'queued', wake_at = NULL, waiting_for = '' WHERE wake_at <= %s"
_NEXT_TO_WAKE = "SELECT id, wake_at FROM runs_run WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1"
_CLAIM = """
    UPDATE runs_run
    SET state = 'running', epoch = epoch + 1, worker = %s, started_at = coalesce(started_at, %s)
    WHERE state = 'queued'
      AND id = (SELECT id FROM runs_run WHERE state = 'queued' ORDER BY priority DESC, id LIMIT 1)
    RETURNING *
"""


def claim(worker: str) -> Run | None:
    """By priority, then age. Runs whose time has come join the queue first."""
    now = timezone.now()
    [(queued, due)] = execute(_ANY_READY, now)
    if not (queued or due):
        return None
    with write_transaction():
        if due:
            execute(_WAKE, now)
        for run in list(Run.objects.raw(_CLAIM, [worker, timezone.now()])):
            announcing.run_changed(run.pk)
            return run
    return None


def next_wake() -> datetime:
    for run in Run.objects.raw(_NEXT_TO_WAKE):
        return run.wake_at or _NEVER
    return _NEVER
