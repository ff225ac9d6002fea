"""Carries a saved incompatibility or queue over to the runs that it governs."""

from jobyard.console.jobs.kinds import incompatibility, queue
from jobyard.console.runs.admission import locks, queues
from jobyard.console.runs.models import RuleMember
from jobyard.console.tree.models import Node


class Incompatibility(incompatibility.Incompatibility):
    def saved(self, node: Node) -> None:
        members = [
            RuleMember(
                rule=node,
                node=target,
                parameter=member.property,
                self_incompatible=member.self_incompatible,
            )
            for member, target in incompatibility.members_of(node)
        ]
        locks.set_members(node, members)

    def removed(self, node: Node) -> None:
        locks.set_members(node, [])


class Queue(queue.Queue):
    def saved(self, node: Node) -> None:
        definition = queue.QueueDefinition(**node.definition)
        queues.change_gate(node, limit=definition.limit, enabled=definition.enabled)

    def removed(self, node: Node) -> None:
        queues.change_gate(node, limit=None, enabled=True, mode=queues.Mode.OPEN)
