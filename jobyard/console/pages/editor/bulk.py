"""Turns a step's list from rows into JSON, and back."""

from dataclasses import replace

from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST

from jobyard.console.pages.editor.cards import inputs_of
from jobyard.console.pages.editor.containers import Bulk, OrMacro
from jobyard.console.pages.editor.posted import Posted, malformed
from jobyard.console.pages.editor.widgets import ABSENT, Spot


@require_POST
def switch(request: HttpRequest) -> JsonResponse:
    """Takes the list's own controls, with its name as `list` and its step's `type`."""
    posted = Posted(request.POST)
    name = posted.text("list")
    for field in inputs_of(posted.text("type")).fields:
        widget = field.widget.plain if isinstance(field.widget, OrMacro) else field.widget
        if isinstance(widget, Bulk) and name.endswith(f".with.{field.key}"):
            return _switched(posted, widget, Spot(name, field.label))
    raise malformed()


def _switched(posted: Posted, widget: Bulk, spot: Spot) -> JsonResponse:
    value = widget.read(posted, spot.name, ())
    as_json = f"{spot.name}~json" not in posted
    if posted.problems:
        return JsonResponse({"error": posted.problems[0].message}, status=400)
    if not (as_json or value is ABSENT or isinstance(value, list)):
        return JsonResponse({"error": "Only a list, in [square brackets], has rows."}, status=400)
    return JsonResponse({"html": replace(widget, as_json=as_json).draw(value, spot)})
