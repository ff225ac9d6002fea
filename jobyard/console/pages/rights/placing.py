"""Moving, renaming and copying, and the Used by tab."""

from collections.abc import Callable
from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.copying import Secrets, copy_object, secrets_to_give
from jobyard.console.jobs.moving import PATHS_IN_VARIABLES, Placed, move_object
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import parse_query
from jobyard.console.pages.rights.paging import ByName, portion
from jobyard.console.pages.rights.secret_fields import secret_field
from jobyard.console.pages.rights.unbacked import address_after_change
from jobyard.console.refusals import NotFound
from jobyard.console.tree import access, paths
from jobyard.console.tree.models import Node, NodeQuerySet
from jobyard.console.tree.searching import visible_objects
from jobyard.console.tree.usage import find_users
from jobyard.steps.problems import Invalid

MOST_SUGGESTED = 500


class PlaceForm(forms.Form):
    folder = forms.CharField(widget=forms.TextInput({"list": "folders", "autocomplete": "off"}))
    name = forms.CharField(max_length=paths.LONGEST_NAME, widget=forms.TextInput({"autofocus": True}))

    def place(self, put_at: Callable[[str], Placed]) -> Placed:
        """Refusals speak of one path, which this form has in two fields."""
        try:
            return put_at(
                paths.join(self.cleaned_data["folder"], paths.check_name(self.cleaned_data["name"]))
            )
        except NotFound as error:
            raise Invalid.at("folder", str(error)) from None
        except Invalid as error:
            raise Invalid(
                replace(item, location=()) if item.field == "path" else item for item in error.problems
            ) from None


def _destinations(actor: Actor, node: Node) -> NodeQuerySet:
    folders = visible_objects(actor).filter(kind="folder").permitted(actor, "create", wide=True)
    return folders.exclude(pk__in=Node.objects.at_or_below(node))[:MOST_SUGGESTED]


def _announce(request: HttpRequest, done: str, placed: Placed) -> None:
    messages.success(request, done)
    for warning in placed.warnings:
        if warning != PATHS_IN_VARIABLES:  # the form has said so
            messages.warning(request, warning)


def move(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = access.get_object(actor, node_id)
    if not access.may(actor, "edit", node):
        access.require(actor, "grant", node)
    form = PlaceForm(posted(request), initial={"folder": paths.parent_of(node.path), "name": node.name})

    def act() -> str:
        placed = form.place(lambda path: move_object(actor, node, path))
        _announce(request, f"{node.path} is now {placed.node.path}.", placed)
        return address_after_change(
            actor, placed.node, "object", taken=placed.node.parent_id != node.parent_id
        )

    context = {"node": node, "folders": _destinations(actor, node), "caution": PATHS_IN_VARIABLES}
    return dialog(request, "rights/move.html", form, act, context)


def copy(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = access.get_object(actor, node_id, "read")
    initial = {"folder": paths.parent_of(node.path), "name": f"{node.name} copy"}
    form = PlaceForm(posted(request), initial=initial)
    wanted = {f"secret.{item.node.pk}.{item.name}": item for item in secrets_to_give(actor, node)}
    for key, item in wanted.items():
        hint = "" if item.required else "Leave it empty to copy the connection without it."
        form.fields[key] = secret_field(f"{item.name} of {item.node.path}", hint, required=item.required)

    def act() -> str:
        secrets: Secrets = {}
        for key, item in wanted.items():
            secrets.setdefault(item.node.path, {})[item.name] = form.cleaned_data[key]
        placed = form.place(lambda path: copy_object(actor, node, path, secrets))
        _announce(request, f"{node.path} has been copied to {placed.node.path}.", placed)
        return address_after_change(actor, placed.node, "object", taken=False)

    context = {"node": node, "folders": _destinations(actor, node), "has_secrets": bool(wanted)}
    return dialog(request, "rights/copy.html", form, act, context)


@require_safe
def used_by(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = access.get_object(actor, node_id)
    users, hidden = find_users(actor, node)
    context = {"page": portion(users, "key", parse_query(request, ByName).cursor), "hidden": hidden}
    return render(request, "rights/used_by.html", object_context(request, node, "used_by") | context)
