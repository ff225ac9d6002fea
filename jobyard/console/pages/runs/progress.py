"""How far each step of a run has come."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from jobyard.console.pages.outline import Line, in_order, outline
from jobyard.console.runs.journal import latest_attempts
from jobyard.console.runs.models import Run, StepAttempt
from jobyard.console.tree.kinds import Data

THINNEST_BAR = 1.5  # per cent of the timeline


@dataclass(frozen=True)
class Attempt:
    """A row of the journal, in a page's terms."""

    row: StepAttempt

    @property
    def state(self) -> str:
        if self.row.forced:
            return "skipped by hand" if self.row.state == "skipped" else "marked succeeded"
        return "error ignored" if self.row.ignored else self.row.state

    @property
    def started_at(self) -> datetime | None:
        return datetime.fromtimestamp(self.row.started_at, UTC) if self.row.started_at else None

    @property
    def took(self) -> timedelta | None:
        if not self.row.started_at or self.row.forced:
            return None
        return timedelta(seconds=(self.row.finished_at or time.time()) - self.row.started_at)


@dataclass(frozen=True)
class StepProgress:
    line: Line
    position: int
    latest: Attempt | None
    is_current: bool  # False if `latest` is from an earlier pass of a loop
    bar: tuple[str, str] | None  # where it starts on the timeline, and its width

    @property
    def state(self) -> str:
        return self.latest.state if self.latest and self.is_current else "not run"


def progress_of(run: Run, definition: Data) -> Iterator[StepProgress]:
    latest = {row.key: row for row in latest_attempts(run.pk).defer("private", "masked_result")}
    lines = outline(definition)
    current = set(_in_current_pass(lines, latest, ""))
    for position, line in enumerate(in_order(lines)):
        row = latest.get(line.name.casefold())
        is_current = row is not None and row.key in current
        bar = _bar(run, row) if row and is_current else None
        yield StepProgress(line, position, Attempt(row) if row else None, is_current, bar)


def _in_current_pass(lines: list[Line], latest: dict[str, StepAttempt], iteration: str) -> Iterator[str]:
    """The keys of the steps that ran in the last pass of each loop around them."""
    for line in lines:
        row = latest.get(line.name.casefold())
        if row and row.iteration == iteration:
            yield row.key
        if not (line.type and line.type.loops):
            yield from _in_current_pass(line.children, latest, iteration)
            continue
        children = (latest.get(child.name.casefold()) for child in line.children)
        passes = [child for child in children if child and child.iteration.rpartition(".")[0] == iteration]
        if passes:
            newest = max(passes, key=lambda child: child.number)
            yield from _in_current_pass(line.children, latest, newest.iteration)


def _bar(run: Run, row: StepAttempt) -> tuple[str, str] | None:
    if not run.started_at or not row.started_at or row.reused or row.forced:
        return None
    start = run.started_at.timestamp()
    end = run.finished_at.timestamp() if run.finished_at else time.time()
    scale = 100 / max(end - start, 0.001)
    width = min(100, max(THINNEST_BAR, ((row.finished_at or end) - row.started_at) * scale))
    left = min(100 - width, max(0, (row.started_at - start) * scale))
    return f"{left:.2f}%", f"{width:.2f}%"
