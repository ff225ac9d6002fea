import time

from jobyard.steps.context import Context
from jobyard.steps.contract import Effect, Inputs, step
from jobyard.steps.fields import Duration, describe_seconds


class WaitInputs(Inputs):
    duration: Duration
    """Seconds, or text such as 30s, 5m or 2h."""


@step("wait", title="Wait", category="General", icon="hourglass", effect=Effect.PURE)
def wait(inputs: WaitInputs, context: Context) -> None:
    """Pauses. A pause of more than a second holds no worker, and survives a restart."""
    until = context.progress.setdefault("until", time.time() + inputs.duration)
    context.sleep_until(until, f"a pause of {describe_seconds(inputs.duration)}")
