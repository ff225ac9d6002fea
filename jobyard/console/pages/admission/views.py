from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.admission.context import standing_context
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.runs.admission.holding import hold_run, release_run
from jobyard.console.runs.admission.queues import get_queue, operate_queue
from jobyard.console.tree.access import get_object


@require_POST
def hold(request: HttpRequest, run_id: int) -> HttpResponse:
    return redirect("run", hold_run(actor_of(request), run_id).pk)


@require_POST
def release(request: HttpRequest, run_id: int) -> HttpResponse:
    return redirect("run", release_run(actor_of(request), run_id).pk)


@require_safe
def standing(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    return render(request, "admission/standing.html", standing_context(actor, node))


def operate(request: HttpRequest, node_id: int, action: str) -> HttpResponse:
    actor = actor_of(request)
    queue = get_queue(actor, node_id, "operate")

    def act() -> str:
        return reverse("object", args=[operate_queue(actor, node_id, action).pk])

    context = {"node": queue, "action": action}
    return dialog(request, "admission/operate.html", forms.Form(posted(request)), act, context)
