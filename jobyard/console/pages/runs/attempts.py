"""One step of a run, opened: its attempts, and the outcome and log of one of them."""

from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel

from jobyard.console.pages.queries import Number
from jobyard.console.pages.runs.progress import Attempt
from jobyard.console.refusals import NotFound
from jobyard.console.runs import logs
from jobyard.console.runs.access import details_visible
from jobyard.console.runs.journal import attempts_of, shown_result
from jobyard.console.runs.models import Run, StepAttempt
from jobyard.steps.interpreter.signals import FAILURES
from jobyard.steps.values import to_json

PAGE_SIZE = 8
LOG_BYTES = 32 * 1024


class StepQuery(BaseModel):
    name: str
    failures: bool = False
    before: Number | None = None
    number: Number | None = None  # of the attempt to show, if not the first of the page


def step_context(run: Run, wanted: StepQuery) -> dict[str, Any]:
    rows = attempts_of(run.pk).filter(key=wanted.name.casefold()).defer("private", "masked_result").reverse()
    if wanted.failures:
        rows = rows.filter(state__in=FAILURES)
    if wanted.before is not None:
        rows = rows.filter(number__lt=wanted.before)
    found = list(rows[: PAGE_SIZE + 1])
    page = found[:PAGE_SIZE]
    chosen = next((row for row in page if wanted.number in (None, row.number)), None)
    if not chosen and not wanted.failures:
        raise NotFound(f"Run {run.pk} has no such attempt of that step.")
    context = {
        "run": run,
        "wanted": wanted,
        "step_query": urlencode({"name": wanted.name}),
        "attempts": [Attempt(row) for row in page],
        "older": page[-1].number if found[PAGE_SIZE:] else None,
        "chosen": chosen and Attempt(chosen),
    }
    return context | _details(run, chosen) if chosen and details_visible(run) else context


def _details(run: Run, row: StepAttempt) -> dict[str, Any]:
    result = to_json(shown_result(row))
    if row.forced or row.reused:  # it ran in an earlier run, whose log holds its lines
        return {"details": True, "result": list((result or {}).items())}
    end = run.log_size if row.log_end is None else row.log_end
    start = max(row.log_start, end - LOG_BYTES)
    return {
        "details": True,
        "result": list((result or {}).items()),
        "log": "".join(logs.read(run.pk, start, end)),
        "log_end": end,
        "left_out": start - row.log_start,
    }
