"""Answers to a save. The form stays in the page as it was typed, secrets too, so none of it is sent back."""

from collections.abc import Iterable
from typing import Any

from django.http import JsonResponse
from django.template.loader import render_to_string

from jobyard.console.pages.editor.deriving import title_of
from jobyard.console.pages.editor.posted import Posted
from jobyard.steps.problems import Location, Problem


def refused(status: int, posted: Posted, problems: Iterable[Problem], **context: Any) -> JsonResponse:
    placed = [
        {
            "control": posted.control_at(problem.location),
            "where": _where(posted, problem.location),
            "message": problem.message,
        }
        for problem in problems
    ]
    html = render_to_string("editor/refused.html", {"problems": placed, **context})
    return JsonResponse({"html": html, "problems": placed}, status=status)


def _where(posted: Posted, at: Location) -> str:
    inside = next((length for length in range(len(at), 0, -1) if at[:length] in posted.step_names), 0)
    parts = [str(part + 1) if isinstance(part, int) else part for part in at[inside:] if part != "with"]
    step = [posted.step_names[at[:inside]].strip() or "A step"] if inside else []
    return ", ".join([*step, *map(title_of, parts[:1]), *parts[1:]])
