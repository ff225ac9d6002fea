"""Finds and signals all that a command started, including what left its process group."""

import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress

import psutil

from jobyard.steps.processes import marker

PAUSE_SECONDS = 0.02


class Family:
    """The processes in some sessions, those that carry some markers, and their descendants."""

    def __init__(self, sessions: Collection[int], markers: Collection[str]) -> None:
        self._sessions = frozenset(sessions)
        self._markers = tuple(markers)  # whole markers, or their beginnings
        self._members: set[psutil.Process] = set()

    def terminate(self) -> None:
        """Asks each member to end, once. What they start in order to clean up is left alone."""
        self._search()
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)  # a stopped process cannot act on TERM

    def is_alive(self) -> bool:
        self._members = set(filter(_is_running, self._members))
        # One search can miss a process that forks and exits, or is loading a program, just then.
        return bool(self._members or self._search() or self._search())

    def kill(self, pause: Callable[[float], object] = time.sleep) -> None:
        """Returns when no member is left that we have the right to signal."""
        while self._search() or self._search():
            if not self._signal(signal.SIGKILL):
                return
            pause(PAUSE_SECONDS)

    def _signal(self, number: int) -> bool:
        """False if every member refused the signal."""
        refused = 0
        for leader in self._sessions:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader, number)  # unlike a list of pids, this cannot miss a new child
        for process in self._members:
            try:
                process.send_signal(0 if os.getpgid(process.pid) in self._sessions else number)
            except (psutil.AccessDenied, PermissionError):
                refused += 1
            except (psutil.NoSuchProcess, ProcessLookupError):
                pass
        return refused < len(self._members)

    def _search(self) -> bool:
        # A process belongs to the family if its parent does, or the leader of its session.
        followers: defaultdict[int, list[psutil.Process]] = defaultdict(list)
        found = list(filter(_is_running, self._members))
        for pid in set(psutil.pids()) - {0, os.getpid()}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                session = os.getsid(pid)
                followers[process.ppid()].append(process)
                followers[session].append(process)
                if session in self._sessions or self._is_marked(process):
                    found.append(process)
        for process in found:
            found.extend(followers.pop(process.pid, ()))
        self._members = set(filter(_is_running, set(found)))
        return bool(self._members)

    def _is_marked(self, process: psutil.Process) -> bool:
        return process.environ().get(marker.VARIABLE, "").startswith(self._markers)


def _is_running(process: psutil.Process) -> bool:
    try:
        # A process whose first thread has ended looks like a zombie while the others go on.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def kill_leftovers(worker: str, run_ids: Collection[int]) -> None:
    """Kills what a dead worker's commands left running for these runs, and waits until it is gone."""
    if run_ids:
        Family((), [marker.of_run(worker, run_id) for run_id in run_ids]).kill()
