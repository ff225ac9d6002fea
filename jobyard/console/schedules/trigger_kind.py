"""Saving a trigger, and what saving a schedule or calendar means for the triggers that it steers."""

from collections.abc import Iterator, Sequence

from django.db.models import Q
from django.utils import timezone

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.parameters import bind_parameters
from jobyard.console.refusals import Forbidden
from jobyard.console.schedules import planning
from jobyard.console.schedules.models import Plan
from jobyard.console.schedules.times import timetable_of
from jobyard.console.schedules.trigger_definition import (
    TriggerDefinition,
    declared_parameters,
    given_parameters,
    referred,
    scope_for,
    secret_names,
)
from jobyard.console.tree import access
from jobyard.console.tree.kinds import RUNNABLE, Data, Kind, Slot
from jobyard.console.tree.models import Link, Node, NodeQuerySet
from jobyard.steps.problems import Invalid, Location
from jobyard.steps.values import to_text


class Trigger(Kind):
    key, title, icon, model = "trigger", "Trigger", "alarm", TriggerDefinition
    written_last = True  # the target says which parameters are secret

    def slots(self, data: Data) -> Iterator[Slot]:
        yield Slot(("target",), RUNNABLE, "run")
        yield Slot(("schedule",), ("schedule",), "use")

    def secrets(self, data: Data) -> dict[str, Location]:
        return {name.casefold(): ("secrets", name) for name in data.get("secrets", {})}

    def carry_secrets(self, data: Data, before: Data, stored: set[str]) -> None:
        """A secret that is written among the parameters moves out of them, so no revision holds it."""
        parameters, secret = data.get("parameters", {}), secret_names(referred(data, "target"))
        for name in [name for name in parameters if name.casefold() in secret]:
            value = parameters.pop(name)
            data.setdefault("secrets", {})[name] = None if value is None else to_text(value)
        if not parameters:
            data.pop("parameters", None)
        if len(self.secrets(data)) < len(data.get("secrets", ())):
            raise Invalid.at("secrets", "A secret is given twice; names ignore case.")
        for name, value in data.get("secrets", {}).items():
            if value is None and name.casefold() in stored and before["target"] != data["target"]:
                raise Invalid.at(("secrets", name), "The target has changed, so give this secret again.")

    def fit_copy(self, data: Data, path: str) -> list[str]:
        data["paused"] = True
        return [f"{path} is paused, so that it does not double its original's runs. Resume it when ready."]

    def check(self, actor: Actor, node: Node) -> None:
        target = referred(node.definition, "target")
        zone = timetable_of(referred(node.definition, "schedule")).zone
        scope = scope_for(target, timezone.localdate(timezone=zone), zone)
        bind_parameters(declared_parameters(target), given_parameters(node, target, scope), scope)

    def follow(self, actor: Actor, changed: Sequence[Node]) -> None:
        planning.replan(node for node in changed if node.kind == self.key)
        for node in changed:
            if node.kind in ("schedule", "calendar"):
                steered = steered_by(node)
                _check_steering(actor, node, steered)
                planning.replan(steered.select_related("revision"))

    def removed(self, node: Node) -> None:
        Plan.objects.filter(trigger=node).delete()


def steered_by(node: Node) -> NodeQuerySet:
    """The triggers whose times depend on a schedule or calendar."""
    found, fresh = {node.pk}, {node.pk}
    while fresh:
        users = Link.objects.filter(target__in=fresh, source__kind__in=("schedule", "calendar"))
        fresh = set(users.values_list("source", flat=True)) - found
        found |= fresh
    return Node.objects.filter(kind="trigger", pk__in=Link.objects.filter(target__in=found).values("source"))


def _check_steering(actor: Actor, node: Node, triggers: NodeQuerySet) -> None:
    """The rights that saving each trigger would take, asked for all of them at once."""
    if actor.is_admin:
        return
    barred = ~Q(pk__in=triggers.permitted(actor, "edit"))
    for right in ("run", "use"):
        links = Link.objects.filter(source__in=triggers, right=right)
        allowed = Node.objects.filter(pk__in=links.values("target")).permitted(actor, right)
        barred |= Q(pk__in=links.exclude(target__in=allowed).values("source"))
    if trigger := triggers.filter(barred).first():
        name = trigger.path if access.may(actor, "view", trigger) else "a trigger that you cannot see"
        raise Forbidden(f"{node.path} sets the times of {name}, which you may not save.")
