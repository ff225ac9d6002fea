"""Prepares what a command starts with: its script and its directory."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jobyard.steps.errors import StepError
from jobyard.steps.processes.account import Account

_INLINE_BYTES = 64 * 1024  # Linux caps one argument at 128 KiB


@contextmanager
def script_arguments(script: bytes, account: Account, *, is_shell: bool) -> Iterator[Sequence[str | bytes]]:
    """What follows the interpreter. Only shells agree on what `-c` means; all take a file."""
    if is_shell and len(script) <= _INLINE_BYTES:
        yield ["-c", "--", script]
        return
    # A directory of its own, as some interpreters load modules from beside the script.
    with tempfile.TemporaryDirectory(prefix="jobyard-", ignore_cleanup_errors=True) as directory:
        path = Path(directory, "script")
        path.write_bytes(script)
        path.chmod(0o400)
        if account.switch:
            os.chown(path, account.uid, -1)
            Path(directory).chmod(0o711)
        yield [str(path)]


def starting_directory(wanted: Path | None, account: Account) -> Path:
    if wanted is None:
        return account.home if os.path.isdir(account.home) else Path("/")  # noqa: PTH112 - never raises
    # `Popen` enters the directory before it gives up the worker's rights.
    if account.switch and wanted.is_dir():
        probe = ["/bin/sh", "-c", 'test -x "$0"', str(wanted)]
        try:
            refused = subprocess.call(probe, env={}, stdin=subprocess.DEVNULL, **account.switch)
        except OSError as error:
            raise account.cannot_switch(error) from None
        if refused:
            raise StepError(f"OS user '{account.name}' may not enter the directory '{wanted}'.")
    return wanted
