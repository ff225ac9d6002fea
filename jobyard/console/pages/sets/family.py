"""The runs above and below a run, as far as the viewer may see them."""

from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.runs.listing import RunFilter, list_runs
from jobyard.console.runs.access import visible_runs
from jobyard.console.runs.models import Run


def family_context(actor: Actor, run: Run) -> dict[str, Any]:
    """For sets/ancestors.html and sets/children.html."""
    children = list_runs(actor, RunFilter(parent=run.pk, brief=True))
    return {"ancestors": _ancestors(actor, run), "children": children if children["runs"] else None}


def _ancestors(actor: Actor, run: Run) -> list[Run | None]:
    """From the top down, with None for each that is hidden."""
    ids, parent = [], run.parent_id
    while parent:
        ids.append(parent)
        parent = Run.objects.values_list("parent", flat=True).get(pk=parent)
    visible = visible_runs(actor).only("name").in_bulk(ids)
    return [visible.get(number) for number in reversed(ids)]
