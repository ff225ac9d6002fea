"""How a parent learns of its children's ends. It waits for those that are `awaited`."""

import time

from jobyard.console import sealing
from jobyard.console.database import execute
from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run, State
from jobyard.console.runs.waking import wake

GOOD = frozenset({State.SUCCEEDED, State.WARNING})
_RELEASE = "UPDATE runs_run SET awaited = FALSE WHERE id = %s AND awaited RETURNING parent_id, member"
# Plain SQL, as each child's end runs these while it holds the write lock.
_RETRY = "SELECT min(id) FROM runs_run WHERE restart_of_id = %s"
_NOTE = """
    UPDATE runs_stepattempt SET state = %s, error = %s, finished_at = %s, private = %s, masked_result = NULL
    WHERE run_id = %s AND number = %s AND finished_at IS NULL
"""


def child_ended(run: Run) -> None:
    """Wakes the parent only with the last child that it waits for."""
    if run.parent_id is None:
        return
    for parent_id, member in execute(_RELEASE, run.pk):
        [(retry,)] = execute(_RETRY, run.pk)
        if retry:
            Run.objects.filter(pk=retry).update(parent=parent_id, member=member, awaited=True)
        if member is not None:
            _note_in_journal(parent_id, member, retry or run.pk, State.RUNNING if retry else run.state)
        if not awaits_children(parent_id):
            wake(parent_id)


def awaits_children(run_id: int) -> bool:
    return bool(execute("SELECT 1 FROM runs_run WHERE awaited AND parent_id = %s LIMIT 1", run_id))


def last_restart(run: Run) -> Run:
    """The run that carries this one on, or else itself."""
    while run.is_finished and run.state not in GOOD and (later := run.restarts.first()):
        run = later
    return run


def member_error(child_id: int, state: str) -> str:
    """The child's own error is left out, as it takes the right `logs` on the child."""
    return "" if state in (*GOOD, State.RUNNING) else f"Run {child_id} ended as {state}."


def _note_in_journal(parent_id: int, member: int, child_id: int, state: str) -> None:
    finished_at = None if state == State.RUNNING else time.time()
    private = sealing.pack([{"run": child_id, "state": str(state)}, {}, {}], sealed=False)
    execute(_NOTE, str(state), member_error(child_id, state), finished_at, private, parent_id, member)
    announcing.run_changed(parent_id)
