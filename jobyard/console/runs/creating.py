"""Making a run. Whoever calls this has established the authority: a right, or a saved definition."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from django.utils import timezone

from jobyard.console.jobs.parameters import bind_parameters
from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run, RunValue, State
from jobyard.console.runs.runnable import runnable_at
from jobyard.console.runs.values import store_value
from jobyard.console.tree.models import Node
from jobyard.steps.fields import seconds
from jobyard.steps.language.scope import Scope
from jobyard.steps.masking import MASK
from jobyard.steps.values import Value, to_json


class NewRun:
    """A run whose parameters have been checked, which takes no lock. `columns` are further fields of Run."""

    def __init__(
        self,
        node: Node,
        parameters: dict[str, Value],
        *,
        at: datetime | None = None,
        business_date: date | None = None,
        expires_after: float | str | None = None,
        retries: int | None = None,
        retry_delay: float | str | None = None,
        aims: Sequence[dict[str, Value]] = (),
        **columns: Any,
    ) -> None:
        now = timezone.now()
        later = at is not None and at > now
        assert node.revision_id
        job = runnable_at(node.revision_id)
        patience = seconds(_first_given(expires_after, job.expires_after))
        usual = {
            "expires_at": max(at or now, now) + timedelta(seconds=patience) if patience else None,
            "retries": _first_given(retries, job.retries),
            "retry_delay": seconds(_first_given(retry_delay, job.retry_delay)),
            "revision_id": node.revision_id,
            "name": node.name,
            "path": node.path,
            "business_date": business_date or timezone.localdate(at or now, timezone.get_default_timezone()),
            "state": State.SCHEDULED if later else State.QUEUED,
            "wake_at": at if later else None,
        }
        self.run = Run(node=node, **(usual | columns))
        self._values, self._secret = set_parameters(self.run, parameters)
        self._aims = list(aims)
        self.run.parameters |= {
            f"{'.'.join(aim['way'])}:{aim['name']}": to_json(aim["value"]) for aim in aims
        }

    def save(self) -> Run:
        """Inside a write transaction."""
        self.run.save(force_insert=True)
        return self.complete()

    def complete(self) -> Run:
        """What follows once its row exists."""
        if self._aims:
            store_value(self.run.pk, RunValue.Name.AIMS, self._aims, sealed=False)
        if self._values:
            store_value(self.run.pk, RunValue.Name.PARAMETERS, self._values, sealed=self._secret)
        announcing.work_ready()
        return self.run


def save_together(runs: Sequence[NewRun]) -> None:
    """Inside a write transaction."""
    Run.objects.bulk_create(new.run for new in runs)
    for new in runs:
        new.complete()


def _first_given(*settings: float | str | None) -> float | str:
    return next((setting for setting in settings if setting is not None), 0)


def set_parameters(run: Run, given: dict[str, Value]) -> tuple[dict[str, Value], bool]:
    """Puts the masked parameters on a new run. Gives the true ones, and whether one is secret."""
    declared = runnable_at(run.revision_id).parameters
    values = bind_parameters(declared, given, Scope(built_ins(run), timezone.get_default_timezone()))
    secret = {parameter.name for parameter in declared if parameter.type == "secret"}
    run.parameters = {name: MASK if name in secret else to_json(value) for name, value in values.items()}
    return values, bool(secret)


def built_ins(run: Run) -> dict[str, Value]:
    return {
        "run_id": run.first_run_id or run.pk,
        "job_name": run.path.rpartition("/")[2],  # whoever starts an instance chooses its name
        "job_path": run.path,
        "business_date": run.business_date.isoformat(),
        "submitted_by": run.submitter_name,
    }
