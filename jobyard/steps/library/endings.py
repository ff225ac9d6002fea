"""Steps that end a loop or the job."""

from typing import Literal

from jobyard.steps.context import Context
from jobyard.steps.contract import Effect, Inputs, step
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.signals import Stop


@step("break", title="Break", category="Flow", icon="player-eject", effect=Effect.PURE)
def break_(inputs: Inputs, context: Context) -> None:
    """Ends the innermost loop. The job goes on after it."""
    raise Stop("break")


class ExitInputs(Inputs):
    outcome: Literal["success", "warning"] = "success"
    """How the job ends."""
    message: str = ""
    """Why; it is written to the log."""


@step("exit", title="Exit", category="Flow", icon="door-exit", effect=Effect.PURE)
def exit_(inputs: ExitInputs, context: Context) -> None:
    """Ends the job early, without an error."""
    if inputs.outcome == "warning":
        context.warn(inputs.message or "The job ended early.")
    elif inputs.message:
        context.log(inputs.message)
    raise Stop("exit")


class FailInputs(Inputs):
    message: str
    """The error to show."""


@step("fail", title="Fail", category="Flow", icon="alert-octagon", effect=Effect.PURE)
def fail(inputs: FailInputs, context: Context) -> None:
    """Fails with a message of your own."""
    raise StepError(inputs.message or "The job failed on purpose, with an empty message.")
