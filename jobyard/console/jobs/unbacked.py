"""Definitions whose authors could no longer save them. They go on working until someone disables them."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden, Refusal
from jobyard.console.tree import access, grants, references
from jobyard.console.tree.effective import inspect_user
from jobyard.console.tree.grants import Holder
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Link, Node, NodeQuerySet
from jobyard.console.tree.saving import amend
from jobyard.steps.problems import Invalid

_OFF = {"enabled": False, "paused": True}


@dataclass(frozen=True)
class Unbacked:
    node: Node
    author: str
    lacks: str
    can_be_disabled: bool  # by the viewer

    @property
    def enabled(self) -> bool:
        return _is_on(self.node)


def unbacked_near(actor: Actor, node: Node, holder: Holder | None = None) -> tuple[list[Unbacked], int]:
    """Those that a right on this object bears on, by this user or group; and how many more are hidden."""
    grants.require_overseer(actor, node)
    subtree = Node.objects.alive().at_or_below(node)
    # A job that sets a variable answers for all that the variable's readers use, wherever that is.
    linked = Link.objects.filter(Q(target__in=subtree) | Q(right="edit")).values("source")
    candidates = Node.objects.alive()
    if node.kind != "queue":  # `host` needs no link
        candidates = candidates.filter(Q(pk__in=linked) | Q(pk__in=subtree))
    if holder:
        by = "revision__author" if isinstance(holder, User) else "revision__author__groups"
        candidates = candidates.filter(**{by: holder})
    found = _find(actor, candidates)
    visible = [item for item in found if access.may(actor, "view", item.node)]
    return visible, len(found) - len(visible)


def unbacked_by(actor: Actor, user_id: int) -> list[Unbacked]:
    user, scope = inspect_user(actor, user_id)
    return _find(actor, scope.filter(revision__author=user))


def _find(actor: Actor, candidates: NodeQuerySet) -> list[Unbacked]:
    ordinary = Q(revision__author__is_superuser=False) | Q(revision__author__is_active=False)
    deleted = Q(revision__isnull=False, revision__author=None) & ~Q(revision__author_name=Actor.server().name)
    candidates = candidates.filter(ordinary | deleted).select_related("revision__author")
    found = []
    for node in candidates.order_by("key").iterator():
        assert node.revision
        author = node.revision.author or User(username="(a deleted user)", is_active=False)
        if lacks := _what_author_lacks(actor, Actor(author), node):
            can = bool(_switch(node)) and _is_on(node) and _may_disable(actor, node)
            found.append(Unbacked(node, author.username, lacks, can))
    return found


def _what_author_lacks(viewer: Actor, author: Actor, node: Node) -> str | None:
    """In our own words: a refusal's would name objects that the author can see and the viewer cannot."""
    for target, right in references.lacking(author, node):
        name = target.path if access.may(viewer, "view", target) else "an object that you cannot see"
        return f"'{right}' on {name}"
    try:
        KINDS[node.kind].check(author, node)
    except Refusal:
        return "'host' on the queue, or a right to the secrets or variables that it uses"
    except Invalid:
        pass  # broken for everyone, which is no matter of rights
    return None


def _switch(node: Node) -> dict[str, bool]:
    """What turns it off, if anything does."""
    return {key: off for key, off in _OFF.items() if key in KINDS[node.kind].model.model_fields}


def _is_on(node: Node) -> bool:
    return not any(node.definition.get(key) is off for key, off in _OFF.items())


def _may_disable(actor: Actor, node: Node) -> bool:
    return access.may(actor, "grant", node) or access.may(actor, "edit", node)


def disable_jobs(actor: Actor, node_ids: Iterable[int]) -> None:
    """Takes no authority to save them and lends none: whoever vouched for a job still does."""
    with write_transaction():
        for number in node_ids:
            node = access.get_object(actor, number)
            if not _may_disable(actor, node):
                raise Forbidden(f"You need the right 'grant' or 'edit' on {node.path}.")
            if not _switch(node):
                raise Invalid.at((), f"{node.path} is not a job, so it cannot be disabled.")
            if _is_on(node):
                amend(actor, node, node.definition | _switch(node), "object.disable")
