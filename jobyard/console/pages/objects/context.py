"""What every page of an object shows around its own content."""

import secrets
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.actors import actor_of
from jobyard.console.refusals import Refusal
from jobyard.console.runs.submitting import check_startable
from jobyard.console.tree import access, paths
from jobyard.console.tree.kinds import KINDS, RUNNABLE, Kind
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import holds_anywhere, visible_objects
from jobyard.steps.problems import Invalid

# key, title, URL name, and the rights of which the tab needs one
TABS = [
    ("overview", "Overview", "object", {"view"}),
    ("runs", "Runs", "object_runs", {"view"}),
    ("history", "History", "object_history", {"read", "audit"}),
    ("rights", "Rights", "object_rights", {"grant", "audit"}),
    ("used_by", "Used by", "object_used_by", {"view"}),
    ("audit", "Audit", "object_audit", {"audit"}),
]
KINDS_WITH_RUNS = (*RUNNABLE, "folder", "trigger")


def object_context(request: HttpRequest, node: Node, tab: str) -> dict[str, Any]:
    """For objects/base.html. `tab` is a key of TABS, or anything else to mark none."""
    actor = actor_of(request)
    rights = access.rights_on(actor, node)
    return {
        "node": node,
        "kind": KINDS[node.kind],
        "rights": rights,
        "crumbs": crumbs(actor, paths.from_root(node.path)[1:-1]),
        "offered": _offered(actor, node, rights),
        "new_kinds": new_kinds(actor) if node.kind == "folder" and "create" in rights else [],
        "run_key": secrets.token_hex(16),
        "tabs": [
            {"title": title, "url": reverse(name, args=[node.pk]), "current": key == tab}
            for key, title, name, needed in TABS
            if needed & rights and (key != "runs" or node.kind in KINDS_WITH_RUNS)
        ],
    }


def crumbs(actor: Actor, trail: list[str]) -> list[tuple[str, int | None]]:
    """The last name of each path, with the id to link to if the actor can see that object."""
    ids = dict(
        visible_objects(actor)
        .filter(path__in=trail, key__in=map(paths.key_of, trail))
        .values_list("path", "pk")
    )
    return [(paths.names_in(path)[-1], ids.get(path)) for path in trail]


def new_kinds(actor: Actor) -> list[Kind]:
    return [kind for kind in KINDS.values() if actor.is_admin or not kind.admins_only]


def may_start(actor: Actor, job: Node) -> bool:
    """Whether anything besides a missing right stands in the way."""
    if job.deleted_at:
        return False
    try:
        if not job.definition.get("enabled", True):
            check_startable(actor, job)
    except (Refusal, Invalid):
        return False
    return True


def _offered(actor: Actor, node: Node, rights: set[str]) -> dict[str, bool]:
    changeable = actor.is_admin or not KINDS[node.kind].admins_only
    removable = changeable and node.path not in paths.from_root(access.DEFAULT_QUEUE)
    may_create = holds_anywhere(actor, "create", "folder")
    return {
        "run": node.kind in RUNNABLE and "run" in rights and may_start(actor, node),
        "edit": changeable and {"edit", "read"} <= rights,
        "move": removable and ("edit" in rights or (may_create and "grant" in rights)),  # `edit` renames
        "copy": changeable and may_create and "read" in rights and node.parent_id is not None,
        "export": "read" in rights,
        "delete": removable and "delete" in rights,
    }
