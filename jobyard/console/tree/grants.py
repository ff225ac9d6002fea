"""Giving rights and taking them away."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.contrib.auth.models import Group
from django.db.models import Q
from guardian.shortcuts import assign_perm, remove_perm

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.console.tree.access import may, require, rights_on
from jobyard.console.tree.models import RIGHTS, GroupGrant, Lineage, Node, UserGrant
from jobyard.steps.errors import suggestion
from jobyard.steps.problems import Invalid

Holder = User | Group

_VIEWER = frozenset({"view", "read"})
_OPERATOR = _VIEWER | {"logs", "run", "operate"}
_AUTHOR = _OPERATOR | {"edit", "create", "delete", "use"}
ROLES = {"viewer": _VIEWER, "operator": _OPERATOR, "author": _AUTHOR, "owner": frozenset(RIGHTS) - {"host"}}


@dataclass
class Grant:
    """All that one user or group is granted on one object."""

    holder: Holder
    source: Node
    rights: set[str] = field(default_factory=set)

    @property
    def user(self) -> str | None:
        return str(self.holder) if isinstance(self.holder, User) else None

    @property
    def group(self) -> str | None:
        return None if isinstance(self.holder, User) else str(self.holder)

    @property
    def listed(self) -> list[str]:
        return in_order(self.rights)

    @property
    def role(self) -> str | None:
        return next((name for name, rights in ROLES.items() if rights == self.rights | {"view"}), None)


def in_order(rights: Iterable[str]) -> list[str]:
    return sorted(set(rights), key=list(RIGHTS).index)


def check_right_names(rights: Iterable[str]) -> None:
    for right in rights:
        if right not in RIGHTS:
            raise Invalid.at("rights", f"There is no right '{right}'.{suggestion(right, RIGHTS)}")


def rights_of_role(role: str) -> frozenset[str]:
    if role not in ROLES:
        raise Invalid.at("role", f"There is no such role. Use one of: {', '.join(ROLES)}.")
    return ROLES[role]


def find_grants(where: Q, user: User | None = None) -> list[Grant]:
    """Whoever asks; nearest to the root last. With `user`, only those to them and to their groups."""
    to_users = UserGrant.objects.filter(where).select_related("user", "permission", "content_object")
    to_groups = GroupGrant.objects.filter(where).select_related("group", "permission", "content_object")
    if user:
        to_users, to_groups = to_users.filter(user=user), to_groups.filter(group__user=user)
    found: dict[tuple[Holder, int], Grant] = {}
    for holder, row in [*((row.user, row) for row in to_users), *((row.group, row) for row in to_groups)]:
        grant = found.setdefault((holder, row.content_object_id), Grant(holder, row.content_object))
        grant.rights.add(row.permission.codename)
    return sorted(found.values(), key=lambda grant: (-len(grant.source.key), str(grant.holder).casefold()))


def reaching(node_id: int | None) -> Q:
    """Picks the grants that hold for an object: its own, and those that it inherits."""
    return Q(content_object__in=Lineage.objects.filter(node=node_id).values("source"))


def may_oversee(actor: Actor, node: Node) -> bool:
    return may(actor, "grant", node) or may(actor, "audit", node)


def require_overseer(actor: Actor, node: Node) -> None:
    if not may_oversee(actor, node):
        require(actor, "view", node)
        raise Forbidden(f"You need the right 'grant' or 'audit' on {node.path}.")


def list_grants(actor: Actor, node: Node) -> list[Grant]:
    require_overseer(actor, node)
    return find_grants(reaching(node.pk))


def granted_here(node: Node, holder: Holder) -> set[str]:
    grants = (
        UserGrant.objects.filter(user=holder)
        if isinstance(holder, User)
        else GroupGrant.objects.filter(group=holder)
    )
    return set(grants.filter(content_object=node).values_list("permission__codename", flat=True))


def require_holding(actor: Actor, node: Node, rights: set[str], doing: str = "") -> None:
    """`doing` is a sentence that says how these rights would change hands."""
    if lacking := rights - rights_on(actor, node):
        rule = f"You can give or take only rights that you hold; you lack {', '.join(sorted(lacking))}."
        raise Forbidden(f"{doing} {rule}".strip())


@contextmanager
def changing_rights(actor: Actor, node: Node, *, allow_lockout: bool) -> Iterator[None]:
    """A transaction for a holder of `grant`, undone if it would cost them that right unawares."""
    with write_transaction():
        require(actor, "grant", node)
        yield
        if not allow_lockout and not may(actor, "grant", node):
            raise Conflict(
                f"You would lose the right 'grant' on {node.path}, and could not undo this. "
                "Grant it to yourself there first, or allow the lockout."
            )


def set_rights(
    actor: Actor, node: Node, holder: Holder, rights: Iterable[str], *, allow_lockout: bool = True
) -> set[str]:
    """Replaces what a user or group is granted on this object itself. Gives the rights taken away."""
    after = set(rights)
    check_right_names(after)
    with changing_rights(actor, node, allow_lockout=allow_lockout):
        before = granted_here(node, holder)
        if "host" in before ^ after:
            actor.require_admin("give or take the right 'host'")
            if node.kind != "queue":
                raise Invalid.at("rights", "The right 'host' is given on a queue, and is never inherited.")
        require_holding(actor, node, before ^ after)
        for right in after - before:
            assign_perm(right, holder, node)
        for right in before - after:
            remove_perm(right, holder, node)
        if before != after:
            who = {"user" if isinstance(holder, User) else "group": str(holder)}
            audit.record(
                actor, "rights.set", node.path, node.pk, before=sorted(before), after=sorted(after), **who
            )
    return before - after
