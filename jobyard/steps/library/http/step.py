"""The HTTP Request step."""

import time

from jobyard.steps.callbacks import Answer, Callback, masker_for, token_in
from jobyard.steps.context import RESUMABLE, Context
from jobyard.steps.contract import step
from jobyard.steps.errors import StepError
from jobyard.steps.fields import describe_seconds
from jobyard.steps.library.http.calling import call
from jobyard.steps.library.http.fields import HttpInputs, HttpOutputs
from jobyard.steps.masking import Masker


@step("http", title="HTTP Request", category="Web services", icon="world")
def http(inputs: HttpInputs, context: Context) -> HttpOutputs:
    """Calls a web service, and can then wait for its callback without holding a worker."""
    callback = context.callback
    if callback is None:
        return call(inputs, context, Masker())
    if "until" not in context.progress:
        _start(inputs, context, callback)
    until = context.progress["until"]
    is_over = time.time() >= until
    answer = callback.answer(close=is_over)
    if answer is None and not is_over:
        context.park(f"the callback of step '{callback.step_name}'", until)
    outputs = HttpOutputs(**context.progress.pop("reply"))
    if answer is None:
        raise StepError(f"No callback came within {describe_seconds(inputs.callback_timeout)}.", outputs)
    return _conclude(answer, outputs, context)


def _start(inputs: HttpInputs, context: Context, callback: Callback) -> None:
    until = callback.open(inputs.callback_timeout)
    try:
        reply = call(inputs, context, masker_for(token_in(callback.url)))
    except StepError as error:
        if callback.answer(close=True) is None:
            raise
        # The work is done, and a retry would do it again.
        context.log(f"The callback has come, so this error is passed over: {error}")
        failed = error.result
        reply = (
            failed
            if isinstance(failed, HttpOutputs)
            else HttpOutputs(status=None, headers={}, text="", json=None)
        )
    context.progress.update({"until": until, "reply": dict(reply), RESUMABLE: True})


def _conclude(answer: Answer, outputs: HttpOutputs, context: Context) -> HttpOutputs:
    outputs.message, outputs.result = answer.message, answer.result
    said = f": {answer.message}" if answer.message else "."
    if answer.status == "error":
        raise StepError(f"The service reported an error{said}", outputs)
    if answer.status == "warning":
        context.warn(f"The service reported a warning{said}")
    else:
        context.log(f"The service reported success{said}")
    return outputs
