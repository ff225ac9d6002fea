"""Fetching objects and checking rights in one move. What is hidden looks just like what is missing."""

from django.db.models import BooleanField, ExpressionWrapper

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import Forbidden, NotFound
from jobyard.console.tree import paths
from jobyard.console.tree.models import RIGHTS, Node, NodeQuerySet, permission_filter

DEFAULT_QUEUE = "/Queues/Default"


def named(reference: str | int, folder: str = "/") -> NodeQuerySet:
    """The living object with this id, "#id" or path, whoever asks."""
    nodes = Node.objects.alive()
    number = reference if isinstance(reference, int) else id_in(reference)
    if number is not None:
        return nodes.filter(pk=number)
    return nodes.filter(key=paths.key_of(paths.normalise(str(reference), folder)))


def id_in(reference: str) -> int | None:
    digits = reference[1:]
    return int(digits) if reference[:1] == "#" and digits.isdecimal() and len(digits) < 19 else None


def get_object(actor: Actor, reference: str | int, right: str = "view") -> Node:
    candidates = named(reference)
    try:
        return candidates.permitted(actor, right).get()
    except Node.DoesNotExist:
        visible = candidates.permitted(actor).first()
    raise _lacks(right, visible) if visible else not_found(reference)


def may(actor: Actor, right: str, node: Node) -> bool:
    return actor.is_admin or Node.objects.filter(pk=node.pk).permitted(actor, right).exists()


def require(actor: Actor, right: str, node: Node, called: str | int | None = None) -> None:
    """`called` is how the actor named the object, which is all that they learn if it is hidden."""
    if not may(actor, right, node):
        raise _lacks(right, node) if may(actor, "view", node) else not_found(called or node.pk)


def rights_on(actor: Actor, node: Node) -> set[str]:
    if actor.is_admin:
        return set(RIGHTS)
    tests = [ExpressionWrapper(permission_filter(actor, right), BooleanField()) for right in RIGHTS]
    held = Node.objects.filter(pk=node.pk).values_list(*tests).get()
    return {right for right, allowed in zip(RIGHTS, held, strict=True) if allowed}


def not_found(reference: str | int) -> NotFound:
    return NotFound(f"There is no object {reference}, or you may not see it.")


def _lacks(right: str, node: Node) -> Forbidden:
    return Forbidden(f"You need the right '{right}' on {node.path}.")
