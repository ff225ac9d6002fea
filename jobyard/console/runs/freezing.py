"""Fixes a run's variables as it starts, with every secret that its log and results must not show."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.utils import timezone

from jobyard.console.jobs.associations import Reach
from jobyard.console.jobs.definition import CompiledJob
from jobyard.console.runs.creating import built_ins
from jobyard.console.runs.models import Run
from jobyard.console.tree.secrets import secrets_of
from jobyard.console.tree.variables import Declarations, Variable
from jobyard.steps.errors import MacroError
from jobyard.steps.masking import Masker
from jobyard.steps.names import variables_read
from jobyard.steps.values import Value, to_text
from jobyard.steps.variables import evaluate, needed


@dataclass
class Frozen:
    variables: dict[str, Value] | None = None  # by spelled name; None until the run starts
    secrets: list[str] = field(default_factory=list)

    def masker(self) -> Masker:
        masker = Masker()
        for secret in self.secrets:
            masker.add(secret)
        return masker


def freeze(frozen: Frozen, run: Run, job: CompiledJob, parameters: dict[str, Value]) -> None:
    """Raises Invalid or MacroError if what the job reads has gone. The secrets are noted even so."""
    frozen.secrets += [parameters[item.name] for item in job.definition.parameters if item.type == "secret"]
    if job.uses_objects:
        connections = Reach(run.node, job).connections()
        frozen.secrets += [secret for node in connections for secret in secrets_of(node).values()]
    if not job.mentions:
        frozen.variables = {}
        return
    given = {name.casefold(): value for name, value in (built_ins(run) | parameters).items()}
    visible = job.variables(run.node, Declarations())
    keys = needed(variables_read(job.program, {variable.name for variable in visible.values()}), visible)
    filled = {key: _filled(visible[key], given) for key in keys}
    frozen.secrets += [
        text for variable in filled.values() if variable.secret for text in _texts(variable.value)
    ]
    frozen.variables = evaluate(keys, filled, timezone.get_default_timezone())


def _filled(variable: Variable, given: dict[str, Value]) -> Variable:
    if variable.owner is None:
        return replace(variable, value=given[variable.name.casefold()])
    if variable.stored:
        return replace(variable, value=variable.stored_value(), formula=None)
    if variable.secret:
        raise MacroError(f"The secret '{variable.name}' has been removed.")
    return variable


def _texts(value: Value) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield to_text(value)
