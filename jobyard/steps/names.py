"""Finds what each name in a program refers to, so that a typo is refused before any step runs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from jobyard.steps.callbacks import URL_NAME
from jobyard.steps.children import TASKS
from jobyard.steps.errors import suggestion
from jobyard.steps.language.scope import Uses
from jobyard.steps.problems import Invalid, Location, Problem
from jobyard.steps.program import CompiledStep, Program, flatten


@dataclass
class _Visible:
    results: dict[str, CompiledStep] = field(default_factory=dict)
    items: frozenset[str] = frozenset()


def names_mentioned(program: Program) -> frozenset[str]:
    """Every folded name that could be a variable."""
    fields = (uses for step in flatten(program.steps) for _, uses in _fields(step))
    uses = Uses.of([*fields, *(output.uses for output in program.outputs.values())])
    return frozenset(
        map(str.casefold, (*uses.variables, *uses.shell_names, *(name for name, _ in uses.names)))
    )


def variables_read(program: Program, variables: Collection[str]) -> set[str]:
    """The folded names, among `variables`, that the program reads. Refuses any name that is unknown."""
    checker = _Checker(program, variables)
    visible = _Visible()
    checker.sequence(program.steps, visible)
    for name, compiled in program.outputs.items():
        checker.check(("outputs", name), compiled.uses, visible)
    if checker.problems:
        raise Invalid(checker.problems)
    return checker.read


def _fields(step: CompiledStep) -> Iterator[tuple[Location, Uses]]:
    for key, compiled in step.inputs.compiled.items():
        yield ("with", key), compiled.uses
    for key, compiled in step.settings.items():
        yield (key,), compiled.uses
    yield ("require",), Uses.of(compiled.uses for compiled in step.require)
    if step.when:
        yield ("when", "value"), step.when[0].uses


class _Checker:
    def __init__(self, program: Program, variables: Collection[str]) -> None:
        self.problems: list[Problem] = []
        self.read: set[str] = set()
        self._spelled = variables
        self._variables = {name.casefold() for name in variables}
        self._steps = {step.key: step for step in flatten(program.steps)}
        setters = (step for step in self._steps.values() if step.type.key == "set_value")
        self._values = {step.fixed("name").casefold() for step in setters}

    def sequence(self, steps: Sequence[CompiledStep], visible: _Visible) -> None:
        for step in steps:
            inside = visible
            if step.type.loops:
                if step.item_name in visible.items or step.item_name in self._values:
                    message = f"The name '{step.item_name}' is taken by an outer loop or a Set Value step."
                    self.problems.append(Problem((*step.location, "with", "as"), message))
                inside = _Visible(dict(visible.results), visible.items | {step.item_name})
            fields = dict(_fields(step))
            # A While tests its condition after each pass too, when that pass's results are there.
            retested = fields.pop(("with", "condition"), None) if step.type.key == "while" else None
            own = _Visible(visible.results, visible.items | {URL_NAME}) if step.has_callback else visible
            for location, uses in fields.items():
                self.check((*step.location, *location), uses, own if location[0] == "with" else visible)
            for children in step.branches.values():
                self.sequence(children, inside)
            if retested:
                self.check((*step.location, "with", "condition"), retested, inside)
            if step.result_fields:
                visible.results[step.key] = step

    def check(self, location: Location, uses: Uses, visible: _Visible) -> None:
        messages = [
            *(self._variable(name, visible) for name in sorted(uses.variables)),
            *(self._bare(name, part, visible) for name, part in sorted(uses.names, key=str)),
            *(self._result(name, part, visible) for name, part in sorted(uses.steps, key=str)),
        ]
        self.read.update(name.casefold() for name in uses.shell_names if name in self._spelled)
        self.problems += [Problem(location, message) for message in dict.fromkeys(messages) if message]

    def _variable(self, name: str, visible: _Visible) -> str | None:
        key = name.casefold()
        if key in self._variables:
            self.read.add(key)
            return None
        if key in visible.items or key in self._values or key in visible.results:
            return f"'{name}' gets its value while the job runs, so write %{{{name}}}."
        return f"There is no variable '{name}'.{suggestion(name, self._spelled)}"

    def _bare(self, name: str, part: str | None, visible: _Visible) -> str | None:
        key = name.casefold()
        if key in visible.items:
            return None
        if key in visible.results and (key in self._variables or key in self._values):
            return (
                f"'{name}' is both a step and a variable. Rename one, or write steps['{name}'] for the step."
            )
        if key in self._variables:
            self.read.add(key)
        if key in self._variables or key in self._values:
            return None
        if key == TASKS and key not in self._steps:
            return self._result(part, None, visible) if part else None
        if key in self._steps:
            return self._result(name, part, visible)
        if key == URL_NAME:
            return f"'{name}' can be read only under the `with` of a step that has `callback: true`."
        known = [*self._spelled, *self._values, *visible.items]
        known += [step.written.name for step in visible.results.values()]
        return f"There is no variable or earlier step '{name}'.{suggestion(name, known)}"

    def _result(self, name: str, part: str | None, visible: _Visible) -> str | None:
        step = self._steps.get(name.casefold())
        if step is None:
            earlier = (step.written.name for step in visible.results.values())
            return f"There is no step '{name}'.{suggestion(name, earlier)}"
        if not step.result_fields:
            return f"Step '{name}' gives no result."
        if step.key not in visible.results:
            return (
                f"The result of step '{name}' cannot be read here: that step comes later, or is inside "
                "a loop that has ended. A Set Value step carries a value out of a loop."
            )
        fields = step.result_fields
        if part is not None and part.casefold() not in {known.casefold() for known in fields}:
            return f"The result of step '{name}' has no '{part}'; it has {', '.join(fields)}."
        return None
