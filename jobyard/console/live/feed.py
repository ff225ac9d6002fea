"""Reads what a watcher of a run has not seen yet. It all comes from the database, so nothing is missed."""

import time
from collections.abc import Iterator
from typing import Any

from jobyard.console.live.changes import RECHECK_SECONDS
from jobyard.console.live.identity import Scope, actor_of
from jobyard.console.runs import logs
from jobyard.console.runs.access import get_run
from jobyard.console.runs.admission.explaining import Explainer
from jobyard.console.runs.journal import attempts_of, latest_attempts
from jobyard.console.runs.models import Run, State
from jobyard.console.runs.showing import step_data

Message = dict[str, Any]

MOST_STEPS = 1_000  # further behind than this, a watcher gets only the last attempt of each step


class Feed:
    def __init__(self, scope: Scope, run_id: int, offset: int) -> None:
        self._scope = scope
        self._run_id = run_id
        self._offset = offset
        self._checked_at = float("-inf")
        self._state: Message | None = None
        self._last_step = 0
        self._open_steps: dict[int, str] = {}
        self.behind = False
        self.ended = False

    def check_rights(self) -> None:
        self._actor = actor_of(self._scope)
        get_run(self._actor, self._run_id, "logs")
        self._checked_at = time.monotonic()

    def read(self) -> list[Message]:
        """A final state is the last message of all."""
        if time.monotonic() - self._checked_at >= RECHECK_SECONDS / 2:
            self.check_rights()
        run = Run.objects.only("state", "finished_at", "waiting_for", "log_size").get(pk=self._run_id)
        messages = [] if run.is_finished else list(self._state_change(run))
        messages += self._steps()
        if self._offset < run.log_size:
            text, self._offset = logs.read_piece(self._run_id, self._offset, run.log_size)
            messages.append({"type": "log", "offset": self._offset, "text": text})
        self.behind = self._offset < run.log_size
        self.ended = run.is_finished and not self.behind
        return [*messages, *self._state_change(run)] if self.ended else messages

    def _state_change(self, run: Run) -> Iterator[Message]:
        state: Message = {"type": "state", "state": run.state, "waiting_for": run.waiting_for or None}
        if run.waiting_for and run.state in (State.BLOCKED, State.QUEUED):
            state |= Explainer(self._actor).data(Run.objects.get(pk=run.pk))
        if state != self._state:
            self._state = state
            yield state

    def _steps(self) -> Iterator[Message]:
        attempts = attempts_of(self._run_id)
        new = attempts.filter(number__gt=self._last_step)
        if new[MOST_STEPS:].exists():
            new = latest_attempts(self._run_id).filter(number__gt=self._last_step)
        for attempt in [*attempts.filter(number__in=list(self._open_steps)), *new]:
            if self._open_steps.pop(attempt.number, None) != attempt.state:
                yield {"type": "step", **step_data(attempt, details=True)}
            if attempt.finished_at is None:
                self._open_steps[attempt.number] = attempt.state
            self._last_step = max(self._last_step, attempt.number)
