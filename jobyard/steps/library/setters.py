"""Steps that keep a value: for the rest of the run, or for later runs."""

from typing import Annotated, Any

from jobyard.steps.context import Context
from jobyard.steps.contract import AnyValue, Effect, Inputs, Reference, step
from jobyard.steps.fields import Identifier


class SetValueInputs(Inputs):
    name: Identifier
    """Later steps read the value as %{name}."""
    value: Annotated[Any, AnyValue()]
    """Text, or =%{...} to keep a number, list or record as it is."""


@step("set_value", title="Set Value", category="Variables", icon="equal", effect=Effect.PURE)
def set_value(inputs: SetValueInputs, context: Context) -> None:
    """Keeps a value for the rest of this run, also beyond the loop that sets it."""
    context.set_value(inputs.name, inputs.value)


class SetVariableInputs(Inputs):
    target: Annotated[str, Reference(("folder", "job"), right="edit")]
    """The folder or job that declares the variable."""
    name: Identifier
    """The variable or secret to change."""
    value: Annotated[Any, AnyValue()]
    """Text, or =%{...} to keep a number, list or record as it is."""


@step("set_variable", title="Set Variable", category="Variables", icon="variable", effect=Effect.REPEATABLE)
def set_variable(inputs: SetVariableInputs, context: Context) -> None:
    """Changes a variable for runs that start later. This run keeps the value that it started with."""
    context.set_variable(inputs.target, inputs.name, inputs.value)
