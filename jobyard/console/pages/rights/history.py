"""The History tab: revisions, what changed between them, and going back."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from jobyard.console.exchange.differences import compare_revisions, yaml_of
from jobyard.console.jobs.rollback import roll_back
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import Number, parse_query
from jobyard.console.pages.rights.paging import ByNumber, portion
from jobyard.console.pages.rights.secret_fields import secret_field
from jobyard.console.tree.access import get_object
from jobyard.console.tree.kinds import KINDS
from jobyard.console.tree.models import Node
from jobyard.console.tree.revisions import get_history, get_revision
from jobyard.steps.definition import Written


class Comparing(Written):
    against: Number | None = None


class RollbackForm(forms.Form):
    based_on = forms.IntegerField(min_value=1, widget=forms.HiddenInput)


def _render(request: HttpRequest, template: str, node: Node, **context: Any) -> HttpResponse:
    around: dict[str, Any] = {"layout": "rights/deleted.html", "node": node}
    if not node.deleted_at:
        around = object_context(request, node, "history") | {"layout": "objects/base.html"}
    current = node.revision.number if node.revision else 0
    return render(request, template, around | context | {"current": current})


@require_safe
def revisions(request: HttpRequest, node_id: int) -> HttpResponse:
    node, found = get_history(actor_of(request), node_id)
    page = portion(found, "-number", parse_query(request, ByNumber).cursor)
    return _render(request, "rights/history.html", node, page=page)


@require_safe
def revision(request: HttpRequest, node_id: int, number: int) -> HttpResponse:
    actor = actor_of(request)
    found = get_revision(actor, node_id, number)
    return _render(request, "rights/revision.html", found.node, revision=found, text=yaml_of(actor, found))


@require_safe
def difference(request: HttpRequest, node_id: int, number: int) -> HttpResponse:
    actor = actor_of(request)
    found = get_revision(actor, node_id, number)
    against = parse_query(request, Comparing).against
    before = number - 1 if against is None else against
    passages = compare_revisions(actor, node_id, before, number)
    return _render(request, "rights/diff.html", found.node, revision=found, before=before, passages=passages)


def rollback(request: HttpRequest, node_id: int, number: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id, "edit")
    kind = KINDS[node.kind]
    names = kind.secrets(get_revision(actor, node_id, number).definition)
    assert node.revision
    form = RollbackForm(posted(request), initial={"based_on": node.revision.number})
    for name in names:
        form.fields[f"secrets.{name}"] = secret_field(name, "Leave it empty to keep the stored one.")

    def act() -> str:
        given = {name: value for name in names if (value := form.cleaned_data[f"secrets.{name}"])}
        saved = roll_back(actor, node, number, given, form.cleaned_data["based_on"])
        if saved.outcome == "unchanged":
            messages.info(request, f"The current revision is the same as revision {number}.")
        else:
            messages.success(request, f"Revision {number} has been saved again as the current one.")
        return reverse("object_history", args=[node.pk])

    context = {
        "node": node,
        "number": number,
        "dropped": sorted(kind.secrets(node.definition).keys() - names),
    }
    return dialog(request, "rights/rollback.html", form, act, context)
