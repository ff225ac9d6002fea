import time

import pytest


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def finish(self, run):
        """Wakes the run whenever it parks. Gives the lengths of its pauses."""
        pauses = []
        while run.advance().state == "waiting":
            pauses.append(run.outcome.wake_at - self.now)
            self.now = run.outcome.wake_at
        return pauses


@pytest.fixture
def clock(monkeypatch):
    stopped = Clock()
    monkeypatch.setattr(time, "time", lambda: stopped.now)
    return stopped
