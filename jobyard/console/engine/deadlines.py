"""The thread that expires runs. It needs no slot, so it works while all of them are busy."""

import logging
import threading

from django.db import OperationalError

from jobyard.console.runs.admission.expiring import expire_overdue

logger = logging.getLogger(__name__)

GLANCE_SECONDS = 1


def watch_deadlines(shutdown: threading.Event) -> None:
    while not shutdown.wait(GLANCE_SECONDS):
        try:
            while expire_overdue():
                pass
        except OperationalError as error:
            logger.error("No run can be expired: %s", error)
