"""Definitions that were saved under rights since taken away."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.accounts.users import find_holder
from jobyard.console.jobs.unbacked import disable_jobs, unbacked_near
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import Number, parse_query
from jobyard.console.tree.access import get_object, may
from jobyard.console.tree.grants import Holder, may_oversee, require_overseer
from jobyard.console.tree.models import Node
from jobyard.steps.definition import Written
from jobyard.steps.problems import validate


class Whose(Written):
    user: str | None = None
    group: str | None = None

    def find(self) -> Holder | None:
        return find_holder(self.user, self.group) if self.user or self.group else None


class Chosen(Written):
    jobs: list[Number]


def address_after_change(
    actor: Actor, node: Node, usual: str, holder: Holder | None = None, *, taken: bool
) -> str:
    """The page named `usual`, unless the change left definitions unbacked or shut the actor out."""
    if not may_oversee(actor, node):
        return reverse("object", args=[node.pk]) if may(actor, "view", node) else reverse("home")
    if taken and any(unbacked_near(actor, node, holder)):
        whose = f"?{urlencode({'user' if isinstance(holder, User) else 'group': holder})}" if holder else ""
        return reverse("object_unbacked", args=[node.pk]) + whose
    return reverse(usual, args=[node.pk])


@require_safe
def near_object(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    require_overseer(actor, node)  # before a name is looked up
    holder = parse_query(request, Whose).find()
    found, hidden = unbacked_near(actor, node, holder)
    context = {"unbacked": found, "hidden": hidden, "holder": holder}
    return render(request, "rights/unbacked.html", object_context(request, node, "rights") | context)


@require_POST
def disable(request: HttpRequest) -> HttpResponse:
    jobs = set(validate(Chosen, {"jobs": request.POST.getlist("jobs")}).jobs)
    disable_jobs(actor_of(request), sorted(jobs))
    if jobs:
        messages.success(request, f"Disabled {len(jobs)} job{'s' if len(jobs) > 1 else ''}.")
    else:
        messages.warning(request, "No job was ticked, so none was disabled.")
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "home")
