"""A trigger's definition, and the parameters that it gives to a run."""

from datetime import date, tzinfo
from typing import Literal

from pydantic import Field, JsonValue

from jobyard.console.jobs.parameters import Parameter
from jobyard.console.tree.kinds import Data, Definition
from jobyard.console.tree.models import Node
from jobyard.console.tree.secrets import secrets_of
from jobyard.console.tree.variables import Secret
from jobyard.steps.errors import MacroError
from jobyard.steps.fields import Identifier
from jobyard.steps.language.macros import compile_value
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value

SUBMITTER = "(trigger)"


class TriggerDefinition(Definition):
    """Starts a job or job set at the times of a schedule."""

    target: str
    """The job or job set to start."""
    schedule: str
    """When to start it."""
    missed: Literal["once", "skip", "all"] = "once"
    """For times that passed while the server was down: run the latest once, skip them, or run them all."""
    overlap: Literal["queue", "skip", "allow"] = "queue"
    """While an earlier run of this trigger is unfinished: queue behind it, skip the time, or run anyway."""
    priority: int = Field(default=0, ge=-100, le=100)
    """Higher goes first when runs wait for a slot."""
    paused: bool = False
    """Times that pass while it is paused are not made up for."""
    parameters: dict[Identifier, JsonValue] = {}
    """For the target. Macros can read the business date, as in %{add_days(business_date, -1)}."""
    secrets: dict[Identifier, Secret | None] = {}
    """The target's secret parameters. They are stored encrypted, and never shown again."""


def referred(data: Data, key: Literal["target", "schedule"]) -> Node:
    """Of a stored definition."""
    return Node.objects.select_related("revision").get(pk=data[key].removeprefix("#"))


def declared_parameters(target: Node) -> list[Parameter]:
    return [Parameter.model_validate(item) for item in target.definition.get("parameters", ())]


def secret_names(target: Node) -> set[str]:
    return {item.name.casefold() for item in declared_parameters(target) if item.type == "secret"}


def scope_for(target: Node, day: date, zone: tzinfo, submitter: str = SUBMITTER) -> Scope:
    names = {"job_name": target.name, "job_path": target.path, "submitted_by": submitter}
    return Scope({"business_date": day.isoformat(), **names}, zone)


def given_parameters(trigger: Node, target: Node, scope: Scope) -> dict[str, Value]:
    """With macros worked out and secrets filled in."""
    given = {}
    for name, written in trigger.definition.get("parameters", {}).items():
        try:
            given[name] = compile_value(written, typed=True).render(scope)
        except MacroError as error:
            raise Invalid.at(("parameters", name), str(error)) from None
    for name in trigger.definition.get("secrets", ()):
        if name.casefold() not in secret_names(target):  # a run would show it
            raise Invalid.at(("secrets", name), "The target has no secret parameter of this name.")
    return given | secrets_of(trigger) if "secrets" in trigger.definition else given


def as_written(value: JsonValue) -> JsonValue:
    """What to put in a definition so that it gives exactly this value."""
    if isinstance(value, str):
        return value.replace("${", "$${").replace("%{", "%%{")
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    return [as_written(item) for item in value] if isinstance(value, list) else value
