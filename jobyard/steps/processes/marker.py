"""The environment variable by which a command's processes are known wherever they go."""

import secrets
from urllib.parse import quote

VARIABLE = "JOBYARD_PROCESS"


def of_worker(worker: str) -> str:
    """How all of a worker's markers begin."""
    return f"{quote(worker, safe='')}/"


def of_run(worker: str, run_id: int) -> str:
    """How all of a run's markers on that worker begin."""
    return f"{of_worker(worker)}{run_id}/"


def for_new_attempt(worker: str, run_id: int) -> str:
    return of_run(worker, run_id) + secrets.token_hex(8)
