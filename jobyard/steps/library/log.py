from typing import Annotated

from jobyard.steps.context import Context
from jobyard.steps.contract import Effect, Inputs, Multiline, step


class LogInputs(Inputs):
    message: Annotated[str, Multiline()]
    """The text to write."""


@step("log", title="Log", category="General", icon="message", effect=Effect.PURE)
def log(inputs: LogInputs, context: Context) -> None:
    """Writes a line to the run's log."""
    context.log(inputs.message)
