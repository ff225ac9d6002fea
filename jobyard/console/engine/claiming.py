"""Taking the next run that is ready. Plain SQL, as every run and every idle worker passes through here."""

from datetime import UTC, datetime

from django.utils import timezone

from jobyard.console.database import execute, write_transaction
from jobyard.console.runs import announcing
from jobyard.console.runs.admission.deciding import admit, next_in_line
from jobyard.console.runs.admission.queues import Gates
from jobyard.console.runs.models import Run

DECISIONS = 25  # to a transaction, so that other writers get their turn while many runs are turned back

_NEVER = datetime.max.replace(tzinfo=UTC)
_ANY_READY = """
    SELECT EXISTS (SELECT 1 FROM runs_run WHERE state = 'queued'),
           EXISTS (SELECT 1 FROM runs_run WHERE wake_at <= %s)
"""
_WAKE = "UPDATE runs_run SET state = 'queued', wake_at = NULL, waiting_for = '' WHERE wake_at <= %s"
_NEXT_TO_WAKE = "SELECT id, wake_at FROM runs_run WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 1"
_CLAIM = """
    UPDATE runs_run
    SET state = 'running', epoch = epoch + 1, worker = %s, started_at = coalesce(started_at, %s){}
    WHERE state = 'queued' AND {}
    RETURNING *
"""
_CLAIM_ADMITTED = _CLAIM.format(", gated_by = 0, blocker_id = NULL, waiting_for = ''", "id = %s")
# Takes the first in line if there is nothing to decide about it.
_CLAIM_UNRESTRICTED = _CLAIM.format(
    "",
    """
    id = (SELECT id FROM runs_run WHERE state = 'queued' AND gated_by = 0 ORDER BY priority DESC, id LIMIT 1)
    AND NOT one_at_a_time AND expires_at IS NULL AND restart_of_id IS NULL
    AND NOT EXISTS (SELECT 1 FROM runs_queuegate)
    AND NOT EXISTS (SELECT 1 FROM runs_rulemember m WHERE m.node_id = runs_run.node_id)
    """,
)


def claim(worker: str) -> Run | None:
    """By priority, then age, among those that may start. Runs whose time has come join the queue first."""
    while True:
        now = timezone.now()
        [(queued, due)] = execute(_ANY_READY, now)
        if not (queued or due):
            return None
        with write_transaction():
            if due:
                execute(_WAKE, now)
            if run := _take(_CLAIM_UNRESTRICTED, worker):
                return run
            gates = Gates()
            for _ in range(DECISIONS):
                if not (run := next_in_line(gates)):
                    return None
                if admit(run, gates):
                    return _take(_CLAIM_ADMITTED, worker, run.pk)


def _take(statement: str, worker: str, *run_id: int) -> Run | None:
    for run in list(Run.objects.raw(statement, [worker, timezone.now(), *run_id])):
        announcing.run_changed(run.pk)
        return run
    return None


def next_wake() -> datetime:
    for run in Run.objects.raw(_NEXT_TO_WAKE):
        return run.wake_at or _NEVER
    return _NEVER
