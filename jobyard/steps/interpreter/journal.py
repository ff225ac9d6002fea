"""The record of a run: what resuming, crash recovery and restarting all start from."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from jobyard.steps import limits
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.signals import FAILURES
from jobyard.steps.values import Value, decode, encode

FLUSH_SECONDS = 0.02
FLUSH_BYTES = limits.MIB
ITEM_CHUNK_BYTES = 256 * 1024


@dataclass(slots=True, eq=False)
class Entry:
    """One attempt of one step."""

    number: int  # rises through the run
    name: str
    type: str
    iteration: str  # the positions in the enclosing loops, from 1, as in "3.12"
    attempt: int = 1
    state: str = "queued"
    started_at: float | None = None
    finished_at: float | None = None
    error: str = ""
    ignored: bool = False  # it failed, and the job went on
    reused: bool = False  # carried over from the run that this one restarts
    forced: str = ""  # why an operator skipped it or marked it as succeeded
    log_start: int = 0
    log_end: int | None = None
    result: dict[str, Value] | None = None
    progress: dict[str, Value] = field(default_factory=dict)  # the step's own, or its plan's
    notes: dict[str, Value] = field(default_factory=dict)  # the interpreter's

    @property
    def is_failure(self) -> bool:
        return self.state in FAILURES and not self.ignored


@dataclass
class Checkpoint:
    """What is needed to carry on. Its size follows the job's length, never its history."""

    latest: dict[str, Entry] = field(default_factory=dict)  # each step's last attempt, by folded name
    values: dict[str, Value] = field(default_factory=dict)
    warnings: int = 0
    ignored_errors: int = 0
    log_size: int = 0


@dataclass
class Batch:
    """Changes that are stored together or not at all."""

    entries: dict[int, Entry] = field(default_factory=dict)
    log: bytearray = field(default_factory=bytearray)  # ends at the checkpoint's log_size
    items: dict[int, dict[int, bytes]] = field(default_factory=dict)  # by loop, then first position
    finished_loops: list[int] = field(default_factory=list)
    values_changed: bool = False


class Storage(Protocol):
    def commit(self, batch: Batch, checkpoint: Checkpoint) -> None:
        """Returns once the batch is durable, or raises Abandoned."""

    def read_items(self, loop: int, position: int) -> tuple[int, bytes]:
        """The stored chunk that holds `position`, with the position of its first item."""


class Journal:
    def __init__(self, storage: Storage, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.batch = Batch()
        self.next_number = max((entry.number for entry in checkpoint.latest.values()), default=0) + 1
        self._storage = storage
        self._flush_at = time.monotonic() + FLUSH_SECONDS
        self._stored_loops = {
            entry.progress.get("items")
            for entry in checkpoint.latest.values()
            if entry.progress.get("plan") == "items"
        }

    def open(self, key: str, name: str, type_key: str, iteration: str) -> Entry:
        entry = Entry(self.next_number, name, type_key, iteration, log_start=self.checkpoint.log_size)
        self.next_number += 1
        self.checkpoint.latest[key] = self.batch.entries[entry.number] = entry
        return entry

    def changed(self, entry: Entry) -> None:
        self.batch.entries[entry.number] = entry

    def write_log(self, text: str) -> None:
        data = text.replace("\0", "\ufffd").encode(errors="replace")
        self.batch.log += data
        self.checkpoint.log_size += len(data)

    def flush_if_due(self) -> None:
        batch = self.batch
        if (batch.entries or batch.log) and (
            time.monotonic() >= self._flush_at or len(batch.log) >= FLUSH_BYTES
        ):
            self.flush()

    def flush(self) -> None:
        self._storage.commit(self.batch, self.checkpoint)
        self._stored_loops.update(self.batch.items)
        self.batch = Batch()
        self._flush_at = time.monotonic() + FLUSH_SECONDS

    def store_items(self, loop: int, items: Iterable[Value], tick: Callable[[], None]) -> int:
        """Fixes a loop's items, in constant memory. Gives their number."""
        chunk: list[bytes] = []
        count = size = 0
        for item in items:
            data = encode(item)
            if len(data) > limits.VALUE_BYTES:
                raise StepError(f"Item {count + 1:,} is larger than {limits.VALUE_BYTES // limits.MIB} MiB.")
            chunk.append(data)
            count += 1
            size += len(data) + 64
            if size >= ITEM_CHUNK_BYTES:
                check_item_count(count)
                self.batch.items.setdefault(loop, {})[count - len(chunk)] = encode(chunk)
                chunk, size = [], 0
                self.flush()
                tick()
        if chunk:
            self.batch.items.setdefault(loop, {})[count - len(chunk)] = encode(chunk)
        return count

    def items(self, loop: int, position: int, count: int) -> Iterator[Value]:
        while position < count:
            pending = self.batch.items.get(loop, {}).get(position)
            first, data = (position, pending) if pending else self._read_items(loop, position)
            chunk = decode(data)
            yield from map(decode, chunk[position - first :])
            position = first + len(chunk)

    def drop_items(self, loop: int) -> None:
        self.batch.items.pop(loop, None)
        if loop in self._stored_loops:
            self._stored_loops.remove(loop)
            self.batch.finished_loops.append(loop)

    def _read_items(self, loop: int, position: int) -> tuple[int, bytes]:
        if loop in self.batch.items:
            self.flush()
        return self._storage.read_items(loop, position)


def check_item_count(count: int) -> None:
    if count > limits.LOOP_ITEMS:
        raise StepError(f"A loop takes at most {limits.LOOP_ITEMS:,} items.")
