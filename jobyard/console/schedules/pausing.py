"""Pausing and resuming a trigger. Its definition is the one place that says which it is."""

from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.console.tree.saving import amend
from jobyard.steps.problems import Invalid


def get_trigger(actor: Actor, trigger_id: int, right: str = "view") -> Node:
    node = access.get_object(actor, trigger_id, right)
    if node.kind != "trigger":
        raise Invalid.at((), f"{node.path} is not a trigger.")
    return node


def set_paused(actor: Actor, trigger_id: int, paused: bool) -> Node:
    with write_transaction():
        trigger = get_trigger(actor, trigger_id, "operate")
        rest = dict(trigger.definition)
        if rest.pop("paused", False) != paused:
            if paused:
                amend(actor, trigger, rest | {"paused": True}, "trigger.pause")
            else:
                amend(actor, trigger, rest, "trigger.resume")
    return trigger
