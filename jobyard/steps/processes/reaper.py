"""A small process that outlives a worker just long enough to kill the commands it was running."""

import gc
import os
import signal
import threading
from contextlib import suppress
from typing import NoReturn, Self

from jobyard.steps.processes.family import Family
from jobyard.steps.processes.marker import of_worker


class Reaper:
    """The worker's end of the pipe. The pipe closes however the worker ends, `kill -9` included."""

    def __init__(self, pid: int, pipe: int) -> None:
        self.pid = pid
        self._pipe: int | None = pipe
        self._lock = threading.Lock()

    @classmethod
    def start(cls, worker: str) -> Self:
        """Forks, so call it before the worker has threads."""
        reading, writing = os.pipe()
        ready, unready = os.pipe()
        pid = os.fork()
        if pid == 0:
            _become_reaper(worker, reading)
        os.close(reading)
        os.close(unready)
        os.read(ready, 1)  # returns when the reaper, safe in its own session, closes its copy
        os.close(ready)
        return cls(pid, writing)

    def watch(self, pid: int, marker: str) -> None:
        self._send(f"watch {pid} {marker}\n")

    def release(self, pid: int) -> None:
        self._send(f"release {pid}\n")

    def close(self) -> None:
        """Kills whatever is still watched, and waits for the reaper to end."""
        with self._lock:
            if self._pipe is None:
                return
            os.close(self._pipe)
            self._pipe = None
        with suppress(ChildProcessError):
            os.waitpid(self.pid, 0)

    def _send(self, line: str) -> None:
        # Work goes on without a reaper: recovery's `kill_leftovers` is the second line of defence.
        with self._lock, suppress(BrokenPipeError):
            if self._pipe is not None:
                os.write(self._pipe, line.encode())


def _become_reaper(worker: str, pipe: int) -> NoReturn:
    try:
        gc.disable()  # collecting an inherited object could close a descriptor that is in use again
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        os.setsid()
        for descriptor in {int(name) for name in os.listdir("/dev/fd")} - {pipe}:  # noqa: PTH208
            with suppress(OSError):
                os.close(descriptor)
        watched = _read_until_closed(pipe)
        if watched:
            own = of_worker(worker)
            Family(watched, [mark for mark in watched.values() if mark.startswith(own)]).kill()
    finally:
        os._exit(0)


def _read_until_closed(pipe: int) -> dict[int, str]:
    watched: dict[int, str] = {}
    for line in os.fdopen(pipe, encoding="ascii"):
        verb, pid, *mark = line.split()
        if verb == "watch":
            watched[int(pid)] = "".join(mark)
        else:
            watched.pop(int(pid), None)
    return watched
