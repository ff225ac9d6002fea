"""The pipes between the processes of one machine. They are inherited, so nothing else can reach them."""

import contextlib
import os
import struct

from jobyard.console.runs.announcing import Announcer

HEARTBEAT_SECONDS = 2
_NUMBER = struct.Struct("q")


class Pipe:
    """Carries numbers. It never blocks: a full pipe drops what is sent."""

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        os.set_blocking(self.writer, False)

    def fileno(self) -> int:
        return self.reader

    def send(self, number: int = 0) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self.writer, _NUMBER.pack(number))

    def drain(self) -> set[int]:
        try:
            return {number for (number,) in _NUMBER.iter_unpack(os.read(self.reader, 8192 * _NUMBER.size))}
        except BlockingIOError:
            return set()


class Wiring(Announcer):
    def __init__(self, workers: int) -> None:
        self.work = Pipe()  # to whichever worker has a free slot
        self.cancels = [Pipe() for _ in range(workers)]
        self.plans = [Pipe() for _ in range(workers)]  # to each worker's clock
        self.changes = Pipe()  # run ids, to the web process
        self.heartbeats = Pipe()  # process ids, to the supervisor
        self.lifeline = Pipe()  # only the supervisor keeps it open, so it turns readable when that dies

    def work_ready(self) -> None:
        self.work.send()

    def run_changed(self, run_id: int) -> None:
        self.changes.send(run_id)

    def plans_changed(self) -> None:
        for pipe in self.plans:
            pipe.send()

    def cancel_requested(self) -> None:
        for pipe in self.cancels:
            pipe.send()
