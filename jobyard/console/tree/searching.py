"""Listing and searching objects, under rights."""

from django.db.models import Exists, OuterRef

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import paths
from jobyard.console.tree.models import Node, NodeQuerySet


def visible_objects(actor: Actor) -> NodeQuerySet:
    return Node.objects.alive().permitted(actor).order_by("key")


def matching(nodes: NodeQuerySet, words: str) -> NodeQuerySet:
    """Those whose path holds every word."""
    for word in paths.key_of(words).split()[:10]:
        nodes = nodes.filter(key__contains=word)
    return nodes


def top_objects(actor: Actor) -> NodeQuerySet:
    """Where the actor's view of the tree begins: in the root, and inside folders that they cannot see."""
    visible = visible_objects(actor).exclude(parent=None)
    if actor.is_admin:
        return visible.filter(parent__parent=None)
    return visible.exclude(Exists(visible.filter(pk=OuterRef("parent"))))
