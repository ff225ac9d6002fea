"""What the forms of schedules and calendars fetch while they are open."""

import secrets
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.editor.deriving import title_of
from jobyard.console.pages.editor.forms import read_form
from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.schedules.context import times_context, year_context
from jobyard.console.pages.schedules.widgets import event_row
from jobyard.console.refusals import Refusal
from jobyard.console.schedules.ics import list_events
from jobyard.console.schedules.previewing import preview_schedule
from jobyard.console.tree import access
from jobyard.console.tree.kinds import KINDS, Data
from jobyard.steps.problems import Invalid


@require_POST
def schedule_preview(request: HttpRequest, node_id: int) -> JsonResponse:
    """The object is the schedule, or the folder of a new one."""
    actor = actor_of(request)
    folder = access.get_object(actor, node_id).folder_path
    try:
        return _html("times", times_context(preview_schedule(actor, _read(request, "schedule"), folder)))
    except (Invalid, Refusal) as error:
        return _unfinished(error)


@require_POST
def calendar_preview(request: HttpRequest) -> JsonResponse:
    try:
        return _html(
            "year", year_context(KINDS["calendar"].clean(_read(request, "calendar"))) | {"draft": True}
        )
    except Invalid as error:
        return _unfinished(error)


@require_POST
def file_events(request: HttpRequest) -> JsonResponse:
    content = request.POST.get("text", "").encode()
    try:
        listed, warnings = list_events(content, timezone.now().year, timezone.get_default_timezone())
    except Invalid as error:
        listed, warnings = [], [str(error)]
    rows = [
        event_row(secrets.token_hex(8), item.event) | {"new": True, "timed": item.timed} for item in listed
    ]
    html = render_to_string("schedules/event_rows.html", {"rows": rows, "spot": {"name": "d.events"}})
    return JsonResponse({"html": html, "warnings": warnings})


def _read(request: HttpRequest, kind: str) -> Data:
    posted = Posted(request.POST)
    data = read_form(KINDS[kind], posted)
    if posted.problems:
        raise Invalid(posted.problems)
    return data


def _unfinished(error: Invalid | Refusal) -> JsonResponse:
    """A form that is half filled in is no failure of the request."""
    notes = [("", str(error))]
    if isinstance(error, Invalid):
        notes = [(title_of(item.field.partition(".")[0]), item.message) for item in error.problems]
    return _html("unfinished", {"notes": notes})


def _html(template: str, context: dict[str, Any]) -> JsonResponse:
    return JsonResponse({"html": render_to_string(f"schedules/{template}.html", context)})
