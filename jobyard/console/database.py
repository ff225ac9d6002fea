"""Write transactions, and plain SQL for the few statements that every step of every run pays for."""

import fcntl
import functools
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import connection, transaction

_threads = threading.Lock()


@functools.cache
def _lock_file(process: int) -> int:
    """One for each process: a descriptor inherited through fork would share its parent's lock."""
    return os.open(settings.HOME / "write.lock", os.O_RDWR | os.O_CREAT, 0o600)


@contextmanager
def write_transaction() -> Iterator[None]:
    """Writers queue on a lock, because SQLite's own waiting polls and can stall one for seconds."""
    if connection.in_atomic_block:
        with transaction.atomic():
            yield
        return
    with _threads:
        descriptor = _lock_file(os.getpid())
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            with transaction.atomic():
                yield
        finally:
            fcntl.flock(descriptor, fcntl.LOCK_UN)


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(sql, [adapt(value) if isinstance(value, datetime) else value for value in parameters])
        return list(cursor.fetchall()) if cursor.description else []


def execute_many(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(sql, rows)
