"""The Rights tab: grants and inheritance."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms
from django.contrib import messages
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from jobyard.console.accounts.models import User
from jobyard.console.accounts.users import find_holder
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import parse_query
from jobyard.console.pages.rights.unbacked import Whose, address_after_change
from jobyard.console.refusals import Conflict
from jobyard.console.tree.access import get_object, rights_on
from jobyard.console.tree.grants import ROLES, granted_here, in_order, list_grants, set_rights
from jobyard.console.tree.inheritance import set_inheritance
from jobyard.console.tree.models import RIGHTS, Node
from jobyard.steps.problems import Invalid

MOST_SUGGESTED = 1_000


class _MayLockOut(forms.Form):
    allow_lockout = forms.BooleanField(required=False, label="Go ahead even if I lose the right 'grant' here")
    locks_out = False

    @contextmanager
    def offering_lockout(self) -> Iterator[None]:
        """The box is shown only once the user has been told of the danger."""
        try:
            yield
        except Conflict:
            self.locks_out = True
            raise


class GrantForm(_MayLockOut):
    to = forms.ChoiceField(choices=[("user", "User"), ("group", "Group")], label="Grant to")
    name = forms.CharField(max_length=150, widget=forms.TextInput({"list": "holders", "autocomplete": "off"}))
    rights = forms.MultipleChoiceField(choices=list(RIGHTS.items()), required=False)


class InheritanceForm(_MayLockOut):
    inherits = forms.BooleanField(required=False, widget=forms.HiddenInput)
    copy_grants = forms.BooleanField(
        required=False, initial=True, label="Copy the inherited grants here, so that nobody loses a right yet"
    )


@require_safe
def rights(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    grants = list_grants(actor, node)
    sources = Node.objects.filter(pk__in={item.source.pk for item in grants}).permitted(actor)
    return render(
        request,
        "rights/grants.html",
        object_context(request, node, "rights")
        | {
            "own": [item for item in grants if item.source == node],
            "inherited": [item for item in grants if item.source != node],
            "visible_sources": set(sources.values_list("pk", flat=True)),
        },
    )


def grant(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id, "grant")
    offered = [right for right in RIGHTS if right != "host" or node.kind == "queue"]
    changeable = rights_on(actor, node) - (set() if actor.is_admin else {"host"})
    initial: dict[str, object] = {"rights": list(ROLES["viewer"] & changeable)}
    if chosen := parse_query(request, Whose).find():
        to = "user" if isinstance(chosen, User) else "group"
        initial = {"to": to, "name": str(chosen), "rights": list(granted_here(node, chosen))}
    form = GrantForm(posted(request), initial=initial)

    def act() -> str:
        given = form.cleaned_data
        try:
            holder = find_holder(**{"user": None, "group": None, given["to"]: given["name"]})
        except Invalid as error:
            raise Invalid.at("name", error.problems[0].message) from None
        # A browser does not send the boxes that are disabled.
        wanted = {*given["rights"], *(granted_here(node, holder) - changeable)}
        if "remove" in request.POST:
            wanted = set()
        with form.offering_lockout():
            taken = set_rights(actor, node, holder, wanted, allow_lockout=given["allow_lockout"])
        messages.success(request, f"{holder} is now granted {', '.join(in_order(wanted)) or 'nothing'} here.")
        return address_after_change(actor, node, "object_rights", holder, taken=bool(taken))

    context = {
        "node": node,
        "changing": bool(chosen) or "changing" in request.POST,
        "choices": [(right, RIGHTS[right], right in changeable) for right in offered],
        "roles": {name: " ".join(in_order(held)) for name, held in ROLES.items() if held <= changeable},
        "users": User.objects.filter(is_active=True).order_by("username")[:MOST_SUGGESTED],
        "groups": Group.objects.order_by("name")[:MOST_SUGGESTED],
    }
    return dialog(request, "rights/grant.html", form, act, context)


def inheritance(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id, "grant")
    form = InheritanceForm(posted(request), initial={"inherits": not node.inherits_rights})
    context = {"node": node, "cutting": node.inherits_rights}

    def act() -> str:
        given = form.cleaned_data
        with form.offering_lockout():
            set_inheritance(actor, node, **given)
        messages.success(
            request, f"Inheritance is {'restored' if given['inherits'] else 'cut'} at {node.path}."
        )
        taken = not (given["inherits"] or given["copy_grants"])
        return address_after_change(actor, node, "object_rights", taken=taken)

    return dialog(request, "rights/inheritance.html", form, act, context)
