"""The thread that sleeps until a trigger is due. Each worker has one, apart from its slots."""

import logging
import select
import time
from datetime import datetime, timedelta

from django.utils import timezone

from jobyard.console.engine.firing import fire_due
from jobyard.console.engine.wiring import Pipe
from jobyard.console.schedules import planning

logger = logging.getLogger(__name__)

GLANCE_SECONDS = 1  # a sleep does not notice that the time of day has jumped
SWEEP_SECONDS = 5  # finds a change whose announcement was lost
STANDBY = timedelta(seconds=1)


class Clock:
    """The first worker's is punctual. Each other stands by, and fires what is still due a moment later."""

    def __init__(self, seat: int, changes: Pipe, stop: Pipe) -> None:
        self._lag = seat * STANDBY
        self._changes, self._stop = changes, stop
        self._awake_since = timezone.now()
        self._last: datetime | None = None

    def run(self) -> None:
        while True:
            try:
                wake_at = self.tick()
            except Exception:  # it would take the worker and its steps along
                logger.exception("No trigger can fire.")
                wake_at = None
            if not self._sleep(wake_at):
                return

    def tick(self) -> datetime | None:
        """Gives the time of the next one."""
        now = timezone.now()
        if self._last is None or now < self._last:
            planning.rewind(now)
        self._last = now
        soonest = planning.soonest()
        if soonest and soonest + self._lag <= now:
            fire_due(now, self._awake_since)
            soonest = planning.soonest()
        return soonest + self._lag if soonest else None

    def _sleep(self, wake_at: datetime | None) -> bool:
        """Whether to carry on."""
        sweep_at = time.monotonic() + SWEEP_SECONDS
        while True:
            left = (wake_at - timezone.now()).total_seconds() if wake_at else GLANCE_SECONDS
            ready, _, _ = select.select(
                [self._stop, self._changes], [], [], min(max(0, left), GLANCE_SECONDS)
            )
            if self._stop in ready:
                return False
            if self._changes.drain() or left <= 0 or time.monotonic() >= sweep_at:
                return True
