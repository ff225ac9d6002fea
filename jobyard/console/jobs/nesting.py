"""Which jobs and sets start one another."""

from jobyard.console.tree import access
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid, Location


def check_not_within_itself(node: Node) -> None:
    seen: set[int] = set()
    for number, location in _started_by(node).items():
        pending = {number} - seen
        while pending:
            if node.pk in pending:
                raise Invalid.at(location, f"Through this, {node.path} would contain itself.")
            seen |= pending
            starters = Node.objects.filter(pk__in=pending, links__right="run").select_related("revision")
            pending = {target for inner in set(starters) for target in _started_by(inner)} - seen


def _started_by(node: Node) -> dict[int, Location]:
    """Associations only allow a start, so they do not count."""
    return {
        number: slot.location
        for slot in KINDS[node.kind].slots(node.definition)
        if slot.right == "run" and (number := access.id_in(slot.get(node.definition)))
    }
