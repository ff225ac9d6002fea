"""Giving rights and taking them away."""

from collections.abc import Iterable

from django.contrib.auth.models import Group
from guardian.shortcuts import assign_perm, remove_perm

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden
from jobyard.console.tree.access import require, rights_on
from jobyard.console.tree.models import RIGHTS, GroupGrant, Node, UserGrant
from jobyard.steps.errors import suggestion
from jobyard.steps.problems import Invalid


def check_right_names(rights: Iterable[str]) -> None:
    for right in rights:
        if right not in RIGHTS:
            raise Invalid.at("rights", f"There is no right '{right}'.{suggestion(right, RIGHTS)}")


def granted_here(node: Node, holder: User | Group) -> set[str]:
    grants = (
        UserGrant.objects.filter(user=holder)
        if isinstance(holder, User)
        else GroupGrant.objects.filter(group=holder)
    )
    return set(grants.filter(content_object=node).values_list("permission__codename", flat=True))


def set_rights(actor: Actor, node: Node, holder: User | Group, rights: Iterable[str]) -> None:
    """Replaces what a user or group is granted on this object itself."""
    after = set(rights)
    check_right_names(after)
    with write_transaction():
        require(actor, "grant", node)
        before = granted_here(node, holder)
        if "host" in before ^ after:
            actor.require_admin("give or take the right 'host'")
            if node.kind != "queue":
                raise Invalid.at("rights", "The right 'host' is given on a queue, and is never inherited.")
        if lacking := (before ^ after) - rights_on(actor, node):
            raise Forbidden(
                f"You can give or take only rights that you hold; you lack {', '.join(sorted(lacking))}."
            )
        for right in after - before:
            assign_perm(right, holder, node)
        for right in before - after:
            remove_perm(right, holder, node)
        if before != after:
            who = {"user" if isinstance(holder, User) else "group": str(holder)}
            audit.record(
                actor, "rights.set", node.path, node.pk, before=sorted(before), after=sorted(after), **who
            )
