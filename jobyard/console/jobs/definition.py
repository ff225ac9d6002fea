"""A job's definition, and its compiled form."""

import functools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from jobyard.console.database import execute
from jobyard.console.jobs.parameters import Parameter
from jobyard.console.jobs.patience import Retries, WrittenDuration
from jobyard.console.tree import access, paths
from jobyard.console.tree.kinds import RUNNABLE, Data, Slot, list_slots
from jobyard.console.tree.models import Node, Revision
from jobyard.console.tree.variables import Declarations, Variable, WithVariables
from jobyard.steps.contract import Reference, marker
from jobyard.steps.definition import Step, walk
from jobyard.steps.fields import Identifier
from jobyard.steps.inputs import input_fields
from jobyard.steps.language.macros import compile_value
from jobyard.steps.names import names_mentioned
from jobyard.steps.problems import Location, validate
from jobyard.steps.program import Program, compile_program, flatten
from jobyard.steps.registry import step_types
from jobyard.steps.variables import reachable

BUILT_INS = {
    "run_id": "The run's number. A restart keeps that of the run that it carries on.",
    "job_name": "The job's name.",
    "job_path": "The job's path.",
    "business_date": "The day that the run is for, fixed when it is submitted.",
    "submitted_by": "The name of the user who submitted the run.",
}


class JobDefinition(WithVariables):
    """Steps that run one after another on a worker."""

    enabled: bool = True
    """A disabled job can be started only by hand, by someone who could save it."""
    queue: str = access.DEFAULT_QUEUE
    """Where it runs."""
    expires_after: WrittenDuration = None
    """A run that has not started this long after it was due ends as expired."""
    retries: Retries = None
    """How many times a failed run is restarted from its failure, from 0 to 99."""
    retry_delay: WrittenDuration = None
    """A pause before each of those restarts."""
    parameters: list[Parameter] = []
    """Values that are given when a run is submitted."""
    steps_enabled: bool = True
    """Switches all the steps off at once."""
    steps: list[Step] = []
    outputs: dict[Identifier, JsonValue] = {}
    """Worked out after the last step, and kept with the run."""

    def declared_names(self) -> list[str]:
        return [*super().declared_names(), *(parameter.name for parameter in self.parameters)]


@dataclass(frozen=True)
class CompiledJob:
    stored: Data
    definition: JobDefinition
    program: Program
    mentions: frozenset[str]  # every folded name that could turn out to be a variable
    uses_objects: bool  # whether a step refers to another object

    def variables(self, node: Node, declarations: Declarations) -> dict[str, Variable]:
        """All that its steps can read, by folded name."""
        built_ins = {name: Variable(name) for name in BUILT_INS}
        parameters = {item.name.casefold(): Variable(item.name) for item in self.definition.parameters}
        return built_ins | declarations.visible_from(node, self.stored) | parameters

    def secret_names(self, node: Node) -> set[str]:
        """The folded names of the parameters and variables that it mentions and that hold a secret."""
        variables = self.variables(node, Declarations())
        secret = {item.name.casefold() for item in self.definition.parameters if item.type == "secret"}
        secret |= {key for key, variable in variables.items() if variable.secret}
        return secret | {key for key in self.mentions if secret & reachable([key], variables)}


def compile_job(data: Data) -> CompiledJob:
    definition = validate(JobDefinition, data)
    steps = definition.steps
    if not definition.steps_enabled:
        steps = [step.model_copy(update={"enabled": False}) for step in steps]
    program = compile_program(steps, definition.outputs)
    uses_objects = any(_reference_inputs(step.type.key) for step in flatten(program.steps))
    return CompiledJob(data, definition, program, names_mentioned(program), uses_objects)


# By kind. A job set adds its own, and is then treated as a job wherever variables and parameters matter.
COMPILERS: dict[str, Callable[[Data], CompiledJob]] = {"job": compile_job}


def compile_node(node: Node) -> CompiledJob:
    return COMPILERS[node.kind](node.definition)


@functools.lru_cache(maxsize=500)
def job_at(revision_id: int) -> CompiledJob:
    """For committed revisions only: the id of one that is rolled back is given out again."""
    kind, data = Revision.objects.values_list("node__kind", "definition").get(pk=revision_id)
    return COMPILERS[kind](data)


def queue_of(data: Data) -> Node:
    number = access.id_in(data.get("queue", ""))
    queues = access.named(access.DEFAULT_QUEUE) if number is None else Node.objects.filter(pk=number)
    return queues.select_related("revision").get()


def queue_settings(data: Data) -> Data:
    """The current definition of a job's queue. Plain SQL, as it is read each time a run starts or wakes."""
    number = access.id_in(data.get("queue", ""))
    column, value = ("key", paths.key_of(access.DEFAULT_QUEUE)) if number is None else ("id", number)
    joined = "tree_node n JOIN tree_revision r ON r.id = n.revision_id"
    rows = execute(f"SELECT r.definition FROM {joined} WHERE n.{column} = %s", value)
    return dict(json.loads(rows[0][0])) if rows else {}


def job_slots(data: Data) -> Iterator[Slot]:
    if "queue" in data:
        yield Slot(("queue",), ("queue",))
    yield from list_slots(data, "associations", ("connection", *RUNNABLE, "object_list", "folder"))
    for location, step in walk(data.get("steps")):
        if step["type"] == "start_jobs":
            yield from started_slots(location, step.get("with", {}))
            continue
        for key, reference in _reference_inputs(step["type"]):
            written = step.get("with", {}).get(key)
            # One with a macro is chosen at run time, from among the associations.
            if written is not None and compile_value(written).constant:
                yield Slot((*location, "with", key), reference.kinds, reference.right)


def started_slots(location: Location, written: Data) -> Iterator[Slot]:
    """The jobs that the `with` of a Start Jobs step names outright."""
    listed = written["jobs"] if isinstance(written.get("jobs"), list) else []
    places = [
        (("jobs", index, "target"), item.get("target"))
        for index, item in enumerate(listed)
        if isinstance(item, dict)
    ]
    for place, target in [(("template",), written.get("template")), *places]:
        if target is not None and compile_value(target).constant:
            for right in ("run", "edit") if written.get("reset_origin") else ("run",):
                yield _PathOrIdSlot((*location, "with", *place), RUNNABLE, right)


class _PathOrIdSlot(Slot):
    def get(self, data: Data) -> str:
        target = self.holder(data)[self.location[-1]]
        return f"#{target}" if type(target) is int else str(target)


@functools.cache
def _reference_inputs(type_key: str) -> list[tuple[str, Reference]]:
    fields = input_fields(step_types()[type_key].inputs) if type_key in step_types() else {}
    return [(key, reference) for key, field in fields.items() if (reference := marker(field, Reference))]
