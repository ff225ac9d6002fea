"""Whether a run may start now. Decided inside the transaction that claims it."""

from django.utils import timezone

from jobyard.console.database import execute
from jobyard.console.runs import announcing
from jobyard.console.runs.admission import locks
from jobyard.console.runs.admission.cycles import break_cycles
from jobyard.console.runs.admission.expiring import expire
from jobyard.console.runs.admission.locks import Blocker
from jobyard.console.runs.admission.queues import Gates
from jobyard.console.runs.models import Run
from jobyard.console.runs.waking import wake

_FIRST_IN_LINE = """
    SELECT * FROM runs_run WHERE state = 'queued' AND gated_by = %s ORDER BY priority DESC, id LIMIT 1
"""
_EARLIER_OF_TRIGGER = """
    SELECT id FROM runs_run
    WHERE trigger_id = %s AND finished_at IS NULL AND id < %s AND state != 'held' ORDER BY id DESC LIMIT 1
"""
_RESTARTED_OF_TRIGGER = """
    SELECT id FROM runs_run WHERE trigger_id = %s AND finished_at IS NULL AND first_run_id < %s
    AND state != 'held' ORDER BY first_run_id DESC LIMIT 1
"""
_STARTED_OF_TRIGGER = """
    SELECT id FROM runs_run WHERE trigger_id = %s AND finished_at IS NULL AND started_at IS NOT NULL
    ORDER BY started_at DESC LIMIT 1
"""
_BLOCK = """
    UPDATE runs_run SET state = 'blocked', gated_by = 0, blocker_id = %s, blocking_rule_id = %s,
        waiting_for = %s
    WHERE id = %s
"""
_WAIT_FOR_SET = """
    UPDATE runs_run SET state = 'waiting', gated_by = 0, waiting_for = 'its set to start'
    WHERE id = %s AND awaited
      AND EXISTS (SELECT 1 FROM runs_run p WHERE p.id = runs_run.parent_id AND p.started_at IS NULL)
    RETURNING id
"""
_WAITING_MEMBERS = "SELECT id FROM runs_run WHERE parent_id = %s AND awaited AND state = 'waiting'"


def next_in_line(gates: Gates) -> Run | None:
    """Those that a queue has turned back have a line of their own, passed over while it is shut."""
    lines = [0, *(gate.pk for gate in gates.all if not gates.obstacle(gate))]
    firsts = [run for line in lines for run in Run.objects.raw(_FIRST_IN_LINE, [line])]
    return min(firsts, key=lambda run: (-run.priority, run.pk), default=None)


def admit(run: Run, gates: Gates) -> bool:
    """If so, the run has its locks. If not, it has left the line that it was first in."""
    if not run.started_at and run.expires_at and run.expires_at <= timezone.now():
        expire(run)
        return False
    # The restart of a member restarts its set, under whose locks and in whose turn it has to run.
    if run.restart_of_id and run.member is not None and execute(_WAIT_FOR_SET, run.pk):
        announcing.run_changed(run.pk)
        return False
    if (gate := gates.of(run)) and (obstacle := gates.obstacle(gate)):
        reason = f"its queue, which is {obstacle}"
        execute("UPDATE runs_run SET gated_by = %s, waiting_for = %s WHERE id = %s", gate.pk, reason, run.pk)
        announcing.run_changed(run.pk)
        if obstacle != "full" and not run.started_at:
            locks.leave_lines(run.pk)  # or a paused queue would hold up the others through a lock
        return False
    if run.started_at:
        return True  # it has kept its locks
    if blocker := _earlier_of_trigger(run):
        locks.leave_lines(run.pk)
        _block(run, blocker, "an earlier run of its trigger to end")
        return False
    wanted = locks.wanted_by(run)
    if blocker := locks.find_blocker(run, wanted):
        _block(run, blocker, "an incompatible run to end")
        return False
    if wanted:
        locks.take(run)
    for (member,) in execute(_WAITING_MEMBERS, run.pk) if run.restart_of_id else ():
        wake(member)
    return True


def _earlier_of_trigger(run: Run) -> Blocker | None:
    if not (run.one_at_a_time and run.trigger_id):
        return None
    # A restart has the turn of the run that it carries on. A later run may have started while this was held.
    earlier = () if run.restart_of_id else (_EARLIER_OF_TRIGGER, _RESTARTED_OF_TRIGGER)
    found = [row for query in earlier for row in execute(query, run.trigger_id, run.pk)]
    found = found or execute(_STARTED_OF_TRIGGER, run.trigger_id)
    return Blocker(found[0][0], run.trigger_id) if found else None


def _block(run: Run, blocker: Blocker, reason: str) -> None:
    """Whoever sees the run sees `reason`, so it names nothing: see `explaining`."""
    execute(_BLOCK, *blocker, reason, run.pk)
    announcing.run_changed(run.pk)
    break_cycles(run.pk)
