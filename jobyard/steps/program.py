"""Turns written steps into a program: types looked up, macros parsed, structure checked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from jobyard.steps import limits
from jobyard.steps.contract import Compiled, StepType
from jobyard.steps.definition import BRANCHES, Step
from jobyard.steps.errors import StepError, suggestion
from jobyard.steps.fields import seconds
from jobyard.steps.inputs import CompiledInputs, input_fields
from jobyard.steps.language.macros import Template, compile_condition, compile_pattern, compile_value
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import Invalid, Location, Problem
from jobyard.steps.registry import step_types
from jobyard.steps.values import Value, to_text

Parsed = TypeVar("Parsed")


def _retry_count(value: Value) -> float:
    text = to_text(value).strip()
    if not (text.isascii() and text.isdigit() and len(text) < 4 and int(text) <= limits.RETRIES):
        raise ValueError(f"This should be a whole number from 0 to {limits.RETRIES}.")
    return int(text)


def _time_limit(value: Value) -> float:
    if not (limit := seconds(value)):
        raise ValueError("A timeout is more than 0. Leave it out for no limit.")
    return limit


_SETTINGS: dict[str, Callable[[Value], float]] = {
    "delay": seconds,
    "timeout": _time_limit,
    "retries": _retry_count,
    "retry_delay": seconds,
}


@dataclass(eq=False)
class CompiledStep:
    written: Step
    type: StepType
    location: Location
    in_loop: bool
    key: str
    inputs: CompiledInputs = field(init=False)
    item_name: str = ""
    settings: dict[str, Compiled] = field(default_factory=dict)
    when: tuple[Compiled, Any] | None = None
    require: list[Compiled] = field(default_factory=list)
    branches: dict[str, list["CompiledStep"]] = field(default_factory=dict)

    def setting(self, name: str, scope: Scope) -> float:
        """A delay, timeout or retry setting; 0 if it is not set."""
        if name not in self.settings:
            return 0
        try:
            return _SETTINGS[name](self.settings[name].render(scope))
        except ValueError as error:
            raise StepError(f"{name}: {error}") from None

    def is_wanted(self, scope: Scope) -> bool:
        """Whether its `when`, if it has one, holds."""
        return not self.when or bool(self.when[1].search(to_text(self.when[0].render(scope))))

    @cached_property
    def result_fields(self) -> list[str]:
        """What later steps can read. Those that outlive its failure can ask how it went."""
        declared = list(self.type.outputs.model_fields) if self.type.outputs else []
        return declared if self.written.on_error == "fail_job" else [*declared, "state", "error"]

    @cached_property
    def has_callback(self) -> bool:
        return self.type.inputs.has_callback(self.written.with_)

    def fixed(self, key: str) -> Any:
        """An input that takes no macros, as written or else its default."""
        return self.written.with_.get(key, input_fields(self.type.inputs)[key].default)

    def descendants(self) -> Iterator["CompiledStep"]:
        for children in self.branches.values():
            yield from flatten(children)


def flatten(steps: Sequence[CompiledStep]) -> Iterator[CompiledStep]:
    for step in steps:
        yield step
        yield from step.descendants()


@dataclass(frozen=True)
class Program:
    steps: list[CompiledStep]
    outputs: dict[str, Compiled]


def compile_program(steps: Sequence[Step], outputs: Mapping[str, Value]) -> Program:
    compiler = _Compiler()
    program = Program(compiler.sequence(steps, ("steps",), None), {})
    for name, value in outputs.items():
        if compiled := compiler.attempt(("outputs", name), compile_value, value):
            program.outputs[name] = compiled
    if compiler.problems:
        raise Invalid(compiler.problems)
    return program


def _compile_inputs(kind: StepType, written: Mapping[str, Value]) -> CompiledInputs:
    for key in written:
        if key in Step.model_fields and key not in input_fields(kind.inputs):
            raise Invalid.at(key, "This belongs beside `with`, not under it.")
    return CompiledInputs(kind.inputs, written)


class _Compiler:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._names: set[str] = set()

    def attempt(self, location: Location, parse: Callable[..., Parsed], *arguments: Any) -> Parsed | None:
        try:
            return parse(*arguments)
        except Invalid as error:
            self.problems += error.within(*location).problems
        except ValueError as error:
            self._refuse(location, str(error))
        return None

    def sequence(
        self, steps: Sequence[Step], at: Location, parent: CompiledStep | None
    ) -> list[CompiledStep]:
        compiled = (self._step(step, (*at, index), parent) for index, step in enumerate(steps))
        return [step for step in compiled if step]

    def _refuse(self, location: Location, message: str) -> None:
        self.problems.append(Problem(location, message))

    def _step(self, written: Step, at: Location, parent: CompiledStep | None) -> CompiledStep | None:
        key = written.name.casefold()
        if key in self._names:
            self._refuse((*at, "name"), "Another step has this name.")
        self._names.add(key)
        kind = step_types().get(written.type)
        if kind is None:
            hint = suggestion(written.type, step_types())
            self._refuse((*at, "type"), f"There is no step type '{written.type[:100]}'.{hint}")
            return None
        step = CompiledStep(written, kind, at, bool(parent and (parent.in_loop or parent.type.loops)), key)
        if inputs := self.attempt((*at, "with"), _compile_inputs, kind, written.with_):
            step.inputs = inputs
            step.item_name = step.fixed("as").casefold() if kind.loops else ""
        self._check_place(step, parent)
        self._options(step)
        for branch in BRANCHES:
            if branch in kind.branches:
                step.branches[branch] = self.sequence(written.branch(branch), (*at, branch), step)
            elif written.branch(branch):
                self._refuse((*at, branch), f"A step of type {kind.key} has no '{branch}'.")
        return step

    def _check_place(self, step: CompiledStep, parent: CompiledStep | None) -> None:
        among_cases = parent is not None and parent.type.key == "switch" and step.location[-2] == "steps"
        if among_cases != (step.type.key == "case"):
            message = (
                "A Switch holds Case steps; put this inside one."
                if among_cases
                else "A Case belongs in a Switch."
            )
            self._refuse((*step.location, "type"), message)
        if step.type.key == "break" and not step.in_loop:
            self._refuse((*step.location, "type"), "Break belongs inside a loop. Use Exit to end the job.")

    def _options(self, step: CompiledStep) -> None:
        written, at = step.written, step.location
        for name, read in _SETTINGS.items():
            value = getattr(written, name)
            if value not in (None, "") and (
                compiled := self.attempt((*at, name), compile_value, value, True)
            ):
                step.settings[name] = compiled
                if compiled.constant:
                    self.attempt((*at, name), read, value)
        if written.when and written.when.matches:
            value = self.attempt((*at, "when", "value"), Template, written.when.value)
            pattern = self.attempt((*at, "when", "matches"), compile_pattern, written.when.matches)
            if value and pattern:
                step.when = value, pattern
        conditions = (self.attempt((*at, "require"), compile_condition, text) for text in written.require)
        step.require = [condition for condition in conditions if condition]
