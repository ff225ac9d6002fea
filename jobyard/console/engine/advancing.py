"""Takes a claimed run as far as it goes: to its end, or until it parks."""

import logging
from dataclasses import asdict, replace
from functools import partial

from django.utils import timezone

from jobyard.console.engine.holding import HeldRun
from jobyard.console.engine.sets import advance_set
from jobyard.console.jobs.definition import CompiledJob, job_at, queue_settings
from jobyard.console.runs.freezing import Frozen, freeze
from jobyard.console.runs.journal import load_checkpoint
from jobyard.console.runs.models import RunValue, State
from jobyard.console.runs.values import load_values, store_value
from jobyard.console.sets.compiling import CompiledSet
from jobyard.steps.errors import MacroError
from jobyard.steps.interpreter.execution import Execution
from jobyard.steps.interpreter.interpret import Outcome, interpret
from jobyard.steps.interpreter.journal import Batch, Checkpoint
from jobyard.steps.interpreter.signals import Abandoned
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value

logger = logging.getLogger(__name__)
Name = RunValue.Name


def advance(held: HeldRun) -> None:
    try:
        _advance(held)
    except Abandoned:
        logger.warning("Run %s is no longer this worker's.", held.run_id)


def _advance(held: HeldRun) -> None:
    run = held.run
    is_new = run.epoch == 1 and run.first_run_id is None
    values = {} if is_new and not run.parameters else load_values(run.pk)
    checkpoint = Checkpoint() if is_new else load_checkpoint(run, values.get(Name.VALUES, {}))
    try:
        job = job_at(run.revision_id)
        variables = _variables(held, job, values)
    except (Invalid, MacroError) as error:
        held.commit(
            Batch(), checkpoint, Outcome(State.FAILED, held.masker.text(f"The job cannot start. {error}"))
        )
        return
    if isinstance(job, CompiledSet):
        advance_set(held, job, variables, values)
        return
    held.host = replace(held.host, run_as=queue_settings(job.stored).get("run_as"))
    execution = Execution(held, checkpoint, Scope(variables, timezone.get_default_timezone()), held.masker)
    outcome = interpret(job.program, execution)
    if held.cancel_requests and outcome.state not in (State.CANCELLED, State.WAITING):
        execution.log("The run was asked to cancel, but it came to its own end first.")
    held.commit(execution.journal.batch, checkpoint, outcome)


def _variables(held: HeldRun, job: CompiledJob, values: dict[str, Value]) -> dict[str, Value]:
    frozen = Frozen(**values.get(Name.VARIABLES, {}))
    try:
        if frozen.variables is None:
            freeze(frozen, held.run, job, values.get(Name.PARAMETERS, {}))
            if job.mentions or frozen.secrets:
                stored = asdict(frozen)
                held.first_write = partial(
                    store_value, held.run_id, Name.VARIABLES, stored, sealed=bool(frozen.secrets)
                )
    finally:
        held.masker = frozen.masker()
    return frozen.variables or {}
