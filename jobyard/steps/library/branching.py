"""Steps that choose which of their children run."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from jobyard.steps.context import Context
from jobyard.steps.contract import Branch, Choose, Effect, Guard, Inputs, Syntax, step
from jobyard.steps.fields import as_list
from jobyard.steps.language.macros import compile_condition

Condition = Annotated[str, Syntax(lambda text, _: compile_condition(text), deferred=True)]


class IfInputs(Inputs):
    condition: Condition
    """One expression that is true or false, such as %{count > 2}."""


@step("if", title="If", category="Flow", icon="git-fork", effect=Effect.PURE, branches=("steps", "else"))
def if_(inputs: IfInputs, context: Context) -> Branch:
    """Runs its steps if a condition is true, and otherwise those under `else`."""
    return Branch("steps" if context.render("condition") else "else")


class SwitchInputs(Inputs):
    value: str
    """Compared, as text, with the values of each case."""


@step(
    "switch",
    title="Switch",
    category="Flow",
    icon="arrows-split",
    effect=Effect.PURE,
    branches=("steps", "else"),
)
def switch(inputs: SwitchInputs, context: Context) -> Choose:
    """Runs the first of its Case steps that lists a value, and otherwise the steps under `else`."""
    return Choose(inputs.value)


class CaseInputs(Inputs):
    equals: Annotated[list[Any], BeforeValidator(as_list), Field(min_length=1)]
    """The values that choose this case."""


@step(
    "case", title="Case", category="Flow", icon="corner-down-right", effect=Effect.PURE, branches=("steps",)
)
def case(inputs: CaseInputs, context: Context) -> Branch:
    """One choice of a Switch."""
    return Branch("steps")


@step(
    "group",
    title="Group",
    category="Flow",
    icon="box-multiple",
    effect=Effect.PURE,
    branches=("steps", "always"),
)
def group(inputs: Inputs, context: Context) -> Guard:
    """Runs its steps as one, and then those under `always`, even after an error, timeout or cancel."""
    return Guard()
