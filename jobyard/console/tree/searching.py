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


def top_objects(actor: Actor, first: int | None = None) -> NodeQuerySet:
    """Where the actor's view of the tree begins: in the root, and inside folders that they cannot see.

    `first` saves work: it may leave out all but that many, counting folders first and then by path.
    """
    root = access.named("/").values_list("pk", flat=True).get()
    visible = visible_objects(actor)
    if actor.user.is_superuser:
        return visible.filter(parent=root)
    if first:
        visible = visible.filter(pk__in=granted.first_tops(actor.user.pk, root, first))
    return visible.filter(Q(parent=root) | ~permission_filter(actor, "view", "parent"), parent__isnull=False)
