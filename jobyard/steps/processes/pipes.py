"""Moves data to and from a process and notices its exit, all on the calling thread."""

import os
import select
from collections.abc import Callable
from contextlib import suppress
from subprocess import Popen

from jobyard.steps.context import Context
from jobyard.steps.processes.streams import Stream

_CHUNK_BYTES = 64 * 1024
_EXIT_CHECK_SECONDS = 0.002  # only where the system cannot announce an exit


class Pipes:
    def __init__(self, process: Popen[bytes], stdin: bytes, context: Context) -> None:
        assert process.stdout and process.stderr
        self.stdout = Stream("stdout", context.output())
        self.stderr = Stream("stderr", context.output())
        self._process = process
        self._latest = self.stdout
        self._unsent = memoryview(stdin)
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[int], None]] = {}
        self._open = {process.stdout.fileno(): self.stdout, process.stderr.fileno(): self.stderr}
        for descriptor in self._open:
            self._listen(descriptor, select.POLLIN, self._read)
        if process.stdin:
            os.set_blocking(process.stdin.fileno(), False)
            self._listen(process.stdin.fileno(), select.POLLOUT, self._write)
        self._exit_notice: int | None = None
        with suppress(AttributeError, OSError):  # needs Linux 5.3
            self._exit_notice = os.pidfd_open(process.pid)
            self._listen(self._exit_notice, select.POLLIN, self._ignore)

    def finished(self) -> bool:
        """Whether both outputs are closed and the process has exited.

        It is not reaped before that, so no stranger can get the number of its session meanwhile.
        """
        return not self._open and self._process.poll() is not None

    def pump(self, seconds: float) -> bool:
        """Waits at most so long for something to do, and says if there was any."""
        if self._exit_notice is None and not self._open:
            seconds = min(seconds, _EXIT_CHECK_SECONDS)
        events = self._poll.poll(max(seconds, 0) * 1000)
        for descriptor, _ in events:
            self._handlers[descriptor](descriptor)
        return bool(events)

    def close(self) -> None:
        if self._exit_notice is not None:
            os.close(self._exit_notice)
        for stream in sorted((self.stdout, self.stderr), key=lambda stream: stream is self._latest):
            stream.close(end_line=stream is self._latest)

    def _listen(self, descriptor: int, event: int, handler: Callable[[int], None]) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, event)

    def _ignore(self, descriptor: int) -> None:
        self._poll.unregister(descriptor)

    def _read(self, descriptor: int) -> None:
        if data := os.read(descriptor, _CHUNK_BYTES):
            self._latest = self._open[descriptor]
            self._latest.feed(data)
        else:
            self._ignore(descriptor)
            del self._open[descriptor]

    def _write(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK_BYTES]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:  # a command need not read all of its input
            self._unsent = memoryview(b"")
        if not self._unsent and self._process.stdin:
            self._ignore(descriptor)
            self._process.stdin.close()
