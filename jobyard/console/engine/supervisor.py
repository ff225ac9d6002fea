"""Runs the web process and the workers of one machine, and replaces any that dies or hangs."""

import gc
import logging
import multiprocessing
import os
import select
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.db import connections

from jobyard.console.engine.recovery import recover
from jobyard.console.engine.wiring import HEARTBEAT_SECONDS, Pipe, Wiring
from jobyard.console.engine.worker import Worker
from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run
from jobyard.console.schedules import planning

logger = logging.getLogger(__name__)

MOST_WORKERS = 4
RESPAWN_SECONDS = 1
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@dataclass
class _Child:
    name: str
    main: Callable[[], None]
    process: BaseProcess | None = None
    started: float = float("-inf")
    silence: float = 0


class Supervisor:
    """The caller holds the home's lock, so no other process is running any of its runs."""

    def __init__(self, slots: int, web: Callable[[Wiring], None]) -> None:
        workers = min(slots, os.cpu_count() or 1, MOST_WORKERS)
        self._wiring = Wiring(workers)
        self._children = [_Child("web process", partial(web, self._wiring))]
        for seat in range(workers):
            share = len(range(seat, slots, workers))
            self._children.append(_Child(f"worker {seat + 1}", partial(self._work, seat, share)))
        self._signals = Pipe()
        self._stop_requests = 0

    def run(self, on_stopping: Callable[[], None]) -> None:
        """Until SIGINT or SIGTERM, which lets current steps end. A second signal does not wait for them."""
        announcing.install(self._wiring)
        planning.on_change(self._wiring.plans_changed)
        recover(Run.objects.all())
        connections.close_all()
        gc.freeze()  # so that the children go on sharing the pages of all that is imported
        for number in _STOP_SIGNALS:
            signal.signal(number, self._request_stop)
        while not self._stop_requests:
            self._replace_dead()
            self._watch()
        on_stopping()
        web, *workers = self._children
        self._stop(workers)  # first, so that people can still watch and cancel the last steps
        self._stop([web])
        recover(Run.objects.all())

    def _stop(self, children: list[_Child]) -> None:
        processes = [child.process for child in children if child.process]
        for process in processes:
            process.terminate()
        while any(process.is_alive() for process in processes) and self._stop_requests < 2:
            self._watch()
        for process in processes:
            process.kill()
            process.join()

    def _work(self, seat: int, slots: int) -> None:
        Worker(self._wiring, seat, slots).run()

    def _request_stop(self, *_: object) -> None:
        self._stop_requests += 1
        self._signals.send()

    def _processes(self) -> list[BaseProcess]:
        return [child.process for child in self._children if child.process and child.process.is_alive()]

    def _replace_dead(self) -> None:
        for child in self._children:
            if (
                child.process and child.process.is_alive()
            ) or time.monotonic() < child.started + RESPAWN_SECONDS:
                continue
            if child.process:
                logger.error(
                    "The %s ended with status %s, and is replaced.", child.name, child.process.exitcode
                )
                child.process.close()
            child.process = multiprocessing.get_context("fork").Process(target=self._enter, args=[child.main])
            # A child unblocks these once it has its own handlers.
            signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
            child.process.start()
            signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
            child.started, child.silence = time.monotonic(), 0

    def _enter(self, main: Callable[[], None]) -> None:
        os.close(self._wiring.lifeline.writer)
        main()

    def _watch(self) -> None:
        living = self._processes()
        pause = HEARTBEAT_SECONDS if len(living) == len(self._children) else 0.1
        before = time.monotonic()
        select.select([self._signals.reader, *(process.sentinel for process in living)], [], [], pause)
        self._signals.drain()
        # Time in which this process was itself suspended is not held against the others.
        elapsed = min(time.monotonic() - before, pause)
        heard = self._wiring.heartbeats.drain()
        for child in self._children:
            if child.process in living and child.process:
                child.silence = 0 if child.process.pid in heard else child.silence + elapsed
                if child.silence > settings.SILENT_SECONDS:
                    logger.error("The %s sends no heartbeat, and is killed.", child.name)
                    child.process.kill()
