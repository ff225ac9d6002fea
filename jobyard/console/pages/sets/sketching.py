"""The diagram of a set as it stands in the editor, unsaved and perhaps unfinished."""

import functools
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.sets.diagram import Box, diagram_of
from jobyard.console.sets.definition import MOST_MEMBERS
from jobyard.console.tree import access
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid, validate
from jobyard.steps.values import to_text


class SketchedMember(BaseModel):
    id: str  # of its row in the form
    name: str = ""
    target: str = ""
    on_success: str = ""
    on_warning: str = ""
    on_error: str = ""
    select_state: bool = True


class Sketch(BaseModel):
    mode: str = "serial"
    steps: list[SketchedMember] = Field(default=[], max_length=MOST_MEMBERS)


@require_POST
def sketch(request: HttpRequest, node_id: int) -> JsonResponse:
    """Also gives the parameters of each member's target. For a new set, `node_id` is its folder."""
    actor = actor_of(request)
    folder = access.get_object(actor, node_id).folder_path
    data = validate(Sketch, Posted(request.POST).kept("set", dict)).model_dump()
    target_at = functools.cache(functools.partial(_target, actor, folder))
    offered = functools.cache(functools.partial(_parameters, actor))
    boxes = [Box(member, target_at(member["target"]), f"#d.steps.{member['id']}") for member in data["steps"]]
    html = render_to_string("sets/diagram.html", {"diagram": diagram_of(data, boxes), "editing": True})
    parameters = {box.written["id"]: offered(box.target) for box in boxes if box.target}
    return JsonResponse({"html": html, "parameters": parameters})


def _target(actor: Actor, folder: str, written: str) -> Node | None:
    try:
        return access.named(written, folder).filter(kind__in=RUNNABLE).permitted(actor).first()
    except Invalid:
        return None


def _parameters(actor: Actor, target: Node) -> list[dict[str, Any]]:
    """As much as the Run dialog shows, and to the same people."""
    if not access.may(actor, "run", target):
        return []
    return [
        {"name": item["name"], "required": "default" not in item, "about": _about(item)}
        for item in target.definition.get("parameters", ())
    ]


def _about(parameter: dict[str, Any]) -> str:
    holds = ", ".join(parameter.get("choices", ())) or parameter.get("type", "text").capitalize()
    default = f"; by default {to_text(parameter['default'])}" if "default" in parameter else ""
    return f"{holds}{default}. {parameter.get('description', '')}".strip()
