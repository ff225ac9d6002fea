"""The state of a run on its worker, and the `Context` that its steps see."""

import math
import time
from typing import Any, NoReturn

from jobyard.steps import limits
from jobyard.steps.children import TASKS, Child, StartRequest
from jobyard.steps.context import Connection, Host
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.callback import AttemptCallback
from jobyard.steps.interpreter.frame import Frame
from jobyard.steps.interpreter.journal import Checkpoint, Entry, Journal
from jobyard.steps.interpreter.server import Server
from jobyard.steps.interpreter.signals import CANCELLED, Parked, Stop
from jobyard.steps.language.scope import Scope
from jobyard.steps.masking import Masker
from jobyard.steps.program import CompiledStep
from jobyard.steps.values import Value, encode

LONGEST_SLEEP = 1.0  # a longer pause parks the run


class Execution:
    def __init__(self, server: Server, checkpoint: Checkpoint, scope: Scope, masker: Masker) -> None:
        self.server = server
        self.journal = Journal(server, checkpoint)
        self.checkpoint = checkpoint
        self.scope = scope
        self.masker = masker
        scope.values = checkpoint.values

    def log(self, line: str) -> None:
        self.journal.write_log(self.masker.text(line) + "\n")

    def tick(self, frame: Frame) -> None:
        self.journal.flush_if_due()
        if self.server.cancel_requests > frame.cancels_ignored:
            raise Stop("cancelled", CANCELLED)
        if time.time() >= frame.deadline:
            raise Stop("failed", *frame.overdue)

    def between_steps(self, frame: Frame) -> None:
        self.tick(frame)
        if self.server.stopping:
            raise Parked(time.time(), "the server to start again", frame.cancels_ignored)

    def sleep_until(self, when: float, reason: str, entry: Entry, frame: Frame) -> None:
        """Leaves the entry `waiting` if it had to wait."""
        self.tick(frame)
        while (now := time.time()) < when:
            if entry.state != "waiting":
                entry.state = "waiting"
                self.journal.changed(entry)
            wake = min(when, frame.deadline)
            if wake - now > LONGEST_SLEEP:
                raise Parked(wake, reason, frame.cancels_ignored)
            time.sleep(max(0, min(wake - now, 0.02)))
            self.tick(frame)

    def stop_children(self, entry: Entry, frame: Frame) -> None:
        """A step that is cancelled or overdue ends only after the runs that it waits for."""
        if "children" in entry.progress and self.server.stop_children():
            entry.state = "waiting"
            self.journal.changed(entry)
            ignored = max(frame.cancels_ignored, self.server.cancel_requests)
            raise Parked(math.inf, "the jobs that it started to stop", ignored)

    def show_result(self, step: CompiledStep, entry: Entry) -> None:
        """Lets later steps read a finished attempt."""
        if step.written.on_error != "fail_job":
            self.scope.results[step.key] = {
                "state": entry.state,
                "error": entry.error,
                **(entry.result or {}),
            }
        elif entry.result is not None:
            self.scope.results[step.key] = entry.result
        if step.type.key == "start_jobs" and step.key in self.scope.results:
            task = {step.written.name: self.scope.results[step.key]}
            self.scope.results[TASKS] = self.scope.results.get(TASKS, {}) | task

    def count_warning(self, frame: Frame | None) -> None:
        self.checkpoint.warnings += 1
        while frame and frame.owner:
            frame.owner.notes["warned"] = True
            self.journal.changed(frame.owner)
            frame = frame.parent


class StepContext:
    __slots__ = ("_entry", "_execution", "_frame", "_step", "callback")

    def __init__(self, execution: Execution, step: CompiledStep, entry: Entry, frame: Frame) -> None:
        self._execution = execution
        self._step = step
        self._entry = entry
        self._frame = frame
        self.callback = (
            AttemptCallback(execution.server.callbacks, entry, frame) if step.has_callback else None
        )

    @property
    def run_id(self) -> int:
        return self._execution.server.run_id

    @property
    def host(self) -> Host:
        return self._execution.server.host

    @property
    def author_had_host(self) -> bool:
        return self._execution.server.author_had_host

    @property
    def progress(self) -> dict[str, Value]:
        return self._entry.progress

    def log(self, line: str) -> None:
        self._execution.log(line)

    def output(self) -> "_LogStream":
        return _LogStream(self._execution)

    def tick(self) -> None:
        self._execution.tick(self._frame)

    def render(self, field: str) -> Any:
        return self._step.inputs.compiled[field].render(self._execution.scope)

    def warn(self, message: str) -> None:
        self._entry.notes["warning"] = message
        self.log(f"Warning from step '{self._entry.name}': {message}")

    def sleep_until(self, when: float, reason: str) -> None:
        self._execution.sleep_until(when, reason, self._entry, self._frame)

    def park(self, reason: str, until: float = math.inf) -> NoReturn:
        self.tick()
        self._entry.state = "waiting"
        self._execution.journal.changed(self._entry)
        raise Parked(min(until, self._frame.deadline), reason, self._frame.cancels_ignored)

    def connection(self, reference: str, type_key: str) -> Connection:
        return self._execution.server.connection(reference, type_key)

    def run_children(self, request: StartRequest) -> list[Child]:
        return self._execution.server.run_children(request, self._entry)

    def set_value(self, name: str, value: Value) -> None:
        check_size(value, f"The value of '{name}'")
        self._execution.checkpoint.values[name.casefold()] = value
        self._execution.journal.batch.values_changed = True

    def set_variable(self, reference: str, name: str, value: Value) -> None:
        check_size(value, f"The value of '{name}'")
        self._execution.server.set_variable(reference, name, value)


class _LogStream:
    def __init__(self, execution: Execution) -> None:
        self._journal = execution.journal
        self._masked = execution.masker.stream()

    def write(self, text: str) -> None:
        self._journal.write_log(self._masked.feed(text))
        self._journal.flush_if_due()  # a fast writer fills many megabytes between two ticks

    def close(self) -> None:
        self._journal.write_log(self._masked.close())


def check_size(value: Value, what: str, limit: int = limits.VALUE_BYTES) -> None:
    if len(encode(value)) > limit:
        raise StepError(f"{what} is larger than {limit // limits.MIB} MiB.")
