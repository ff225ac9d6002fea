"""A worker process: a thread for each slot, one for the clock, and a main thread that listens for cancels."""

import logging
import os
import secrets
import select
import signal
import socket
import threading
import time
import traceback

from django.conf import settings
from django.db import OperationalError
from django.utils import timezone

from jobyard.console.engine.advancing import advance
from jobyard.console.engine.claiming import claim, next_wake
from jobyard.console.engine.clock import Clock
from jobyard.console.engine.deadlines import watch_deadlines
from jobyard.console.engine.holding import HeldRun
from jobyard.console.engine.recovery import recover
from jobyard.console.engine.wiring import HEARTBEAT_SECONDS, Pipe, Wiring
from jobyard.console.runs.models import Run
from jobyard.steps.context import Host
from jobyard.steps.processes import Reaper

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5  # finds work whose announcement was lost


class Worker:
    def __init__(self, wiring: Wiring, seat: int, slots: int) -> None:
        self._wiring = wiring
        self._cancels = wiring.cancels[seat]
        self._slots = slots
        self._seat = f"{socket.gethostname()}/{seat + 1}/"
        self._name = self._seat + secrets.token_hex(4)
        self._held: dict[int, HeldRun] = {}
        self._turn = threading.Lock()  # held by the one idle slot that looks for work
        self._shutdown = threading.Event()
        self._alarm = Pipe()  # written by a stop signal, and never drained
        self._done = Pipe()
        self._clock = Clock(seat, wiring.plans[seat], stop=self._alarm)

    def run(self) -> None:
        """Until SIGTERM; then each run finishes its current step and parks."""
        reaper = Reaper.start(self._name)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        # Any thread may be the one to get a signal, so it arrives through a pipe.
        signal.set_wakeup_fd(self._alarm.writer)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        # A slot that dies takes the process along, so that its run is recovered like any other.
        threading.excepthook = _crash
        threading.Thread(
            target=self._run_slots, args=[Host(settings.HOME, self._name, reaper)], daemon=True
        ).start()
        threading.Thread(target=self._clock.run, daemon=True).start()
        threading.Thread(target=watch_deadlines, args=[self._shutdown], daemon=True).start()
        self._listen()
        reaper.close()

    def _listen(self) -> None:
        lifeline = self._wiring.lifeline
        pipes = [self._done, self._cancels, lifeline, self._alarm]
        while True:
            self._wiring.heartbeats.send(os.getpid())
            ready, _, _ = select.select(pipes, [], [], HEARTBEAT_SECONDS)
            if lifeline in ready:
                os._exit(1)  # the reaper ends whatever steps are running
            if self._done in ready:
                return
            if self._alarm in ready:
                pipes.remove(self._alarm)
                self._shutdown.set()
                for run_id in self._held.copy():
                    logger.warning("Waiting for the current step of run %s.", run_id)
            self._cancels.drain()
            self._note_cancels()

    def _note_cancels(self) -> None:
        if held := self._held.copy():
            cancelled = Run.objects.filter(pk__in=held, cancel_requests__gt=0)
            for run_id, requests in cancelled.values_list("pk", "cancel_requests"):
                held[run_id].cancel_requests = requests

    def _run_slots(self, host: Host) -> None:
        # Whatever is running in this seat was left by the worker that this one replaces.
        recover(Run.objects.filter(worker__startswith=self._seat))
        threads = [threading.Thread(target=self._slot, args=[host], daemon=True) for _ in range(self._slots)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self._done.send()

    def _slot(self, host: Host) -> None:
        while held := self._next_run(host):
            try:
                advance(held)
            except Exception as error:
                logger.error("Run %s broke off:\n%s", held.run_id, held.masker.text(traceback.format_exc()))
                cause = f"A fault in Jobyard ({type(error).__name__}; see the server's log) broke it off"
                recover(Run.objects.filter(pk=held.run_id, epoch=held.run.epoch), cause)
            finally:
                if self._held.get(held.run_id) is held:
                    del self._held[held.run_id]

    def _next_run(self, host: Host) -> HeldRun | None:
        with self._turn:
            while not self._shutdown.is_set():
                try:
                    if run := claim(self._name):
                        break
                    pause = min(SWEEP_SECONDS, (next_wake() - timezone.now()).total_seconds())
                except OperationalError as error:
                    logger.error("No run can be claimed: %s", error)
                    pause = SWEEP_SECONDS
                self._wait(pause)
            else:
                return None
            held = self._held[run.pk] = HeldRun(run, host, self._shutdown)
            if len(self._held) >= self._slots:
                self._wiring.work_ready()  # another worker must take over the watch
            return held

    def _wait(self, seconds: float) -> None:
        work, until = self._wiring.work, time.monotonic() + seconds
        # Every idle worker wakes, but only the one that gets the message asks the database.
        while select.select([work, self._alarm], [], [], max(0, until - time.monotonic()))[0] == [work]:
            if work.drain():
                return


def _crash(failure: threading.ExceptHookArgs) -> None:
    logger.critical("A worker has failed.", exc_info=failure.exc_value)
    os._exit(1)
