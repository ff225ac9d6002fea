"""The pages that create and edit an object."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.editor.forms import draw_form, no_step_is_enabled, read_form
from jobyard.console.pages.editor.fragments import palette
from jobyard.console.pages.editor.posted import Posted, malformed
from jobyard.console.pages.editor.replies import refused
from jobyard.console.pages.objects.context import object_context
from jobyard.console.refusals import Conflict, NotFound, Refusal
from jobyard.console.tree import access, paths, references
from jobyard.console.tree.kinds import KINDS, Data, Kind
from jobyard.console.tree.models import Node
from jobyard.console.tree.saving import NEW, Draft, Saved, save_object
from jobyard.console.tree.variables import Declaring
from jobyard.steps.problems import Invalid, Problem

_NO_STEP = "No step is enabled, so a run of this job does nothing."


@never_cache
@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, node_id: int, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise NotFound("There is no such kind of object.")
    if request.method == "POST":
        return _save(request, node_id, KINDS[kind])
    folder = _folder(actor_of(request), node_id, KINDS[kind])
    return _page(request, folder, KINDS[kind], {}, is_new=True)


@never_cache
@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, node_id: int) -> HttpResponse:
    if request.method == "POST":
        return _save(request, node_id, None)
    actor = actor_of(request)
    node = _editable(actor, node_id)
    data = references.shown(actor, node.kind, node.definition)
    return _page(request, node, KINDS[node.kind], data, based_on=_revision(node))


def _folder(actor: Actor, node_id: int, kind: Kind) -> Node:
    folder = access.get_object(actor, node_id, "create")
    if folder.kind != "folder":
        raise Invalid.at((), f"{folder.path} is not a folder.")
    _check_kind(actor, kind)
    return folder


def _editable(actor: Actor, node_id: int) -> Node:
    node = access.get_object(actor, node_id, "edit")
    access.require(actor, "read", node)  # the form shows the whole definition
    _check_kind(actor, KINDS[node.kind])
    return node


def _check_kind(actor: Actor, kind: Kind) -> None:
    if kind.admins_only:
        actor.require_admin(f"save a {kind.title.lower()}")


def _revision(node: Node) -> int:
    return node.revision.number if node.revision else 0


def _page(request: HttpRequest, node: Node, kind: Kind, data: Data, **more: Any) -> HttpResponse:
    form = draw_form(kind, data)
    context = object_context(request, node, "edit") | form | more
    context |= {
        "edited": kind,
        "about": kind.model.__doc__,
        "has_macros": issubclass(kind.model, Declaring),
        "palette": palette() if form["steps"] else [],
        "no_step": _NO_STEP,
    }
    return render(request, [f"editor/kinds/{kind.key}.html", "editor/form.html"], context)


def _save(request: HttpRequest, node_id: int, new_kind: Kind | None) -> JsonResponse:
    actor, posted = actor_of(request), Posted(request.POST)
    try:
        draft = _new(actor, node_id, new_kind, posted) if new_kind else _changed(actor, node_id, posted)
        if posted.problems:
            raise Invalid(posted.problems)
        return _saved(request, save_object(actor, draft), close="close" in posted)
    except Invalid as error:
        return refused(400, posted, error.problems)
    except Conflict as error:
        node = access.get_object(actor, node_id)
        return refused(
            409, posted, [Problem((), str(error))], node=node, newer=not new_kind and _revision(node)
        )
    except Refusal as error:
        return refused(error.status, posted, [Problem((), str(error))])


def _new(actor: Actor, folder_id: int, kind: Kind, posted: Posted) -> Draft:
    folder = _folder(actor, folder_id, kind)
    name = posted.text("name")
    posted.locate(("path",), "name")
    try:
        name = paths.check_name(name)
    except Invalid as error:
        posted.refuse(("path",), error.problems[0].message if name.strip() else "Give it a name.")
    return Draft(kind.key, paths.join(folder.path, name), read_form(kind, posted), NEW)


def _changed(actor: Actor, node_id: int, posted: Posted) -> Draft:
    node = _editable(actor, node_id)
    # Overwriting names the revision that the author was told of, so a still newer one conflicts again.
    based_on = posted.text("overwrite") or posted.text("based_on")
    if not based_on.isdecimal() or len(based_on) > 10:
        raise malformed()
    return Draft(node.kind, node.path, read_form(KINDS[node.kind], posted), int(based_on))


def _saved(request: HttpRequest, saved: Saved, *, close: bool) -> JsonResponse:
    node = saved.node
    note = {
        "created": f"Created {node.path}.",
        "changed": f"Saved revision {_revision(node)}.",
        "unchanged": "Nothing had changed.",
    }[saved.outcome]
    reply = {"outcome": saved.outcome, "revision": _revision(node), "note": note}
    if close or saved.outcome == "created":
        stays = not close and {"edit", "read"} <= access.rights_on(actor_of(request), node)
        reply["location"] = reverse("object_edit" if stays else "object", args=[node.pk])
        messages.success(request, note)
        if not stays and no_step_is_enabled(KINDS[node.kind], node.definition):
            messages.warning(request, _NO_STEP)
    return JsonResponse(reply)
