"""Where an object is used."""

from django.db.models import Q

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import access
from jobyard.console.tree.models import Link, Node, NodeQuerySet


def find_users(actor: Actor, node: Node) -> tuple[NodeQuerySet, int]:
    """The objects that refer to this one or, from outside, to its contents; and how many more are hidden."""
    access.require(actor, "view", node)
    subtree = Node.objects.alive().at_or_below(node)
    from_outside = Q(target__in=subtree.permitted(actor)) & ~Q(source__in=subtree)
    using = Q(pk__in=Link.objects.filter(Q(target=node) | from_outside).values("source"))
    if node.path == access.DEFAULT_QUEUE:  # a job that names no queue has no link to it
        using |= Q(kind="job") & ~Q(revision__definition__has_key="queue")
    users = Node.objects.alive().filter(using)
    visible = users.permitted(actor)
    return visible, users.count() - visible.count()
