"""Submitting a run."""

import json
from datetime import date, datetime
from typing import Annotated, Any

from django.utils import timezone
from django.utils.crypto import salted_hmac
from pydantic import AwareDatetime, BeforeValidator, Field, JsonValue, field_validator

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.definition import job_at
from jobyard.console.jobs.parameters import bind_parameters
from jobyard.console.refusals import Conflict, Refusal
from jobyard.console.runs import announcing
from jobyard.console.runs.models import Run, RunValue, State
from jobyard.console.runs.values import store_value
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.console.tree.saving import check_authority
from jobyard.steps.definition import Written
from jobyard.steps.language.scope import Scope
from jobyard.steps.masking import MASK
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value, to_json


def _as_reference(target: Any) -> Any:
    return f"#{target}" if type(target) is int else target


class Submission(Written):
    target: Annotated[str, BeforeValidator(_as_reference)]
    """The job's path or id."""
    parameters: dict[str, JsonValue] = {}
    at: AwareDatetime | None = None
    """When to start, if not now."""
    priority: int = Field(default=0, ge=-100, le=100)
    """Higher goes first when runs wait for a slot."""
    business_date: date | None = None
    """The day that the run is for; by default the day on which it is due, in the server's time zone."""

    @field_validator("at")
    @classmethod
    def _is_in_range(cls, at: datetime | None) -> datetime | None:
        if at and not 1970 <= at.year < 3000:
            raise ValueError("This should lie between the years 1970 and 2999.")
        return at


def submit_run(actor: Actor, submission: Submission, idempotency_key: str | None = None) -> tuple[Run, bool]:
    """Gives the run, and whether it is new: the same key gives the same run again."""
    if idempotency_key is not None and not 0 < len(idempotency_key) <= 200:
        raise Invalid.at("Idempotency-Key", "A key has 1 to 200 characters.")
    node = _runnable(actor, submission.target)
    digest = _digest(submission) if idempotency_key else ""
    if earlier := _earlier_run(actor, idempotency_key, digest):
        return earlier, False
    run = _new_run(actor, node, submission)
    values, secret = set_parameters(run, submission.parameters)
    run.idempotency_key, run.request_digest = idempotency_key, digest
    with write_transaction():
        if earlier := _earlier_run(actor, idempotency_key, digest):
            return earlier, False
        run.save(force_insert=True)
        if values:
            store_value(run.pk, RunValue.Name.PARAMETERS, values, sealed=secret)
        audit.record(actor, "run.submit", node.path, node.pk, run=run.pk)
        announcing.work_ready()
    return run, True


def _runnable(actor: Actor, target: str) -> Node:
    try:
        node = access.get_object(actor, target, "run")
    except Invalid as error:
        raise Invalid.at("target", error.problems[0].message) from None
    if node.kind != "job":
        raise Invalid.at("target", f"{node.path} is not a job.")
    check_startable(actor, node)
    return node


def check_startable(actor: Actor, node: Node) -> None:
    assert node.revision_id
    if not job_at(node.revision_id).definition.enabled:
        try:
            check_authority(actor, node)
        except Refusal:
            raise Conflict(f"{node.path} is disabled. Only someone who could save it may start it.") from None


def _new_run(actor: Actor, node: Node, submission: Submission) -> Run:
    assert node.revision_id
    now = timezone.now()
    later = submission.at is not None and submission.at > now
    zone = timezone.get_default_timezone()
    return Run(
        node=node,
        revision_id=node.revision_id,
        name=node.name,
        path=node.path,
        submitter_id=actor.user.pk,
        submitter_name=actor.name,
        business_date=submission.business_date or timezone.localdate(submission.at or now, zone),
        priority=submission.priority,
        state=State.SCHEDULED if later else State.QUEUED,
        wake_at=submission.at if later else None,
    )


def set_parameters(run: Run, given: dict[str, Value]) -> tuple[dict[str, Value], bool]:
    """Puts the masked parameters on a new run. Gives the true ones, and whether one is secret."""
    declared = job_at(run.revision_id).definition.parameters
    values = bind_parameters(declared, given, Scope(built_ins(run), timezone.get_default_timezone()))
    secret = {parameter.name for parameter in declared if parameter.type == "secret"}
    run.parameters = {name: MASK if name in secret else to_json(value) for name, value in values.items()}
    return values, bool(secret)


def built_ins(run: Run) -> dict[str, Value]:
    return {
        "run_id": run.first_run_id or run.pk,
        "job_name": run.name,
        "job_path": run.path,
        "business_date": run.business_date.isoformat(),
        "submitted_by": run.submitter_name,
    }


def _digest(submission: Submission) -> str:
    # Keyed, because a plain hash would let a secret parameter be guessed from the database.
    text = json.dumps(submission.model_dump(mode="json"), sort_keys=True)
    return salted_hmac("submission", text, algorithm="sha256").hexdigest()


def _earlier_run(actor: Actor, key: str | None, digest: str) -> Run | None:
    run = Run.objects.filter(submitter=actor.user, idempotency_key=key).first() if key else None
    if run and run.request_digest != digest:
        raise Conflict("This Idempotency-Key was used for a different request.")
    return run
