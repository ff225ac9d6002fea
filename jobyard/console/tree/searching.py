"""Listing and searching objects, under rights."""

from django.db.models import Q, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import access, granted, paths
from jobyard.console.tree.models import Node, NodeQuerySet, permission_filter


def visible_objects(actor: Actor, *, wide: bool = False) -> NodeQuerySet:
    return Node.objects.alive().permitted(actor, wide=wide).order_by("key")


def holds_anywhere(actor: Actor, right: str, kind: str | None = None) -> bool:
    nodes = Node.objects.alive().permitted(actor, right, wide=True)
    return (nodes.filter(kind=kind) if kind else nodes).exists()


def matching(nodes: NodeQuerySet, words: str) -> NodeQuerySet:
    """Those whose path holds every word."""
    for word in paths.key_of(words).split()[:10]:
        nodes = nodes.filter(GreaterThan(StrIndex("key", Value(word)), 0))
    return nodes


def top_objects(actor: Actor) -> NodeQuerySet:
    """Where the actor's view of the tree begins: in the root, and inside folders that they cannot see."""
    in_root = Q(parent=access.named("/").values_list("pk", flat=True).get())
    if actor.user.is_superuser:
        return visible_objects(actor).filter(in_root)
    granted_here = Q(pk__in=granted.granted_directly(actor.user.pk, "view"), parent__isnull=False)
    return visible_objects(actor).filter(
        in_root | (granted_here & ~permission_filter(actor, "view", "parent"))
    )
