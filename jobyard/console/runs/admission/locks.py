"""Who holds each lock, and the line that waits for it. All of this runs inside a write transaction.

A blocked run points at the nearest run ahead of it, not at the holder, and is looked at again only when that
one leaves. So the end of a run costs the same however long the line is.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from jobyard.console.database import execute
from jobyard.console.runs import announcing
from jobyard.console.runs.admission.values import lock_value
from jobyard.console.runs.models import Lock, RuleMember, Run, State
from jobyard.console.tree.models import Node


class Blocker(NamedTuple):
    run_id: int
    rule_id: int  # an incompatibility, or a trigger


_AHEAD = """
    SELECT ticket, run_id FROM runs_lock
    WHERE rule_id = %s AND member_id = %s AND line = %s AND ticket < %s {} ORDER BY ticket DESC LIMIT 1
"""
_UNBLOCK = """
    UPDATE runs_run SET state = 'queued', blocker_id = NULL, blocking_rule_id = NULL, waiting_for = ''
    WHERE blocker_id IS NOT NULL AND {}
"""
_LEAVES_A_GAP = """
    SELECT EXISTS (SELECT 1 FROM runs_lock WHERE run_id = %s)
        OR EXISTS (SELECT 1 FROM runs_run WHERE blocker_id = %s)
        OR EXISTS (SELECT 1 FROM runs_run WHERE id = %s AND blocker_id IS NOT NULL),
           EXISTS (SELECT 1 FROM runs_queuegate)
"""


def wanted_by(run: Run) -> list[Lock]:
    """Its locks in the order of their rules. The first call puts it at the end of each one's line."""
    if locks := list(
        Lock.objects.raw("SELECT * FROM runs_lock WHERE run_id = %s ORDER BY rule_id", [run.pk])
    ):
        return locks
    query = "SELECT * FROM runs_rulemember WHERE node_id = %s ORDER BY rule_id"
    if not (members := list(RuleMember.objects.raw(query, [run.node_id]))):
        return []
    [(ticket,)] = execute("SELECT coalesce(max(ticket), 0) + 1 FROM runs_lock")
    return Lock.objects.bulk_create(_lock(run, member, ticket, Lock.COMMON_LINE) for member in members)


def _lock(run: Run, member: RuleMember, ticket: int, line: int) -> Lock:
    return Lock(
        run_id=run.pk,
        rule_id=member.rule_id,
        member_id=member.node_id,
        self_incompatible=member.self_incompatible,
        value=lock_value(run.parameters, member.parameter),
        ticket=ticket,
        line=line,
    )


def take(run: Run) -> None:
    execute("UPDATE runs_lock SET line = %s WHERE run_id = %s", Lock.HELD, run.pk)


def ancestors_of(run: Run) -> list[int]:
    ancestors, parent = [], run.parent_id
    while parent is not None:
        ancestors.append(parent)
        [(parent,)] = execute("SELECT parent_id FROM runs_run WHERE id = %s", parent)
    return ancestors


def holders_against(lock: Lock) -> QuerySet[Lock]:
    held = Lock.objects.filter(rule=lock.rule_id, line=Lock.HELD)
    if lock.value != Lock.WHOLE:
        held = held.filter(value__in=[lock.value, Lock.WHOLE])
    return held if lock.self_incompatible else held.exclude(member=lock.member_id)


def find_blocker(run: Run, locks: list[Lock]) -> Blocker | None:
    ancestors = ancestors_of(run) if locks else []
    for lock in locks:
        ahead = _waiter_ahead(lock)
        if ahead and ancestors and lock.line == Lock.COMMON_LINE and _is_blocked_by(ahead, ancestors):
            step_aside(run.pk, lock.rule_id, ancestors[0])
            lock.line = ancestors[0]
            ahead = _waiter_ahead(lock)
        if found := ahead or holder(lock, ancestors):
            return Blocker(found, lock.rule_id)
    return None


