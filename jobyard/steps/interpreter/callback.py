"""The callback of one attempt of a step."""

import copy
import time

from jobyard.steps.callbacks import URL_NAME, Answer, CallbackStore
from jobyard.steps.interpreter.frame import Frame
from jobyard.steps.interpreter.journal import Entry
from jobyard.steps.language.scope import Scope


class AttemptCallback:
    def __init__(self, store: CallbackStore, entry: Entry, frame: Frame) -> None:
        self.url = store.new_url()
        self.step_name = entry.name
        self._store = store
        self._number = entry.number
        self._frame = frame

    def seen_in(self, scope: Scope) -> Scope:
        """The scope of the step's own fields."""
        own = copy.copy(scope)
        own.loop_items = {**scope.loop_items, URL_NAME: self.url}
        return own

    def open(self, seconds: float) -> float:
        until = time.time() + seconds
        self._store.open(
            self._number, self.url, min(until, self._frame.deadline), self._frame.cancels_ignored
        )
        return until

    def answer(self, *, close: bool) -> Answer | None:
        return self._store.answer(self._number, close=close)
