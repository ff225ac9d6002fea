"""The audit trail, as a whole and for one object."""

import json
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.exchange.spreadsheets import audit_csv
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import parse_query
from jobyard.console.pages.rights.paging import ByNumber, Downloadable, portion
from jobyard.console.tree.access import get_object
from jobyard.console.tree.models import Node
from jobyard.console.tree.trail import TrailFilter, find_entries

FAMILIES = ("object", "rights", "run", "secret", "variable", "user", "group", "token", "key")
_LINKED = {"run": "run", "restart_of": "run", "copy": "object"}  # details that are ids, and their pages


class Wanted(TrailFilter, ByNumber, Downloadable):
    pass


@dataclass
class Shown:
    entry: AuditEntry
    subject_url: str | None = None
    diff_url: str | None = None
    changes: list[tuple[str, str, str]] = field(default_factory=list)  # what, before, after
    facts: list[tuple[str, str, str | None]] = field(default_factory=list)  # what, value, link


@require_safe
def everything(request: HttpRequest) -> HttpResponseBase:
    return _trail(request, None)


@require_safe
def of_object(request: HttpRequest, node_id: int) -> HttpResponseBase:
    return _trail(request, get_object(actor_of(request), node_id, "audit"))


def _trail(request: HttpRequest, node: Node | None) -> HttpResponseBase:
    wanted = parse_query(request, Wanted)
    entries = find_entries(actor_of(request), wanted, node)
    if wanted.format:
        return audit_csv(entries)
    page = portion(entries, "-id", wanted.cursor)
    about = Node.objects.filter(pk__in={entry.object_id for entry in page.rows})
    living = set(about.alive().values_list("pk", flat=True))
    context = {
        "page": page,
        "entries": [_shown(entry, entry.object_id in living) for entry in page.rows],
        "wanted": wanted,
        "is_filtered": any(getattr(wanted, name) for name in TrailFilter.model_fields),
        "actions": sorted({*FAMILIES, *(entry.action for entry in page.rows)}),
    }
    if node:
        return render(request, "rights/object_audit.html", object_context(request, node, "audit") | context)
    return render(request, "rights/audit.html", context)


def _shown(entry: AuditEntry, is_alive: bool) -> Shown:
    shown, details = Shown(entry), dict(entry.details)
    before, after = details.pop("before", None), details.pop("after", None)
    if entry.object_id:
        shown.subject_url = reverse("object" if is_alive else "object_history", args=[entry.object_id])
    if entry.object_id and entry.action.startswith("object.") and isinstance(after, int):
        shown.diff_url = reverse("object_diff", args=[entry.object_id, after])
    else:
        shown.changes = _changes(before, after)
    shown.facts = [
        (_words(name), _text(value), reverse(_LINKED[name], args=[value]) if name in _LINKED else None)
        for name, value in details.items()
        if value not in (None, "")
    ]
    return shown


def _changes(before: Any, after: Any) -> list[tuple[str, str, str]]:
    if isinstance(before, dict) or isinstance(after, dict):
        old, new = before or {}, after or {}
        changed = [name for name in old | new if old.get(name) != new.get(name)]
        return [(_words(name), _text(old.get(name)), _text(new.get(name))) for name in changed]
    return [] if before == after else [("", _text(before), _text(after))]


def _words(name: str) -> str:
    return name.replace("_", " ")


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)
