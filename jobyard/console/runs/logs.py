"""A run's log: append-only, and addressed by byte offset. A long one keeps its head and its tail."""

from collections.abc import Iterator

from jobyard.console.database import execute
from jobyard.steps.limits import MIB

HEAD_BYTES = 50 * MIB
TAIL_BYTES = 10 * MIB
_READ_BYTES = MIB


def append(run_id: int, data: bytes, size: int) -> None:
    """`size` is that of the whole log, with this data."""
    execute(
        "INSERT INTO runs_logchunk (run_id, start, stop, data) VALUES (%s, %s, %s, %s)",
        run_id,
        size - len(data),
        size,
        data,
    )
    if size > HEAD_BYTES + TAIL_BYTES:
        execute(
            "DELETE FROM runs_logchunk WHERE run_id = %s AND stop > %s AND stop <= %s AND start >= %s",
            run_id,
            HEAD_BYTES,
            size - TAIL_BYTES,
            HEAD_BYTES,
        )


def read_piece(run_id: int, offset: int, end: int) -> tuple[str, int]:
    """Some text from `offset` towards `end`, and the offset that follows it."""
    rows = execute(
        "SELECT start, stop, data FROM runs_logchunk WHERE run_id = %s AND stop > %s AND stop <= %s + "
        "(SELECT min(stop) FROM runs_logchunk WHERE run_id = %s AND stop > %s) ORDER BY stop",
        run_id,
        offset,
        _READ_BYTES,
        run_id,
        offset,
    )
    parts = []
    for start, stop, data in rows:
        if start > offset:
            parts.append(
                f"\n[{start - offset:,} bytes are left out: a log keeps its head and its tail.]\n".encode()
            )
            offset = start
        parts.append(bytes(data[offset - start : max(0, end - start)]))
        offset = min(stop, end)
        if offset == end:
            break
    return b"".join(parts).decode(errors="replace"), offset if rows else end


def read(run_id: int, offset: int, end: int) -> Iterator[str]:
    while offset < end:
        text, offset = read_piece(run_id, offset, end)
        yield text
