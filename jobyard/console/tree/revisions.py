"""Reading an object's earlier revisions, which outlive it."""

from django.db.models import QuerySet

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import Forbidden, NotFound
from jobyard.console.tree import access
from jobyard.console.tree.models import Node, Revision


def get_history(actor: Actor, node_id: int) -> tuple[Node, QuerySet[Revision]]:
    """The object, living or deleted, and its revisions."""
    node = Node.objects.filter(pk=node_id).permitted(actor).first()
    if node is None:
        raise access.not_found(node_id)
    if not (access.may(actor, "read", node) or access.may(actor, "audit", node)):
        raise Forbidden(f"You need the right 'read' or 'audit' on {node.path}.")
    return node, node.revisions.defer("definition")


def get_revision(actor: Actor, node_id: int, number: int) -> Revision:
    node, revisions = get_history(actor, node_id)
    revision = revisions.defer(None).filter(number=number).first()
    if revision is None:
        raise NotFound(f"{node.path} has no revision {number}.")
    return revision
