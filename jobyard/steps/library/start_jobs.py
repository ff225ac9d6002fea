from collections.abc import Generator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from jobyard.steps.children import MOST_CHILDREN, Child, StartRequest, Wanted
from jobyard.steps.context import Context
from jobyard.steps.contract import Effect, Fixed, Inputs, Outputs, Reference, step
from jobyard.steps.errors import StepError
from jobyard.steps.fields import PathOrId
from jobyard.steps.interpreter.signals import Stop
from jobyard.steps.values import Value

STARTABLE = Reference(("job", "job_set"), right="run")
_COLOURS = {"succeeded": "GREEN", "warning": "YELLOW"}


class JobToStart(Inputs):
    target: Annotated[str | None, PathOrId, STARTABLE] = None
    """The path or id of a job or job set."""
    starts_with: str | None = Field(default=None, min_length=1)
    """Instead of a target: all among the associations whose name, or whose path, starts with this."""
    parameters: dict[str, Any] = {}
    """Values for its parameters."""

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.target is None) == (self.starts_with is None):
            raise ValueError("Give either `target` or `starts_with`.")
        return self


class StartJobsInputs(Inputs):
    jobs: list[JobToStart] = Field(default=[], max_length=MOST_CHILDREN)
    """The jobs or job sets to start, all at once."""
    template: Annotated[str | None, PathOrId, STARTABLE] = None
    """Instead of a list: one job, which is started once for each instance."""
    instances: list[dict[str, Any]] = Field(default=[], max_length=MOST_CHILDREN)
    """The parameters of each instance of the template."""
    suffix: Literal["counter", "timestamp", "parameter"] = "counter"
    """What follows the template's name in the name of an instance."""
    suffix_parameter: str | None = None
    """The parameter whose value is the suffix."""
    background: bool = False
    """Go on at once, without waiting for them or learning how they end."""
    report_only: bool = False
    """Succeed even if one of them fails; `success` then says so."""
    reset_origin: Annotated[bool, Fixed()] = False
    """First drop what Set Variable has stored on each job. Takes the right to edit it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        given = self.model_fields_set
        if (self.template is None) != ("jobs" in given) and (self.jobs or self.template is None):
            raise ValueError("Give either `jobs` or `template`.")
        if (self.template is None and self.instances) or (self.template and "instances" not in given):
            raise ValueError("`template` and `instances` go together.")
        if (self.suffix == "parameter") != bool(self.suffix_parameter):
            raise ValueError("`suffix: parameter` and `suffix_parameter` go together.")
        return self


class StartJobsOutputs(Outputs):
    jobIds: list[int]
    """The numbers of the runs that were started."""
    jobResults: dict[str, Any]
    """By run number: jobId, name, startedSuccessfully, finishedSuccessfully, jobStatus, jobStatusColor,
    errorMessage, outputs and jobMetrics."""
    success: bool | None
    """Whether all of them succeeded. Absent in the background."""

    def __iter__(self) -> Generator[tuple[str, Any], None, None]:
        yield from ((name, value) for name, value in super().__iter__() if value is not None)


@step("start_jobs", title="Start Jobs", category="Jobs", icon="rocket", effect=Effect.REPEATABLE)
def start_jobs(inputs: StartJobsInputs, context: Context) -> StartJobsOutputs:
    """Starts other jobs side by side, and waits for them without holding a worker.

    A retry or restart keeps those that succeeded, and carries the others on from where they failed.
    """
    children = context.run_children(_request(inputs))
    if not inputs.background and not all(child.finished for child in children):
        context.park("the jobs that it started")
    failed = [child for child in children if child.finished and child.state not in _COLOURS]
    outputs = StartJobsOutputs(
        jobIds=[child.run_id for child in children if child.run_id],
        jobResults={
            str(child.run_id or f"{child.name} ({position})"): _result(child)
            for position, child in enumerate(children, 1)
        },
        success=None if inputs.background else not failed,
    )
    if failed and not inputs.report_only:
        lost = [child for child in failed if child.state == "lost"]
        message = f"{len(failed)} of {len(children)} did not succeed. {_fate((lost or failed)[0])}"
        # A failure could be retried, which would repeat work whose outcome nobody knows.
        raise Stop("lost", message) if lost else StepError(message, outputs)
    return outputs


def _fate(child: Child) -> str:
    if child.run_id:
        return f"{child.name} (run {child.run_id}) ended as {child.state}."
    return f"{child.name} did not start. {child.error}"


def _request(inputs: StartJobsInputs) -> StartRequest:
    wanted = [Wanted(job.target, job.starts_with, job.parameters) for job in inputs.jobs]
    wanted += [Wanted(inputs.template, None, parameters) for parameters in inputs.instances]
    suffix = inputs.suffix if inputs.template else None
    return StartRequest(wanted, inputs.background, inputs.reset_origin, suffix, inputs.suffix_parameter)


def _result(child: Child) -> dict[str, Value]:
    result = {
        "jobId": child.run_id,
        "name": child.name,
        "startedSuccessfully": child.run_id is not None,
        "jobStatus": child.state,
        "jobStatusColor": _COLOURS.get(child.state, "RED") if child.finished else "GRAY",
        "errorMessage": child.error or None,
    }
    if child.finished:
        result["finishedSuccessfully"] = child.state in _COLOURS
    return result | child.details
