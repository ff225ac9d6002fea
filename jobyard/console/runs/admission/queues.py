"""Limits on queues, and pausing, draining and resuming them."""

from collections import Counter
from functools import cached_property

from django.db.models import Q, QuerySet

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import execute, write_transaction
from jobyard.console.jobs.definition import job_at, queue_of
from jobyard.console.refusals import Conflict
from jobyard.console.runs import announcing
from jobyard.console.runs.models import QueueGate, Run
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid

Mode = QueueGate.Mode
ACTIONS = {"pause": Mode.PAUSED, "drain": Mode.DRAINING, "resume": Mode.OPEN}

_GATES = "SELECT g.*, n.path FROM runs_queuegate g JOIN tree_node n ON n.id = g.queue_id"
_RUNNING = """
    SELECT r.revision_id FROM runs_run r JOIN tree_node n ON n.id = r.node_id
    WHERE r.state = 'running' AND n.kind = 'job'
"""


class Gates:
    """The queues that restrict their runs, as they are at one moment."""

    def __init__(self) -> None:
        self.all = list(QueueGate.objects.raw(_GATES))
        self._by_reference = {f"#{gate.pk}": gate for gate in self.all}
        for gate in self.all:
            if vars(gate)["path"] == access.DEFAULT_QUEUE:
                self._by_reference[""] = gate  # for a job that names none

    def of(self, run: Run) -> QueueGate | None:
        """A set only starts other runs, so it is in no queue."""
        if self.all and execute("SELECT 1 FROM tree_node WHERE id = %s AND kind = 'job'", run.node_id):
            return self._of_revision(run.revision_id)
        return None

    def obstacle(self, gate: QueueGate) -> str | None:
        """Completes "the queue is ..."."""
        if not gate.enabled:
            return "disabled"
        if gate.mode == Mode.PAUSED:
            return "paused"
        return "full" if gate.limit is not None and self._running[gate] >= gate.limit else None

    def _of_revision(self, revision_id: int) -> QueueGate | None:
        return self._by_reference.get(job_at(revision_id).stored.get("queue", ""))

    @cached_property
    def _running(self) -> Counter[QueueGate | None]:
        return Counter(self._of_revision(revision_id) for (revision_id,) in execute(_RUNNING))


def gate_of(queue: Node) -> QueueGate:
    return QueueGate.objects.filter(queue=queue).first() or QueueGate(queue=queue)


def change_gate(queue: Node, **changes: object) -> None:
    """Only a queue that restricts something has a row, which is how a claim knows that it need not look."""
    gate = gate_of(queue)
    vars(gate).update(changes)
    if gate.enabled and gate.limit is None and gate.mode == Mode.OPEN:
        QueueGate.objects.filter(queue=queue).delete()
    else:
        gate.save()
    Run.objects.filter(state="queued", gated_by=queue.pk).update(gated_by=0, waiting_for="")
    announcing.work_ready()


def get_queue(actor: Actor, reference: str | int, right: str = "view") -> Node:
    queue = access.get_object(actor, reference, right)
    if queue.kind != "queue":
        raise Invalid.at((), f"{queue.path} is not a queue.")
    return queue


def operate_queue(actor: Actor, reference: str | int, action: str) -> Node:
    """`action` is a key of ACTIONS."""
    with write_transaction():
        queue = get_queue(actor, reference, "operate")
        if gate_of(queue).mode != ACTIONS[action]:
            change_gate(queue, mode=ACTIONS[action])
            audit.record(actor, f"queue.{action}", queue.path, queue.pk)
    return queue


def in_queue(runs: QuerySet[Run], queue: Node) -> QuerySet[Run]:
    own = Q(revision__definition__queue=f"#{queue.pk}")
    if queue.path == access.DEFAULT_QUEUE:
        own |= ~Q(revision__definition__has_key="queue")
    return runs.filter(own, node__kind="job")


def _gate_before(node: Node) -> QueueGate:
    if node.kind == "job" and execute("SELECT 1 FROM runs_queuegate LIMIT 1"):
        return gate_of(queue_of(node.definition))
    return QueueGate()


def check_takes_runs(node: Node) -> None:
    if _gate_before(node).mode == Mode.DRAINING:
        raise Conflict(f"The queue of {node.path} is being drained, and takes no new runs.")


def may_start_automatically(node: Node) -> bool:
    """Whether a job or set is enabled, and its queue is enabled and takes new runs."""
    gate = _gate_before(node)
    return bool(node.definition.get("enabled", True)) and gate.enabled and gate.mode != Mode.DRAINING
