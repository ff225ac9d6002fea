"""Cutting a folder off from the grants above it, and joining it up again."""

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import grants, lineage
from jobyard.console.tree.grants import Holder
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid


def handed_down(folder_id: int | None) -> set[tuple[Holder, str]]:
    """Who gets which right on an object that inherits from this folder."""
    found = grants.find_grants(grants.reaching(folder_id))
    return {(grant.holder, right) for grant in found for right in grant.rights}


def set_inheritance(
    actor: Actor, node: Node, inherits: bool, *, copy_grants: bool = True, allow_lockout: bool = False
) -> None:
    """Cutting takes rights from others and restoring gives them, so the actor must hold each."""
    with grants.changing_rights(actor, node, allow_lockout=allow_lockout):
        node.refresh_from_db()
        if node.kind != "folder" or node.parent_id is None:
            raise Invalid.at("inherits", "Only a folder below the root can cut or restore inheritance.")
        if node.inherits_rights == inherits:
            return
        from_above = handed_down(node.parent_id)
        doing = f"This changes the rights that {node.path} inherits."
        grants.require_holding(actor, node, {right for _, right in from_above}, doing)
        if not inherits and copy_grants:
            _copy(actor, node, from_above)
        node.inherits_rights = inherits
        node.save(update_fields=["inherits_rights"])
        lineage.rewire(node)
        action = "rights.inherit" if inherits else "rights.cut"
        before, after = {"inherits": not inherits}, {"inherits": inherits}
        audit.record(actor, action, node.path, node.pk, before=before, after=after)


def _copy(actor: Actor, node: Node, from_above: set[tuple[Holder, str]]) -> None:
    by_holder: dict[Holder, set[str]] = {}
    for holder, right in from_above:
        by_holder.setdefault(holder, set()).add(right)
    for holder, rights in by_holder.items():
        grants.set_rights(actor, node, holder, rights | grants.granted_here(node, holder))
