"""Adding objects to the tree and removing them."""

from typing import NoReturn

from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.console.tree import access, lineage, paths
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Link, Node, NodeQuerySet, StoredValue
from jobyard.steps.problems import Invalid


def add_node(actor: Actor, kind: str, path: str) -> Node:
    """Adds an object that has no revision yet, and the folders on the way to it."""
    parent = max(_on_the_way(path), key=lambda node: len(node.key))
    if not access.may(actor, "create", parent):
        refuse_unseen(actor, path)
    if parent.kind != "folder":
        raise Invalid.at("path", f"{parent.path} is not a folder.")
    *folders, name = paths.names_in(path)[len(paths.names_in(parent.path)) :]
    for folder in folders:
        parent = _add_child(parent, "folder", folder)
        audit.record(actor, "object.create", parent.path, parent.pk)
    return _add_child(parent, kind, name)


def refuse_unseen(actor: Actor, path: str) -> NoReturn:
    """Refuses to save at a path in words that depend only on what the actor can see on the way to it."""
    if visible := list(_on_the_way(path).permitted(actor)):
        access.require(actor, "create", max(visible, key=lambda node: len(node.key)))
    raise access.not_found(path)


def _on_the_way(path: str) -> NodeQuerySet:
    return Node.objects.alive().filter(key__in=[paths.key_of(step) for step in paths.from_root(path)])


def _add_child(parent: Node, kind: str, name: str) -> Node:
    path = paths.join(parent.path, name)
    node = Node.objects.create(kind=kind, parent=parent, name=name, path=path, key=paths.key_of(path))
    lineage.add(node)
    return node


def check_not_built_in(node: Node) -> None:
    if node.path in paths.from_root(access.DEFAULT_QUEUE):
        raise Conflict(f"{node.path} is built in, and stays as it is.")


def require_throughout(actor: Actor, right: str, node: Node) -> None:
    """A folder may hold one that cuts inheritance, so a right on it says nothing of its contents."""
    access.require(actor, right, node)
    subtree = Node.objects.alive().at_or_below(node)
    if subtree.permitted(actor, right).count() != subtree.count():
        raise Forbidden(f"You need the right '{right}' on everything in {node.path}.")


def delete_object(actor: Actor, node: Node) -> None:
    """Removes an object with all below it. Revisions, runs and the audit trail stay."""
    with write_transaction():
        node = access.get_object(actor, node.pk)
        require_throughout(actor, "delete", node)
        check_not_built_in(node)
        subtree = Node.objects.alive().at_or_below(node)
        users = Node.objects.filter(pk__in=Link.objects.filter(target__in=subtree).values("source")).exclude(
            pk__in=subtree
        )
        if count := users.count():
            named = list(users.permitted(actor).order_by("key").values_list("path", flat=True)[:20])
            others = [f"{count - len(named)} other object(s)"] if count > len(named) else []
            raise Conflict(f"{node.path} is still used by {', '.join([*named, *others])}.")
        for doomed in subtree:
            kind = KINDS[doomed.kind]
            if kind.admins_only:
                actor.require_admin(f"delete a {kind.title.lower()}")
            kind.check_removal(doomed)
            kind.removed(doomed)
            audit.record(actor, "object.delete", doomed.path, doomed.pk)
        Link.objects.filter(source__in=subtree).delete()
        StoredValue.objects.filter(node__in=subtree).delete()
        subtree.update(deleted_at=timezone.now())
