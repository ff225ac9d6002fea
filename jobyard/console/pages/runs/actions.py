"""Starting, cancelling and restarting."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.runs.forms import RestartForm, StartForm
from jobyard.console.pages.triggers.scheduling import save_trigger
from jobyard.console.runs.access import get_run
from jobyard.console.runs.cancelling import cancel_run
from jobyard.console.runs.models import Run
from jobyard.console.runs.restarting import Restart, restart_run
from jobyard.console.runs.submitting import submit_run
from jobyard.console.tree.access import get_object
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.steps.problems import Invalid, validate


def start(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    job = get_object(actor, node_id, "run")
    if job.kind not in RUNNABLE:
        raise Invalid.at((), f"{job.path} is not a job or a job set.")
    form = StartForm(job, posted(request))

    def act() -> str:
        if form.cleaned_data["schedule"]:
            return reverse("object", args=[save_trigger(actor, job, form.submission(), form.cleaned_data).pk])
        run = submit_run(actor, form.submission(), form.cleaned_data["key"])
        return _address(run)

    return dialog(request, "runs/start.html", form, act, {"node": job})


def cancel(request: HttpRequest, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    run = get_run(actor, run_id, "operate")
    form = forms.Form(posted(request))
    return dialog(
        request, "runs/cancel.html", form, lambda: _address(cancel_run(actor, run_id)), {"run": run}
    )


def restart(request: HttpRequest, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    run = get_run(actor, run_id, "operate")
    form = RestartForm(run, posted(request))

    def act() -> str:
        return _address(restart_run(actor, run_id, validate(Restart, form.cleaned_data)))

    return dialog(request, "runs/restart.html", form, act, {"run": run})


def _address(run: Run) -> str:
    return reverse("run", args=[run.pk])