def step_aside(run_id: int, rule_id: int | None, parent_id: int) -> bool:
    """Moves a child from a lock's common line to that of its siblings. False if it was there already."""
    return bool(Lock.objects.filter(run=run_id, rule=rule_id, line=Lock.COMMON_LINE).update(line=parent_id))


def _waiter_ahead(lock: Lock) -> int | None:
    nearest = max(_last_of_each_rival(lock, lock.line, lock.ticket), default=None)
    return nearest and nearest[1]


def _last_of_each_rival(lock: Lock, line: int, before: int) -> Iterator[tuple[int, int]]:
    """An index look-up each, so that no number of runs which do not conflict has to be passed over."""
    for (member,) in execute("SELECT node_id FROM runs_rulemember WHERE rule_id = %s", lock.rule_id):
        if member == lock.member_id and not lock.self_incompatible:
            continue
        place = lock.rule_id, member, line, before
        if lock.value == Lock.WHOLE:
            yield from execute(_AHEAD.format(""), *place)
        else:
            for value in (lock.value, Lock.WHOLE):
                yield from execute(_AHEAD.format("AND value = %s"), *place, value)


def holder(lock: Lock, ancestors: list[int]) -> int | None:
    """The last to have come, which is likely to be the last to leave."""
    if ancestors:
        others = holders_against(lock).exclude(run__in=ancestors)
        return others.order_by("-ticket").values_list("run", flat=True).first()
    last = max(_last_of_each_rival(lock, Lock.HELD, 2**62), default=None)
    return last and last[1]


def _is_blocked_by(waiter: int, holders: list[int]) -> bool:
    return any(
        holders_against(lock).filter(run__in=holders).exists() for lock in Lock.objects.filter(run=waiter)
    )


def leave(run_id: int) -> None:
    """Gives up the run's locks and places, and lets whoever waited behind it try again."""
    [(in_the_way, gates)] = execute(_LEAVES_A_GAP, run_id, run_id, run_id)
    if in_the_way:
        execute("DELETE FROM runs_lock WHERE run_id = %s", run_id)
        execute("UPDATE runs_run SET blocker_id = NULL, blocking_rule_id = NULL WHERE id = %s", run_id)
        look_again("blocker_id = %s", run_id)
    if gates:
        announcing.work_ready()  # it may have made room in a queue


def leave_lines(run_id: int) -> None:
    """For a run that has not started, and now waits for something else."""
    if execute("DELETE FROM runs_lock WHERE run_id = %s RETURNING id", run_id):
        look_again("blocker_id = %s", run_id)


def look_again(condition: str, number: int) -> None:
    """Has these blocked runs decided on afresh. They keep their places."""
    execute(_UNBLOCK.format(condition), number)
    announcing.work_ready()


def set_members(rule: Node, members: list[RuleMember]) -> None:
    """Applies a rule that is new, changed or gone to the runs that hold or wait already."""
    by_node = {member.node_id: member for member in members}
    old = Lock.objects.filter(rule=rule)
    look_again("id IN (SELECT run_id FROM runs_lock WHERE rule_id = %s)", rule.pk)
    waiting = Lock.objects.filter(member__in=by_node).exclude(line=Lock.HELD)
    tickets = dict(waiting.values_list("run", "ticket"))
    unfinished = Run.objects.filter(
        node__in=by_node, state__in=[State.QUEUED, State.BLOCKED, State.RUNNING, State.WAITING]
    ).only("node", "parameters", "started_at")
    locks = [
        _lock(
            run,
            by_node[run.node_id],
            tickets.get(run.pk, 0),
            Lock.HELD if run.started_at else Lock.COMMON_LINE,
        )
        for run in unfinished.iterator()
        if run.started_at or run.pk in tickets
    ]
    old.delete()
    Lock.objects.bulk_create(locks)
    RuleMember.objects.filter(rule=rule).delete()
    RuleMember.objects.bulk_create(members)
