"""An object's definition, laid out for someone who may read it."""

from collections.abc import Iterator
from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.connections import secret_fields
from jobyard.console.jobs.definition import queue_of
from jobyard.console.pages.outline import in_order, outline
from jobyard.console.pages.sets.diagram import boxes_of, diagram_of
from jobyard.console.runs.access import visible_runs
from jobyard.console.tree import references
from jobyard.console.tree.kinds import RUNNABLE, Data
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.searching import visible_objects
from jobyard.console.tree.variables import Declarations
from jobyard.steps.registry import connection_types
from jobyard.steps.values import to_json


def definition_context(actor: Actor, node: Node) -> dict[str, Any]:
    data = references.shown(actor, node.kind, node.definition)
    context: dict[str, Any] = {"definition": data, "listed": _listed(actor, node)}
    if node.kind in (*RUNNABLE, "folder"):
        context["variables"] = list(_variables(actor, node))
    if node.kind == "job":
        queue = queue_of(node.definition)
        context["queue"] = visible_objects(actor).filter(pk=queue.pk).first()
        context["lines"] = list(in_order(outline(data)))
    if node.kind == "job_set":
        context["diagram"] = diagram_of(node.definition, boxes_of(actor, node.definition))
    if node.kind in RUNNABLE:
        context["outputs"] = list(data.get("outputs", {}).items())
    if node.kind == "connection":
        context |= _connection(data)
    return context


def _listed(actor: Actor, node: Node) -> list[Node | None]:
    """Its associations or members, with None for each that the actor cannot see."""
    found = references.targets(node.kind, node.definition)
    ids = [target.pk for slot, target in found if slot.location[0] in ("associations", "members")]
    visible = visible_objects(actor).in_bulk(ids)
    return [visible.get(number) for number in ids]


def _variables(actor: Actor, node: Node) -> Iterator[dict[str, Any]]:
    """Its own, and those that it inherits from folders that the actor may read."""
    found = [
        (variable.owner, variable)
        for _, variable in sorted(Declarations().visible_from(node).items())
        if variable.owner and not (variable.stored and variable.stored.role == StoredValue.Role.CONCEALED)
    ]
    readable = set(Node.objects.filter(pk__in={owner.pk for owner, _ in found}).permitted(actor, "read"))
    setters = {variable.stored.run_id for _, variable in found if variable.stored and variable.stored.run_id}
    linkable = set(visible_runs(actor).filter(pk__in=setters).values_list("pk", flat=True))
    for owner, variable in found:
        if owner not in readable:
            continue
        row: dict[str, Any] = {"name": variable.name, "owner": owner, "secret": variable.secret}
        if not variable.secret:
            row["value"] = row["declared"] = owner.definition["variables"][variable.name]
            if stored := variable.stored:
                row["value"], row["set_at"] = to_json(variable.stored_value()), stored.changed_at
                row["set_by"] = stored.run_id if stored.run_id in linkable else None
        yield row


def _connection(data: Data) -> dict[str, Any]:
    secret = secret_fields(data)
    return {
        "connection_type": connection_types()[data["type"]].title,
        "settings": [(name, value, name in secret) for name, value in data.get("with", {}).items()],
    }
