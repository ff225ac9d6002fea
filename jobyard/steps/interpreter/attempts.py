"""Takes steps through their attempts: conditions, delay, timeout, retries and the error action.

A step whose journal entry is finished is not run again; its result and its effect on the flow are
replayed. So the same walk starts, wakes, recovers and restarts a run.
"""

import logging
import time
import traceback
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from jobyard.steps import limits
from jobyard.steps.context import RESUMABLE
from jobyard.steps.contract import Effect, Plan
from jobyard.steps.errors import StepError
from jobyard.steps.fields import describe_seconds
from jobyard.steps.interpreter.execution import Execution, StepContext, check_size
from jobyard.steps.interpreter.frame import Frame
from jobyard.steps.interpreter.journal import Entry
from jobyard.steps.interpreter.plans import (
    PlanRunner,
    children_kept,
    reopened,
    restore_result,
    undone_by_clean_up,
)
from jobyard.steps.interpreter.signals import FAILURES, Stop
from jobyard.steps.program import CompiledStep

logger = logging.getLogger(__name__)

LONGEST_ERROR = 4_000
WORKER_DIED = "Its worker died while it was running, so its outcome is unknown."


class StepRunner:
    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._journal = execution.journal
        self._scope = execution.scope
        self._latest = execution.checkpoint.latest

    def run_sequence(self, steps: Sequence[CompiledStep], frame: Frame) -> None:
        for step in steps:
            entry = self._entry_for(step, frame)
            while entry.finished_at is None:
                entry = self._attempt(step, entry, frame)
            self._execution.show_result(step, entry)
            if entry.is_failure:
                raise Stop(entry.state, entry.error, entry.notes.get("origin", entry.name))
            if leave := entry.notes.get("leave"):
                raise Stop(leave)

    def _entry_for(self, step: CompiledStep, frame: Frame) -> Entry:
        entry = self._latest.get(step.key)
        if entry is None or entry.number < frame.since:
            self._execution.between_steps(frame)
            return self._journal.open(step.key, step.written.name, step.type.key, frame.iteration)
        if entry.is_failure and (entry.reused or (frame.owner and entry.number < frame.owner.number)):
            return self._next_attempt(step, entry)  # the run was restarted, or an outer step retried
        if frame.owner and undone_by_clean_up(step, entry, frame.owner):
            return self._next_attempt(step, entry)
        if entry.finished_at is not None:
            restore_result(self._execution, step, entry)
        elif entry.state == "running" and "plan" not in entry.progress:
            return self._recover(step, entry)
        return entry

    def _recover(self, step: CompiledStep, entry: Entry) -> Entry:
        if RESUMABLE in entry.progress or (step.type.effect is Effect.PURE and not step.branches):
            return entry
        entry.error = WORKER_DIED
        self._finish(entry, "lost")
        if step.type.effect is Effect.CHANGES and not step.written.idempotent:
            self._execution.log(f"Step '{entry.name}' is lost. {WORKER_DIED}")
            return entry
        self._execution.log(f"Step '{entry.name}' is run again: its worker died, and it is safe to repeat.")
        return self._next_attempt(step, entry, due=0, retried=entry.notes.get("retried", 0))

    def _next_attempt(self, step: CompiledStep, last: Entry, **notes: float) -> Entry:
        self._scope.results.pop(step.key, None)
        entry = self._journal.open(step.key, step.written.name, step.type.key, last.iteration)
        entry.attempt = last.attempt + 1
        entry.progress = reopened(step, last.progress) or children_kept(last)
        entry.notes = {key: last.notes[key] for key in ("admitted", "warned") if key in last.notes} | notes
        return entry

    def _attempt(self, step: CompiledStep, entry: Entry, frame: Frame) -> Entry:
        """Gives the entry, finished, or else that of the next attempt."""
        try:
            if entry.started_at is None and not self._admit(step, entry, frame):
                self._finish(entry, "skipped")
                return entry
            self._perform(step, entry, frame)
        except Stop as stop:
            if stop.kind in FAILURES:
                self._execution.stop_children(entry, frame)
                return self._failed(step, entry, frame, stop)
            entry.notes["leave"] = stop.kind
        except StepError as error:
            if error.result is not None:
                entry.result = dict(error.result)
            return self._failed(step, entry, frame, Stop("failed", str(error)))
        except Exception as error:
            logger.error(
                "Step type %s raised:\n%s", step.type.key, self._execution.masker.text(traceback.format_exc())
            )
            return self._failed(step, entry, frame, Stop("failed", f"{type(error).__name__}: {error}"))
        if "warning" in entry.notes:
            entry.error = self._shown(entry.notes.pop("warning"))
            self._execution.count_warning(frame)
        self._finish(entry, "warning" if entry.error or "warned" in entry.notes else "succeeded")
        return entry

    def _admit(self, step: CompiledStep, entry: Entry, frame: Frame) -> bool:
        if not step.written.enabled:
            return False
        if step.when and "admitted" not in entry.notes:
            if not step.is_wanted(self._scope):
                return False
            entry.notes["admitted"] = True
        if "delay" in step.settings and "due" not in entry.notes:
            entry.notes["due"] = time.time() + step.setting("delay", self._scope)
        if "due" in entry.notes:
            reason = f"attempt {entry.attempt} of" if entry.attempt > 1 else "the delay before"
            self._execution.sleep_until(entry.notes["due"], f"{reason} step '{entry.name}'", entry, frame)
            self._execution.between_steps(frame)
        if "plan" not in entry.progress:
            for condition, text in zip(step.require, step.written.require, strict=True):
                if not condition.render(self._scope):
                    raise StepError(f"The requirement {text} is not met.")
        if "timeout" in step.settings:
            entry.notes["timeout"] = step.setting("timeout", self._scope)
        return True

    def _perform(self, step: CompiledStep, entry: Entry, frame: Frame) -> None:
        if entry.started_at is None:
            entry.started_at = time.time()
        timeout = entry.notes.get("timeout")
        if timeout and entry.started_at + timeout < frame.deadline:
            overdue = f"It did not finish within its timeout of {describe_seconds(timeout)}.", entry.name
            frame = replace(frame, deadline=entry.started_at + timeout, overdue=overdue)
        if entry.state != "running":
            entry.state = "running"
            self._journal.changed(entry)
        if not step.branches:
            self._keep_result(entry, self._call(step, entry, frame))
            return
        runner = PlanRunner(self._execution, step, entry, frame, self.run_sequence)
        if "plan" not in entry.progress:
            plan = self._call(step, entry, frame)
            assert isinstance(plan, Plan)
            runner.adopt(plan)
        runner.carry_out()

    def _call(self, step: CompiledStep, entry: Entry, frame: Frame) -> BaseModel | Plan | None:
        context = StepContext(self._execution, step, entry, frame)
        inputs = step.inputs.render(
            context.callback.seen_in(self._scope) if context.callback else self._scope
        )
        if step.type.effect is not Effect.PURE:
            self._journal.flush()
            self._execution.tick(frame)  # the commit may have brought news of a cancel
        return step.type.run(inputs, context)

    def _keep_result(self, entry: Entry, outputs: BaseModel | Plan | None) -> None:
        if isinstance(outputs, BaseModel):
            result = dict(outputs)
            check_size(result, "Its result")
            entry.result = result

    def _failed(self, step: CompiledStep, entry: Entry, frame: Frame, stop: Stop) -> Entry:
        entry.error = self._shown(stop.message)
        entry.notes.pop("warning", None)
        if stop.step and stop.step != entry.name:
            entry.notes["origin"] = stop.step
        elif stop.kind == "failed":
            item = f" (pass {entry.iteration})" if entry.iteration else ""
            self._execution.log(f"Step '{entry.name}'{item} failed: {entry.error}")
        if stop.kind != "failed" or time.time() >= frame.deadline:
            self._finish(entry, stop.kind)
            return entry
        pause = self._retry_pause(step, entry)
        if pause is None:
            self._apply_error_action(step, entry, frame)
        self._finish(entry, "failed")
        if pause is None:
            return entry
        return self._next_attempt(
            step, entry, due=time.time() + pause, retried=entry.notes.get("retried", 0) + 1
        )

    def _retry_pause(self, step: CompiledStep, entry: Entry) -> float | None:
        retried = entry.notes.get("retried", 0)
        try:
            retries, pause = step.setting("retries", self._scope), step.setting("retry_delay", self._scope)
        except StepError as error:
            self._execution.log(f"Step '{entry.name}' is not retried. {error}")
            return None
        if retried >= retries:
            return None
        pause = min(pause * step.written.retry_backoff**retried, limits.DURATION_SECONDS)
        after = f" in {describe_seconds(pause)}" if pause else ""
        self._execution.log(f"Retry {retried + 1} of {retries} of step '{entry.name}'{after}.")
        return float(pause)

    def _apply_error_action(self, step: CompiledStep, entry: Entry, frame: Frame) -> None:
        action = step.written.on_error
        if action == "fail_job":
            return
        entry.ignored = True
        self._execution.checkpoint.ignored_errors += 1
        if action == "warn":
            self._execution.count_warning(frame)
        outcome = "the job goes on"
        if action == "stop_sequence":
            entry.notes["leave"] = "break" if step.in_loop else "exit"
            outcome = "the loop ends here" if step.in_loop else "the job ends here"
        self._execution.log(
            f"The error in step '{entry.name}' is ignored, and {outcome} (on_error: {action})."
        )

    def _finish(self, entry: Entry, state: str) -> None:
        entry.state = state
        entry.finished_at = time.time()
        entry.log_end = self._execution.checkpoint.log_size
        self._journal.changed(entry)

    def _shown(self, message: str) -> str:
        masked = self._execution.masker.text(message)[:LONGEST_ERROR]
        return masked.replace("\0", "\ufffd").encode(errors="replace").decode()
