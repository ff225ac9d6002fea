from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import dialog, posted
from jobyard.console.pages.triggers.scheduling import usable_schedules
from jobyard.console.runs.backfilling import Backfill, backfill
from jobyard.console.schedules.pausing import get_trigger, set_paused
from jobyard.console.schedules.planning import Timetables
from jobyard.steps.problems import validate

PREVIEWED = 50


@require_POST
def pause(request: HttpRequest, node_id: int, paused: bool) -> HttpResponse:
    set_paused(actor_of(request), node_id, paused)
    return redirect("object", node_id)


class BackfillForm(forms.Form):
    start = forms.DateField(label="First day", widget=forms.TextInput({"type": "date"}))
    end = forms.DateField(label="Last day", widget=forms.TextInput({"type": "date"}))


def backfill_days(request: HttpRequest, node_id: int) -> HttpResponse:
    """The runs start only once these very days have been previewed."""
    actor = actor_of(request)
    trigger = get_trigger(actor, node_id, "operate")
    form = BackfillForm(posted(request), auto_id="backfill-%s", label_suffix="")
    zone = Timetables().of(trigger).zone
    context: dict[str, Any] = {"node": trigger, "zone": zone}

    def act() -> str | None:
        days = "{start} {end}".format(**form.cleaned_data)
        dry_run = request.POST.get("confirmed") != days
        found = backfill(actor, node_id, validate(Backfill, form.cleaned_data | {"dry_run": dry_run}))
        fresh = sum(not item.had_run for item in found)
        if dry_run:
            context.update(days=days, shown=found[:PREVIEWED], more=len(found[PREVIEWED:]), fresh=fresh)
            context.update(had_run=len(found) - fresh)
            return None
        messages.success(request, f"{fresh:,} run{'' if fresh == 1 else 's'} submitted.")
        return reverse("object", args=[node_id])

    return dialog(request, "triggers/backfill.html", form, act, context)


@require_safe
def schedule_options(request: HttpRequest) -> HttpResponse:
    found = usable_schedules(actor_of(request), request.GET.get("schedule", "")[:200])
    return render(request, "triggers/schedule_options.html", {"schedules": found})
