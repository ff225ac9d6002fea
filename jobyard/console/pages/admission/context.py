"""What the pages of runs, jobs, queues and incompatibilities say about admission."""

from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.kinds.incompatibility import members_of
from jobyard.console.runs.admission.explaining import Explainer
from jobyard.console.runs.admission.holding import may_be_held
from jobyard.console.runs.admission.queues import gate_of
from jobyard.console.runs.admission.standing import rules_of, standing_of
from jobyard.console.runs.models import Lock, Run, State
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import visible_objects


def object_admission(actor: Actor, node: Node, rights: set[str]) -> dict[str, Any]:
    if node.kind in RUNNABLE:
        return {"incompatibilities": list(rules_of(actor, node))}
    if node.kind == "queue":
        return standing_context(actor, node) | {"gate": gate_of(node)}
    if node.kind != "incompatibility":
        return {}
    members = members_of(node) if "read" in rights else []
    visible = visible_objects(actor).in_bulk([target.pk for _, target in members])
    listed = [(member, visible.get(target.pk)) for member, target in members]
    return standing_context(actor, node) | {"members": listed}


def standing_context(actor: Actor, node: Node) -> dict[str, Any]:
    explainer, standing = Explainer(actor), standing_of(actor, node)
    shown = [run for listed in standing.values() for run in listed.runs]
    locks = {lock.run_id: lock for lock in Lock.objects.filter(rule=node, run__in=shown)}

    def row(run: Run) -> tuple[Run, str | None, str | None]:
        return run, *(explainer.compared(run, locks[run.pk]) if run.pk in locks else (None, None))

    titles = {"holding": "Running" if node.kind == "queue" else "Holding", "waiting": "Waiting"}
    return {
        "standing": [
            {"title": titles[key], "count": listed.count, "rows": list(map(row, listed.runs))}
            for key, listed in standing.items()
        ]
    }


def run_admission(actor: Actor, run: Run, rights: set[str]) -> dict[str, Any]:
    explainer = Explainer(actor)
    return {
        "blockage": explainer.blockage(run),
        "queue_wait": explainer.queue_wait(run),
        "may_hold": "operate" in rights and may_be_held(run),
        "may_release": "operate" in rights and run.state == State.HELD,
    }


def note_obstacles(actor: Actor, runs: list[Run]) -> None:
    """Puts on each run of a list, as `obstacle`, what keeps it from starting."""
    explainer = Explainer(actor)
    for run in runs:
        vars(run)["obstacle"] = explainer.blockage(run) or explainer.queue_wait(run)
