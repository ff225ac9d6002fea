from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from jobyard.console.exchange.exporting import document_of, to_yaml
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.admission.context import object_admission
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.errors import is_htmx
from jobyard.console.pages.objects import tree
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.objects.definition import definition_context
from jobyard.console.pages.objects.paging import page_of
from jobyard.console.pages.runs.listing import recent_runs
from jobyard.console.pages.schedules.context import dates_context
from jobyard.console.pages.triggers.context import trigger_context
from jobyard.console.tree.access import get_object, may
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.nodes import delete_object
from jobyard.console.tree.searching import holds_anywhere, matching, visible_objects

SUGGESTIONS = 8


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    root = visible_objects(actor).filter(key="/").first()
    context = object_context(request, root, "") if root else {}
    context |= {
        "page": page_of(request, partial(tree.contents, actor, None)),
        "has_jobs": any(holds_anywhere(actor, "view", kind) for kind in RUNNABLE),
        **recent_runs(actor, None),
    }
    return render(request, "objects/home.html", context)


@require_safe
def search(request: HttpRequest) -> HttpResponse:
    words = request.GET.get("q", "").strip()[:200]
    visible = visible_objects(actor_of(request), wide=True).exclude(parent=None)
    found = matching(visible, words) if words else visible.none()
    if is_htmx(request):
        return render(request, "objects/suggestions.html", {"words": words, "found": found[:SUGGESTIONS]})
    return render(request, "objects/search.html", {"words": words, "page": page_of(request, lambda _: found)})


@require_safe
def overview(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    context = object_context(request, node, "overview")
    if "read" in context["rights"]:
        context |= definition_context(actor, node) | dates_context(request, actor, node)
    context |= object_admission(actor, node, context["rights"])
    if node.kind == "folder":
        context["page"] = page_of(request, partial(tree.contents, actor, node))
    if node.kind in RUNNABLE:
        context |= recent_runs(actor, node)
    if node.kind == "trigger":
        context |= trigger_context(actor, node)
    return render(request, [f"objects/kinds/{node.kind}.html", "objects/overview.html"], context)


@require_safe
def branches(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    return render(request, "frame/tree.html", {"level": tree.branches(actor, get_object(actor, node_id))})


@require_safe
def yaml(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    document = document_of(actor, get_object(actor, node_id, "read"))
    return render(request, "objects/yaml.html", {"text": to_yaml([document])})


def delete(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id, "delete")

    def act() -> str:
        delete_object(actor, node)
        messages.success(request, f"{node.path} has been deleted.")
        folder = node.parent
        if folder and folder.parent_id and may(actor, "view", folder):
            return reverse("object", args=[folder.pk])
        return reverse("home")

    context = {"node": node, "held": visible_objects(actor).at_or_below(node).count() - 1}
    return dialog(request, "objects/delete.html", forms.Form(posted(request)), act, context)
