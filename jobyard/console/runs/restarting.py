"""Restarting a run from where it failed."""

from typing import Any, Literal

from pydantic import Field

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.definition import job_at
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.console.runs import announcing, journal
from jobyard.console.runs.access import get_run
from jobyard.console.runs.creating import set_parameters
from jobyard.console.runs.freezing import Frozen
from jobyard.console.runs.models import RESTARTABLE, Run, RunValue, State
from jobyard.console.runs.rejoining import rejoin, rejoin_step, set_to_rejoin
from jobyard.console.runs.submitting import check_startable
from jobyard.console.runs.values import load_values, store_value
from jobyard.steps.definition import Written
from jobyard.steps.interpreter.restart import carry_over, check_compatible, force
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value

Name = RunValue.Name
_KEPT = (
    "node", "revision_id", "name", "path", "submitter_id", "submitter_name", "business_date", "priority",
    "parameters", "warnings", "ignored_errors", "forced_steps", "parent_id", "trigger_id", "one_at_a_time",
)  # fmt: skip


class Restart(Written):
    revision: Literal["original", "latest"] = "original"
    """`latest` takes the job and its variables as they are now."""
    failed_step: Literal["retry", "skip", "succeed"] = "retry"
    """Whether to run the failed step again, skip it, or mark it as succeeded."""
    reason: str = Field(default="", max_length=2_000)
    """Required to skip a step or mark it as succeeded."""


def restart_run(actor: Actor, run_id: int, restart: Restart) -> Run:
    with write_transaction():
        old = get_run(actor, run_id, "operate")
        _check_restartable(actor, old, restart)
        its_set = _carry_set_on(actor, old)
        run = carry_on(old, restart, actor.name)
        if its_set:
            rejoin(its_set, old, run)
        else:
            rejoin_step(run)
        details = {"run": run.pk, "restart_of": old.pk, "step": old.failed_step, **restart.model_dump()}
        audit.record(actor, "run.restart", old.path, old.node_id, **details)
    return get_run(actor, run.pk)


def _carry_set_on(actor: Actor, old: Run) -> Run | None:
    """The run of a set that is to wait for the restart of this member. One that has ended is restarted."""
    parent = set_to_rejoin(old)
    if parent and not Run.objects.permitted(actor, "operate").filter(pk=parent.pk).exists():
        raise Forbidden(
            f"Restarting run {old.pk} carries its set on, so you need the right 'operate' on that."
        )
    return restart_run(actor, parent.pk, Restart()) if parent and parent.is_finished else parent


def carry_on(old: Run, restart: Restart, by: str, **columns: Any) -> Run:
    """Makes the restart, inside a write transaction. The caller has established the authority."""
    values = load_values(old.pk)
    frozen = Frozen(**values.get(Name.VARIABLES, {}))
    checkpoint = carry_over(journal.load_checkpoint(old, values.get(Name.VALUES, {})))
    run = Run(
        **({field: getattr(old, field) for field in _KEPT} | {"state": State.QUEUED} | columns),
        restart_of=old,
        first_run_id=old.first_run_id or old.pk,
        restarted_by=by,
        reason=restart.reason.strip(),
    )
    if restart.revision == "latest":
        run.revision_id = old.node.revision_id or old.revision_id
        check_compatible(job_at(old.revision_id).program, job_at(run.revision_id).program, checkpoint)
        values[Name.PARAMETERS] = _rebind_parameters(old, run, values.get(Name.PARAMETERS, {}))
        values[Name.VARIABLES] = {"secrets": frozen.secrets}
        values.pop(Name.AIMS, None)  # they were checked against the members of the original
    elif (
        frozen.variables is None
        and job_at(old.revision_id).mentions
        and old.revision_id != old.node.revision_id
    ):
        # Nobody has been checked for what that revision would read from today's folders.
        raise Invalid.at(
            "revision", "This run reached no step, and the job has changed since. Choose `latest`."
        )
    if restart.failed_step != "retry":
        force(
            checkpoint,
            old.failed_step,
            "skipped" if restart.failed_step == "skip" else "succeeded",
            run.reason,
        )
        run.forced_steps += 1
    for entry in checkpoint.latest.values():
        if entry.type == "member" or "children" in entry.progress:
            entry.progress["revision"] = restart.revision  # for the restarts of its children
    run.save(force_insert=True)
    for name, value in values.items():
        store_value(run.pk, name, value, sealed=True)
    journal.write_rows(journal.rows_for(run.pk, checkpoint.latest.values(), frozen.masker()))
    journal.hand_over_items(old.pk, run.pk)
    announcing.work_ready()
    return run


def _check_restartable(actor: Actor, old: Run, restart: Restart) -> None:
    if old.state not in RESTARTABLE:
        raise Conflict(f"Only a failed, cancelled or lost run can be restarted; run {old.pk} is {old.state}.")
    if done := old.restarts.first():
        raise Conflict(f"Run {old.pk} was restarted already, as run {done.pk}.")
    if old.started_at is None and old.restart_of_id is None:
        raise Conflict(f"Run {old.pk} never started, so there is nothing to carry on. Submit a new run.")
    if old.node.deleted_at:
        raise Conflict(f"{old.path} has been deleted.")
    check_startable(actor, old.node)
    if restart.failed_step != "retry":
        if not old.failed_step:
            raise Invalid.at("failed_step", "This run did not end in a step, so there is none to pass over.")
        if not restart.reason.strip():
            raise Invalid.at("reason", "Say why the step may be passed over.")


def _rebind_parameters(old: Run, run: Run, values: dict[str, Value]) -> dict[str, Value]:
    """Keeps the values that the latest revision still declares; its new parameters take their defaults."""
    declared = {item.name.casefold(): item for item in job_at(run.revision_id).definition.parameters}
    for item in job_at(old.revision_id).definition.parameters:
        if item.type == "secret" and declared.get(item.name.casefold(), item).type != "secret":
            raise Invalid.at("revision", f"The parameter '{item.name}' is no longer secret. Start a new run.")
    return set_parameters(
        run, {name: value for name, value in values.items() if name.casefold() in declared}
    )[0]
