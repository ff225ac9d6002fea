"""Finds runs that wait for one another in a circle: for locks, and as parents for their children."""

from collections.abc import Callable, Iterator

from jobyard.console.database import execute
from jobyard.console.runs.admission import locks
from jobyard.console.runs.cancelling import cancel_children, end_unheld_run
from jobyard.console.runs.models import Lock, Run, State

_WAITS_FOR = """
    SELECT blocker_id FROM runs_run WHERE id = %s AND blocker_id IS NOT NULL
    UNION ALL SELECT id FROM runs_run WHERE parent_id = %s AND awaited
"""
_AWAITED_BY = """
    SELECT id FROM runs_run WHERE blocker_id = %s
    UNION ALL SELECT parent_id FROM runs_run WHERE id = %s AND awaited
"""
# Only its parent waits for such a run, and that waits for the sibling too, so it adds no way round.
_LAST_BEHIND_A_SIBLING = """
    SELECT 1 FROM runs_run r JOIN runs_run b ON b.id = r.blocker_id
    WHERE r.id = %s AND b.parent_id = r.parent_id AND b.awaited
      AND NOT EXISTS (SELECT 1 FROM runs_run WHERE blocker_id = r.id)
"""
MOST_NAMED = 10


def break_cycles(run_id: int) -> None:
    """For a run that has just been blocked, which may close several at once."""
    if not execute(_LAST_BEHIND_A_SIBLING, run_id):
        while cycle := _cycle_through(run_id):
            _break(cycle)


def _break(cycle: list[int]) -> None:
    blocked = list(Run.objects.filter(pk__in=cycle, state=State.BLOCKED).order_by("-id"))
    for run in blocked:
        # A child that merely stands behind a waiter, which its own ancestor holds up, goes ahead.
        behind_a_waiter = Lock.objects.filter(run=run.blocker_id, line__gte=Lock.COMMON_LINE).exists()
        if (
            run.parent_id
            and behind_a_waiter
            and locks.step_aside(run.pk, run.blocking_rule_id, run.parent_id)
        ):
            locks.look_again("id = %s", run.pk)
            return
    named = ", ".join(map(str, sorted(cycle)[-MOST_NAMED:])) + (" and others" if cycle[MOST_NAMED:] else "")
    error = (
        f"Deadlock: runs {named} wait for one another, for incompatibilities and for their children. "
        "This run is the youngest of them, and was failed so that the others can go on."
    )
    cancel_children(blocked[0].pk, 1)  # a restarted member may be waiting for it to start
    end_unheld_run(blocked[0], State.FAILED, error)


def _cycle_through(start: int) -> list[int]:
    """Searches both ways in step and stops with the shorter, as either may run along a very long line."""

    def along(query: str) -> Iterator[list[int]]:
        return _search(start, lambda run_id: [other for (other,) in execute(query, run_id, run_id)])

    for backward, forward in zip(along(_AWAITED_BY), along(_WAITS_FOR), strict=False):
        if backward or forward:
            return backward or forward
    return []


def _search(start: int, neighbours: Callable[[int], list[int]]) -> Iterator[list[int]]:
    """Yields an empty list for each run that it passes, and then the cycle if there is one."""
    came_from, frontier = {start: start}, [start]
    for run_id in frontier:
        for other in neighbours(run_id):
            if other == start:
                cycle = [run_id]
                while cycle[-1] != start:
                    cycle.append(came_from[cycle[-1]])
                yield cycle
                return
            if other not in came_from:
                came_from[other] = run_id
                frontier.append(other)
        if run_id != frontier[-1]:
            yield []
