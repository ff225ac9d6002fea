"""What the page of a run shows, under the viewer's rights."""

from typing import Any

from django.db.models import Q

from jobyard.console.accounts.actors import Actor
from jobyard.console.pages.admission.context import run_admission
from jobyard.console.pages.objects.context import may_start
from jobyard.console.pages.runs.progress import Attempt, progress_of
from jobyard.console.pages.sets.family import family_context
from jobyard.console.pages.sets.progress import set_run_context
from jobyard.console.runs.journal import attempts_of
from jobyard.console.runs.models import RESTARTABLE, Run
from jobyard.console.tree import access, references

MOST_EXCEPTIONS = 5


def run_context(actor: Actor, run: Run) -> dict[str, Any]:
    rights = access.rights_on(actor, run.node)
    stored = run.revision.definition
    is_set = run.node.kind == "job_set"
    if is_set:
        steps = []
    elif "read" in rights:
        steps = list(progress_of(run, references.shown(actor, "job", stored)))
    else:  # steps that have not run are known only from the definition
        steps = [step for step in progress_of(run, stored) if step.latest]
    restart = run.restarts.values_list("pk", flat=True).first()
    return {
        "run": run,
        **family_context(actor, run),
        **(set_run_context(actor, run, rights) if is_set else {}),
        "node": None if run.node.deleted_at else run.node,
        "rights": rights,
        **run_admission(actor, run, rights),
        "steps": steps,
        "failed_step": next((step for step in steps if step.line.name == run.failed_step), None),
        "error": run.error.removeprefix(f"Step '{run.failed_step}': "),
        "restart": restart,
        "exceptions": _exceptions(run),
        "values": [
            (title, list(values.items()))
            for title, values in (("Parameters", run.parameters), ("Outputs", run.outputs))
            if values and "logs" in rights
        ],
        "may_cancel": "operate" in rights and not run.is_finished,
        "may_restart": (
            "operate" in rights and run.state in RESTARTABLE and not restart and may_start(actor, run.node)
        ),
    }


def _exceptions(run: Run) -> list[Attempt]:
    """The first errors that were ignored or overridden, which a loop's later passes would hide.

    Finding them may read the whole journal, so it waits until the page has stopped refreshing.
    """
    if not run.is_finished:
        return []
    rows = attempts_of(run.pk).filter(Q(ignored=True) | ~Q(forced="")).defer("private", "masked_result")
    return [Attempt(row) for row in rows[: min(run.ignored_errors + run.forced_steps, MOST_EXCEPTIONS)]]
