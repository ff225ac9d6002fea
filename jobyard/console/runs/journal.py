"""The journal's rows: written in batches, read back as a checkpoint, and listed for people."""

import operator
from collections.abc import Iterable

from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from jobyard.console import sealing
from jobyard.console.database import execute, execute_many
from jobyard.console.runs.models import LoopItems, Run, StepAttempt
from jobyard.steps.interpreter.journal import Batch, Checkpoint, Entry
from jobyard.steps.interpreter.signals import FAILURES
from jobyard.steps.masking import Masker
from jobyard.steps.values import Value

_CHANGING = ("state", "started_at", "finished_at", "error", "ignored", "log_end")
_FIXED = ("number", "name", "type", "iteration", "attempt", "reused", "forced", "log_start")
_COLUMNS = ("run_id", "key", *_FIXED, *_CHANGING, "private", "masked_result")
_UPSERT = (
    f"INSERT INTO runs_stepattempt ({', '.join(_COLUMNS)}) VALUES ({', '.join(['%s'] * len(_COLUMNS))}) "
    "ON CONFLICT (run_id, number) DO UPDATE SET "
    + ", ".join(f"{column} = excluded.{column}" for column in (*_CHANGING, "private", "masked_result"))
)
_entry_columns = operator.attrgetter(*_FIXED, *_CHANGING)

# Hops along the index from one step's name to the next, so the length of the history does not matter.
_LATEST_NUMBERS = """
    WITH RECURSIVE step (key) AS (
        SELECT min(key) FROM runs_stepattempt WHERE run_id = %s
        UNION ALL
        SELECT (SELECT min(a.key) FROM runs_stepattempt a WHERE a.run_id = %s AND a.key > step.key)
        FROM step WHERE step.key IS NOT NULL
    )
    SELECT (SELECT max(a.number) FROM runs_stepattempt a WHERE a.run_id = %s AND a.key = step.key) FROM step
"""

Row = tuple[Value, ...]


def rows_for(run_id: int, entries: Iterable[Entry], masker: Masker) -> list[Row]:
    """Kept apart from `write_rows`, so that encoding and encrypting hold no lock."""
    sealed = bool(masker)
    rows = []
    for entry in entries:
        private = masked = None
        if entry.result is not None or entry.progress or entry.notes:
            private = sealing.pack([entry.result, entry.progress, entry.notes], sealed=sealed)
        if sealed and entry.result is not None:
            masked = sealing.pack(masker.value(entry.result), sealed=False)
        rows.append((run_id, entry.name.casefold(), *_entry_columns(entry), private, masked))
    return rows


def write_rows(rows: list[Row]) -> None:
    execute_many(_UPSERT, rows)


def write_items(run_id: int, batch: Batch, *, sealed: bool) -> None:
    chunks = [
        (run_id, loop, position, sealing.pack(data, sealed=sealed))
        for loop, by_position in batch.items.items()
        for position, data in by_position.items()
    ]
    execute_many("INSERT INTO runs_loopitems (run_id, loop, position, data) VALUES (%s, %s, %s, %s)", chunks)
    finished = [(run_id, loop) for loop in batch.finished_loops]
    execute_many("DELETE FROM runs_loopitems WHERE run_id = %s AND loop = %s", finished)


def read_items(run_id: int, loop: int, position: int) -> tuple[int, bytes]:
    chunk = LoopItems.objects.filter(run=run_id, loop=loop, position__lte=position).latest("position")
    return chunk.position, sealing.unpack(chunk.data)


def hand_over_items(old_run_id: int, new_run_id: int) -> None:
    execute("UPDATE runs_loopitems SET run_id = %s WHERE run_id = %s", new_run_id, old_run_id)


def load_checkpoint(run: Run, values: dict[str, Value]) -> Checkpoint:
    latest = {}
    for row in _latest(StepAttempt.objects.filter(run=run), run.pk):
        result, progress, notes = sealing.unpack(row.private) if row.private else (None, {}, {})
        columns = {column: getattr(row, column) for column in (*_FIXED, *_CHANGING)}
        latest[row.key] = Entry(**columns, result=result, progress=progress, notes=notes)
    return Checkpoint(latest, values, run.warnings, run.ignored_errors, run.log_size)


def attempts_of(run_id: int) -> QuerySet[StepAttempt]:
    """Oldest first. A restart inherits the failures that it is to redo; those are not its own to show."""
    return (
        StepAttempt.objects.filter(run=run_id)
        .exclude(reused=True, state__in=FAILURES, ignored=False)
        .order_by("number")
    )


def latest_attempts(run_id: int) -> QuerySet[StepAttempt]:
    """The last attempt of each step."""
    return _latest(attempts_of(run_id), run_id)


def _latest(attempts: QuerySet[StepAttempt], run_id: int) -> QuerySet[StepAttempt]:
    return attempts.filter(number__in=RawSQL(_LATEST_NUMBERS, [run_id] * 3))


def child_of(attempt: StepAttempt) -> int | None:
    """The run of a set's member."""
    result = sealing.unpack(attempt.private)[0] if attempt.type == "member" and attempt.private else None
    return result["run"] if result else None


def shown_result(attempt: StepAttempt) -> Value:
    if attempt.masked_result:
        return sealing.unpack(attempt.masked_result)
    return (
        sealing.unpack(attempt.private)[0]
        if attempt.private and not sealing.is_sealed(attempt.private)
        else None
    )
