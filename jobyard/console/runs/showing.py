"""Runs and steps as REST and the socket give them."""

from datetime import UTC, datetime
from typing import Any

from jobyard.console.runs.journal import child_of, shown_result
from jobyard.console.runs.models import Run, StepAttempt
from jobyard.steps.values import to_json


def iso(moment: datetime | float | None) -> str | None:
    if moment is None:
        return None
    utc = moment.astimezone(UTC) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return utc.isoformat(timespec="microseconds").replace("+00:00", "Z")


def run_data(run: Run, *, details: bool) -> dict[str, Any]:
    """`details` takes the right `logs`."""
    return {
        "id": run.pk,
        "name": run.name,
        "target": run.path,
        "state": run.state,
        "parent": run.parent_id,
        "restart_of": run.restart_of_id,
        "trigger": run.trigger_id,
        "submitted_by": run.submitter_name,
        "business_date": run.business_date.isoformat(),
        "priority": run.priority,
        "created_at": iso(run.created_at),
        "started_at": iso(run.started_at),
        "finished_at": iso(run.finished_at),
        "wake_at": iso(run.wake_at or run.due_at),
        "waiting_for": run.waiting_for or None,
        "blocked_by": None,  # it depends on the viewer: see admission.explaining
        "expires_at": None if run.started_at else iso(run.expires_at),
        "retries": run.retries,
        "retry": run.retry,
        "cancelling": bool(run.cancel_requests) and not run.is_finished,
        "ignored_errors": run.ignored_errors,
        "forced_steps": run.forced_steps,
        "parameters": run.parameters if details else None,
        "outputs": run.outputs if details else None,
        "error": (run.error or None) if details else None,
        "failed_step": run.failed_step or None,
    }


def step_data(attempt: StepAttempt, *, details: bool) -> dict[str, Any]:
    return {
        "number": attempt.number,
        "name": attempt.name,
        "step_type": attempt.type,
        "iteration": [int(position) for position in attempt.iteration.split(".") if position],
        "attempt": attempt.attempt,
        "child": child_of(attempt),
        "state": attempt.state,
        "ignored": attempt.ignored,
        "reused": attempt.reused,
        "forced": bool(attempt.forced),
        "started_at": iso(attempt.started_at),
        "finished_at": iso(attempt.finished_at),
        "reason": (attempt.forced or None) if details else None,
        "error": (attempt.error or None) if details else None,
        "result": to_json(shown_result(attempt)) if details else None,
    }
