"""A set's compiled form. It passes for a job whose steps are its members, so variables work alike in both."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jobyard.console.jobs.definition import CompiledJob, JobDefinition
from jobyard.console.sets.definition import JobSetDefinition, Links, forerunners, resolved_links
from jobyard.console.tree.kinds import Data
from jobyard.steps.context import Context
from jobyard.steps.contract import Inputs, Outputs, step
from jobyard.steps.definition import Step
from jobyard.steps.inputs import CompiledInputs
from jobyard.steps.language.scope import Uses
from jobyard.steps.names import names_mentioned
from jobyard.steps.problems import Invalid, validate
from jobyard.steps.program import CompiledStep, Program, compile_program

_AS_IN_A_JOB = ("enabled", "expires_after", "retries", "retry_delay", "parameters", "variables", "secrets")
_PUBLIC = ("run", "state")  # of a member's result; the rest takes the right `logs`


class MemberInputs(Inputs):
    parameters: dict[str, Any] = {}


class MemberResult(Outputs):
    run: int | None
    state: str
    outputs: dict[str, Any]
    error: str


@step("member", title="Member", category="Job sets", icon="player-play")
def MEMBER(inputs: MemberInputs, context: Context) -> MemberResult:
    """Describes what a member takes and gives. It is no step of the library: the engine starts members."""
    raise TypeError("A member of a set cannot run as a step.")


@dataclass(frozen=True)
class CompiledSet(CompiledJob):
    written: JobSetDefinition
    links: Links
    members: dict[str, CompiledStep]  # by folded name
    looked_into: frozenset[str]  # the folded names of members whose outputs or errors it reads
    steering: frozenset[str]  # those of them that the parameters of other members read

    def parameters_of(self, name: str) -> CompiledInputs:
        return self.members[name.casefold()].inputs


def compile_set(data: Data) -> CompiledSet:
    written = validate(JobSetDefinition, data)
    links = resolved_links(written)
    before = forerunners(links)
    members = {member.name.casefold(): _compile(written, index) for index, member in enumerate(written.steps)}
    in_order = [members[name.casefold()] for name in before] or list(members.values())
    program = Program(in_order, compile_program([], written.outputs).outputs)
    reads = []
    for member in in_order:
        for key, part in _reads(Uses.of(field.uses for field in member.inputs.compiled.values()), members):
            name = members[key].written.name
            if name not in before.get(member.written.name, ()):
                message = f"'{name}' cannot be read here: no link leads from it to this member."
                raise Invalid.at((*member.location, "parameters"), message)
            reads.append((key, part))
    shared = {key: getattr(written, key) for key in _AS_IN_A_JOB}
    steering = frozenset(key for key, part in reads if part not in _PUBLIC)
    by_outputs = _reads(Uses.of(output.uses for output in program.outputs.values()), members)
    looked_into = steering | {key for key, part in by_outputs if part not in _PUBLIC}
    return CompiledSet(
        data, JobDefinition(**shared), program, names_mentioned(program), False,
        written, links, members, looked_into, steering,
    )  # fmt: skip


def _compile(definition: JobSetDefinition, index: int) -> CompiledStep:
    member = definition.steps[index]
    written = Step.model_construct(name=member.name, type=MEMBER.key)
    compiled = CompiledStep(written, MEMBER, ("steps", index), False, member.name.casefold())
    try:
        compiled.inputs = CompiledInputs(MemberInputs, {"parameters": member.parameters})
    except Invalid as error:
        raise error.within("steps", index) from None
    return compiled


def _reads(uses: Uses, members: dict[str, CompiledStep]) -> Iterator[tuple[str, str]]:
    for name, part in uses.names | uses.steps:
        if name.casefold() in members:
            yield name.casefold(), (part or "").casefold()
