"""Lists of runs. They are paged by id and never counted, so a long history does not slow them."""

from typing import Any
from urllib.parse import urlencode

from django.urls import reverse
from pydantic import BaseModel, field_validator

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.admission.context import note_obstacles
from jobyard.console.pages.queries import Number
from jobyard.console.runs.access import find_runs, visible_runs
from jobyard.console.runs.models import State
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid

PAGE_SIZE = 50
RECENT = 8


class RunFilter(BaseModel):
    job: str = ""  # a job, a folder or a trigger, by path or as "#id"
    state: State | None = None
    number: Number | None = None
    parent: Number | None = None
    before: Number | None = None
    brief: bool = False

    @field_validator("number", "parent", mode="before")
    @classmethod
    def _without_sign(cls, given: object) -> object:
        """Pages write a run's number as #12."""
        return given.strip().removeprefix("#") if isinstance(given, str) else given

    def query(self, **changes: object) -> str:
        return urlencode(self.model_copy(update=changes).model_dump(mode="json", exclude_defaults=True))


def recent_runs(actor: Actor, job: Node | None) -> dict[str, Any]:
    return list_runs(actor, RunFilter(job=f"#{job.pk}" if job else "", brief=True))


def list_runs(actor: Actor, wanted: RunFilter) -> dict[str, Any]:
    """For runs/list.html."""
    within = _named(actor, wanted.job) if wanted.job else None
    if within and within.kind == "trigger":
        runs = find_runs(actor, None, wanted.state).filter(trigger=within)
    else:
        runs = find_runs(actor, within, wanted.state)
    runs = runs.defer("parameters", "outputs", "error", "reason")
    if wanted.job and not within:
        runs = runs.none()
    if wanted.number is not None:
        runs = runs.filter(pk=wanted.number)
    if wanted.parent is not None:
        runs = runs.filter(parent=wanted.parent)
    if wanted.before is not None:
        runs = runs.filter(pk__lt=wanted.before)
    size = RECENT if wanted.brief else PAGE_SIZE
    found = list(runs[: size + 1])
    note_obstacles(actor, found)
    parents = {run.parent_id for run in found if run.parent_id}
    return {
        "runs": found[:size],
        "visible_parents": set(visible_runs(actor).filter(pk__in=parents).values_list("pk", flat=True)),
        "wanted": wanted,
        "within": within,
        "states": State.choices,
        "rows_url": f"{reverse('run_rows')}?{wanted.query()}",
        "newest": wanted.query(before=None),
        "older": wanted.query(before=found[size - 1].pk) if found[size:] else None,
    }


def _named(actor: Actor, reference: str) -> Node | None:
    try:
        return access.named(reference).permitted(actor).first()
    except Invalid:
        return None
