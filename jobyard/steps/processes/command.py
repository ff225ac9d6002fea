"""Runs one command in a session of its own, until it ends or its step is interrupted."""

import errno
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from jobyard.steps.context import Context
from jobyard.steps.errors import StepError
from jobyard.steps.processes import marker
from jobyard.steps.processes.account import Account
from jobyard.steps.processes.family import PAUSE_SECONDS, Family
from jobyard.steps.processes.pipes import Pipes
from jobyard.steps.processes.streams import Stream

RUN_ID_VARIABLE = "JOBYARD_RUN_ID"
GRACE_SECONDS = 5.0
_BUSY_TICK_SECONDS = 0.02
_IDLE_TICK_SECONDS = 0.2
_LAST_CHUNKS = 64  # more than a pipe holds, in case something out of our reach writes on


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | bytes]
    account: Account
    directory: Path
    environment: Mapping[str, bytes]
    stdin: bytes = b""


@dataclass(frozen=True)
class Ended:
    status: int  # minus the signal's number, if one ended it
    stdout: Stream
    stderr: Stream


def run_command(command: Command, context: Context) -> Ended:
    mark = marker.for_new_attempt(context.host.worker, context.run_id)
    with _spawn(command, mark, context.run_id) as process, ExitStack() as cleanup:
        family = Family([process.pid], [mark])
        cleanup.callback(context.host.processes.release, process.pid)
        try:
            context.host.processes.watch(process.pid, mark)
            pipes = cleanup.enter_context(closing(Pipes(process, command.stdin, context)))
        except BaseException:
            family.kill()
            raise
        try:
            _follow(pipes, context)
        except BaseException:
            _stop(family, pipes, context)
            raise
    return Ended(process.returncode, pipes.stdout, pipes.stderr)


def _spawn(command: Command, mark: str, run_id: int) -> subprocess.Popen[bytes]:
    own = {RUN_ID_VARIABLE: str(run_id), marker.VARIABLE: mark}
    environment: dict[str, str | bytes] = {**command.account.environment(), **command.environment, **own}
    try:
        return subprocess.Popen(
            command.arguments,
            bufsize=0,
            stdin=subprocess.PIPE if command.stdin else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=command.directory,
            env=environment,
            start_new_session=True,
            **command.account.switch,
        )
    except OSError as error:
        if error.errno == errno.EPERM and command.account.switch:
            raise command.account.cannot_switch(error) from None
        raise StepError(_explain(error, command)) from None


def _explain(error: OSError, command: Command) -> str:
    if error.errno == errno.E2BIG:
        return "Together, the values are too large for a command's environment. Pass large ones in 'stdin'."
    if error.filename == command.directory:
        return f"Cannot enter the directory '{command.directory}': {error.strerror}."
    return f"Cannot start {command.arguments[0]!r}: {error.strerror}."


def _follow(pipes: Pipes, context: Context) -> None:
    """Ticks often while there is output to store, and less and less often when there is none."""
    interval = _BUSY_TICK_SECONDS
    ticked = time.monotonic()
    while not pipes.finished():
        if pipes.pump(ticked + interval - time.monotonic()):
            interval = _BUSY_TICK_SECONDS
        if time.monotonic() >= ticked + interval and not pipes.finished():
            context.tick()
            ticked = time.monotonic()
            interval = min(interval * 2, _IDLE_TICK_SECONDS)


def _stop(family: Family, pipes: Pipes, context: Context) -> None:
    """TERM, a grace, and KILL. Returns only when nothing is left, so that a retry never overlaps."""

    def keep_logging(seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            # The step is ending already; nothing that the log raises may cut that short.
            with suppress(BaseException):
                pipes.pump(left)
        with suppress(BaseException):
            context.tick()

    family.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    while family.is_alive() and time.monotonic() < deadline:
        keep_logging(PAUSE_SECONDS)
    family.kill(keep_logging)
    if family.is_alive():
        with suppress(BaseException):
            context.log("Waiting for a process that the worker has no right to end, such as one under sudo.")
        while family.is_alive():
            keep_logging(_IDLE_TICK_SECONDS)
    with suppress(BaseException):
        for _ in range(_LAST_CHUNKS):
            if not pipes.pump(0):
                break
