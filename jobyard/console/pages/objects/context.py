"""What every page of an object shows around its own content."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from jobyard.console.pages.actors import actor_of
from jobyard.console.tree import access, paths
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Node

# key, title, URL name, and the right that the tab needs
TABS = [
    ("overview", "Overview", "object", "view"),
    ("runs", "Runs", "object_runs", "view"),
    ("history", "History", "object_history", "read"),
    ("rights", "Rights", "object_rights", "grant"),
    ("used_by", "Used by", "object_used_by", "view"),
    ("audit", "Audit", "object_audit", "audit"),
]


def object_context(request: HttpRequest, node: Node, tab: str) -> dict[str, Any]:
    """For objects/base.html. `tab` is a key of TABS, or anything else to mark none."""
    rights = access.rights_on(actor_of(request), node)
    return {
        "node": node,
        "kind": KINDS[node.kind],
        "rights": rights,
        "crumbs": paths.names_in(node.path),
        "tabs": [
            {"title": title, "url": reverse(name, args=[node.pk]), "current": key == tab}
            for key, title, name, right in TABS
            if right in rights
        ],
    }
