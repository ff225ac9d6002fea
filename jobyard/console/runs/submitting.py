"""Submitting a run."""

import json
from datetime import date, datetime
from typing import Annotated

from django.utils.crypto import salted_hmac
from pydantic import AwareDatetime, Field, JsonValue, field_validator

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.patience import Retries, WrittenDuration
from jobyard.console.refusals import Conflict, Refusal
from jobyard.console.runs.admission.queues import check_takes_runs
from jobyard.console.runs.aiming import take_aims
from jobyard.console.runs.creating import NewRun
from jobyard.console.runs.models import Run
from jobyard.console.runs.runnable import runnable_at
from jobyard.console.tree import access
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.models import Node
from jobyard.console.tree.saving import check_authority
from jobyard.steps.definition import Written
from jobyard.steps.fields import PathOrId
from jobyard.steps.problems import Invalid


class Submission(Written):
    target: Annotated[str, PathOrId]
    """The job's path or id."""
    parameters: dict[str, JsonValue] = {}
    at: AwareDatetime | None = None
    """When to start, if not now."""
    priority: int = Field(default=0, ge=-100, le=100)
    """Higher goes first when runs wait for a slot."""
    business_date: date | None = None
    """The day that the run is for; by default the day on which it is due, in the server's time zone."""
    expires_after: WrittenDuration = None
    """Instead of the job's; 0 is never."""
    retries: Retries = None
    """Instead of the job's."""
    retry_delay: WrittenDuration = None
    """Instead of the job's."""

    @field_validator("at")
    @classmethod
    def _is_in_range(cls, at: datetime | None) -> datetime | None:
        if at and not 1970 <= at.year < 3000:
            raise ValueError("This should lie between the years 1970 and 2999.")
        return at


def submit_run(actor: Actor, submission: Submission, idempotency_key: str | None = None) -> Run:
    """The same key gives the same run again."""
    if idempotency_key is not None and not 0 < len(idempotency_key) <= 200:
        raise Invalid.at("Idempotency-Key", "A key has 1 to 200 characters.")
    node = _runnable(actor, submission.target)
    digest = _digest(submission) if idempotency_key else ""
    if earlier := _earlier_run(actor, idempotency_key, digest):
        return earlier
    parameters, aims = take_aims(actor, node, submission.parameters)
    new = NewRun(
        node,
        parameters,
        aims=aims,
        at=submission.at,
        business_date=submission.business_date,
        priority=submission.priority,
        expires_after=submission.expires_after,
        retries=submission.retries,
        retry_delay=submission.retry_delay,
        submitter_id=actor.user.pk,
        submitter_name=actor.name,
        idempotency_key=idempotency_key,
        request_digest=digest,
    )
    with write_transaction():
        if earlier := _earlier_run(actor, idempotency_key, digest):
            return earlier
        run = new.save()
        audit.record(actor, "run.submit", node.path, node.pk, run=run.pk)
    return run


def _runnable(actor: Actor, target: str) -> Node:
    try:
        node = access.get_object(actor, target, "run")
    except Invalid as error:
        raise Invalid.at("target", error.problems[0].message) from None
    if node.kind not in RUNNABLE:
        raise Invalid.at("target", f"{node.path} is not a job or a job set.")
    check_startable(actor, node)
    return node


def check_startable(actor: Actor, node: Node) -> None:
    assert node.revision_id
    check_takes_runs(node)
    if not runnable_at(node.revision_id).enabled:
        try:
            check_authority(actor, node)
        except Refusal:
            raise Conflict(f"{node.path} is disabled. Only someone who could save it may start it.") from None


def _digest(submission: Submission) -> str:
    # Keyed, because a plain hash would let a secret parameter be guessed from the database.
    text = json.dumps(submission.model_dump(mode="json"), sort_keys=True)
    return salted_hmac("submission", text, algorithm="sha256").hexdigest()


def _earlier_run(actor: Actor, key: str | None, digest: str) -> Run | None:
    run = Run.objects.filter(submitter=actor.user, idempotency_key=key).first() if key else None
    if run and run.request_digest != digest:
        raise Conflict("This Idempotency-Key was used for a different request.")
    return run
