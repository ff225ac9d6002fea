"""What a folder holds, for its page and for the tree in the side bar."""

from dataclasses import dataclass

from django.db.models import Q

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import paths
from jobyard.console.tree.models import Node, NodeQuerySet
from jobyard.console.tree.searching import top_objects, visible_objects

MOST_BRANCHES = 50


@dataclass(frozen=True)
class Branch:
    node: Node
    current: bool
    below: "Level | None"  # None until it is opened


@dataclass(frozen=True)
class Level:
    folder: Node | None
    branches: list[Branch]
    capped: bool


def contents(actor: Actor, folder: Node | None, first: int | None = None) -> NodeQuerySet:
    """Folders first. Without a folder, the objects where the actor's view of the tree begins."""
    nodes = visible_objects(actor).filter(parent=folder) if folder else top_objects(actor, first)
    return nodes.alias(is_folder=Q(kind="folder")).order_by("-is_folder", "key")


def branches(actor: Actor, folder: Node | None, current: Node | None = None) -> Level:
    """Open along the path to `current`, which is there however much its folders hold."""
    on_the_way = paths.from_root(current.key) if current else []
    nodes = list(contents(actor, folder, MOST_BRANCHES + 1)[: MOST_BRANCHES + 1])
    capped = len(nodes) > MOST_BRANCHES
    if capped:
        del nodes[MOST_BRANCHES:]
        nodes += [node for node in contents(actor, folder).filter(key__in=on_the_way) if node not in nodes]

    def below(node: Node) -> Level | None:
        return branches(actor, node, current) if node.kind == "folder" and node.key in on_the_way else None

    return Level(folder, [Branch(node, node == current, below(node)) for node in nodes], capped)
