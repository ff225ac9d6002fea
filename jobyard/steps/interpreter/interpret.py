"""The interpreter's entry point."""

import math
from dataclasses import dataclass, field

from jobyard.steps import limits
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.attempts import StepRunner
from jobyard.steps.interpreter.execution import Execution, check_size
from jobyard.steps.interpreter.frame import Frame
from jobyard.steps.interpreter.signals import FAILURES, Parked, Stop
from jobyard.steps.program import Program
from jobyard.steps.values import Value

NO_STEPS = "No step is enabled, so nothing was done."


@dataclass(frozen=True)
class Outcome:
    state: str
    error: str = ""
    failed_step: str = ""
    outputs: dict[str, Value] = field(default_factory=dict)
    wake_at: float | None = None
    waiting_for: str = ""
    cancels_ignored: int = 0  # by the steps that it is parked in


def interpret(program: Program, execution: Execution) -> Outcome:
    """Runs until the end or until parked. The caller stores the outcome with the journal's last batch."""
    left_early = False
    try:
        StepRunner(execution).run_sequence(program.steps, Frame())
    except Parked as parked:
        return Outcome(
            "waiting",
            wake_at=None if parked.until == math.inf else parked.until,
            waiting_for=parked.reason,
            cancels_ignored=parked.cancels_ignored,
        )
    except Stop as stop:
        if stop.kind in FAILURES:
            blame = f"Step '{stop.step}': " if stop.step and stop.kind != "cancelled" else ""
            return Outcome(stop.kind, blame + stop.message, stop.step)
        left_early = True
    if not any(step.written.enabled for step in program.steps):
        execution.log(NO_STEPS)
        return Outcome("warning", NO_STEPS)
    return conclude(program, execution, left_early)


def conclude(program: Program, execution: Execution, left_early: bool) -> Outcome:
    outputs = {}
    for name, compiled in program.outputs.items():
        try:
            outputs[name] = compiled.render(execution.scope)
            check_size(outputs, "With it, the whole of the job's outputs", limits.PARAMETER_BYTES)
        except StepError as error:
            outputs.pop(name, None)
            message = execution.masker.text(f"Output '{name}' has no value: {error}")
            execution.log(message)
            if not left_early:  # an early exit may well leave some outputs without their steps
                return Outcome("failed", message)
    return Outcome("warning" if execution.checkpoint.warnings else "succeeded", outputs=outputs)
