"""A claimed run, as its interpreter sees the server. Every write first checks the claim's epoch."""

import json
import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property

from django.db import OperationalError
from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import execute, write_transaction
from jobyard.console.engine.starting_jobs import Starter
from jobyard.console.jobs.associations import Reach
from jobyard.console.jobs.authority import declared_by
from jobyard.console.jobs.connections import settings_of
from jobyard.console.jobs.definition import job_at
from jobyard.console.runs import announcing, journal, logs
from jobyard.console.runs.callbacks import RunCallbacks
from jobyard.console.runs.cancelling import cancel_children
from jobyard.console.runs.ending import run_ended
from jobyard.console.runs.family import awaits_children
from jobyard.console.runs.models import RESTARTABLE, Run, RunValue, State
from jobyard.console.runs.values import store_value
from jobyard.console.tree.models import StoredValue
from jobyard.console.tree.secrets import secrets_of, store
from jobyard.steps.children import Child, StartRequest
from jobyard.steps.context import Connection, Host
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.interpret import Outcome
from jobyard.steps.interpreter.journal import Batch, Checkpoint, Entry
from jobyard.steps.interpreter.signals import Abandoned
from jobyard.steps.masking import Masker
from jobyard.steps.values import Value, to_json

logger = logging.getLogger(__name__)

_FENCE = """
    UPDATE runs_run SET log_size = %s, warnings = %s, ignored_errors = %s
    WHERE id = %s AND epoch = %s AND state = 'running' RETURNING cancel_requests, woken
"""
_RELEASE = """
    UPDATE runs_run SET state = %s, finished_at = %s, wake_at = %s, waiting_for = %s, error = %s,
        failed_step = %s, outputs = %s, recoveries = 0, woken = FALSE
    WHERE id = %s
"""


class HeldRun:
    def __init__(self, run: Run, host: Host, shutdown: threading.Event) -> None:
        self.run = run
        self.run_id: int = run.pk
        self.host = host
        self.cancel_requests = run.cancel_requests
        self.masker = Masker()
        self.first_write: Callable[[], None] | None = None  # joins the next transaction
        self._shutdown = shutdown
        self._woken = False
        self._totals = run.log_size, run.warnings, run.ignored_errors

    @property
    def stopping(self) -> bool:
        return self._shutdown.is_set()

    @property
    def author_had_host(self) -> bool:
        return self.run.revision.author_had_host

    @property
    def callbacks(self) -> RunCallbacks:
        return RunCallbacks(self.run_id, self.fenced)

    def commit(self, batch: Batch, checkpoint: Checkpoint, outcome: Outcome | None = None) -> None:
        self.fenced(self.recording(batch, checkpoint, outcome))

    def recording(self, batch: Batch, checkpoint: Checkpoint, outcome: Outcome | None) -> Callable[[], None]:
        """Gives the write that stores the batch, to be called under the fence."""
        rows = journal.rows_for(self.run_id, batch.entries.values(), self.masker)
        self._totals = checkpoint.log_size, checkpoint.warnings, checkpoint.ignored_errors

        def write() -> None:
            journal.write_rows(rows)
            journal.write_items(self.run_id, batch, sealed=bool(self.masker))
            if batch.log:
                logs.append(self.run_id, bytes(batch.log), checkpoint.log_size)
            if batch.values_changed:
                store_value(self.run_id, RunValue.Name.VALUES, checkpoint.values, sealed=bool(self.masker))
            if outcome:
                self._release(outcome)
            announcing.run_changed(self.run_id)

        return write

    def run_children(self, request: StartRequest, entry: Entry) -> list[Child]:
        starter = Starter(self.run, self._reach, self.masker, request)
        self.fenced(lambda: starter.start(entry))
        entry.progress = starter.progress
        return starter.report()

    def stop_children(self) -> bool:
        self.fenced(lambda: cancel_children(self.run_id, max(1, self.cancel_requests)))
        return awaits_children(self.run_id)

    def read_items(self, loop: int, position: int) -> tuple[int, bytes]:
        return journal.read_items(self.run_id, loop, position)

    def connection(self, reference: str, type_key: str) -> Connection:
        node = self._reach.resolve(reference, "use")
        if node.kind != "connection" or node.definition["type"] != type_key or node.revision is None:
            raise StepError(f"{node.path} is not a connection of type {type_key}.")
        secrets = secrets_of(node)
        for secret in secrets.values():  # it may have been changed since the run started
            self.masker.add(secret)
        settings = settings_of(node.definition, secrets)
        if settings.opens_files() and not self.author_had_host:
            raise StepError(
                f"{node.path} opens the worker's files, and this job was saved without the right 'host'."
            )
        return Connection(node.path, settings, node.revision.author_had_host)

    def set_variable(self, reference: str, name: str, value: Value) -> None:
        def write() -> None:
            target = self._reach.owner_of(reference, name)
            secret = declared_by(target).get(name.casefold())
            if secret is None:
                raise StepError(f"{target.path} declares no variable '{name}'.")
            if not secret and self.masker.value(value) != value:
                raise StepError(f"The value holds a secret, so '{name}' must be declared under `secrets`.")
            role = StoredValue.Role.SECRET if secret else StoredValue.Role.SET_BY_RUN
            store(target, name.casefold(), value, role, self.run_id)
            actor = Actor(User(username=self.run.submitter_name), f"run {self.run_id}")
            audit.record(actor, "variable.set", target.path, target.pk, name=name, run=self.run_id)

        self.fenced(write)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self.run.node, job_at(self.run.revision_id))

    def fenced(self, write: Callable[[], object]) -> None:
        """Waits out a full disk or a busy database: giving up would lose a finished step's record."""
        while True:
            try:
                with write_transaction():
                    owned = execute(_FENCE, *self._totals, self.run_id, self.run.epoch)
                    if not owned:
                        raise Abandoned
                    [(self.cancel_requests, self._woken)] = owned
                    if self.first_write:
                        self.first_write()
                    write()
            except OperationalError as error:
                logger.error("Run %s cannot be recorded, and waits: %s", self.run_id, error)
                if self._shutdown.wait(2):
                    raise Abandoned from error
            else:
                self.first_write = None
                return

    def _release(self, outcome: Outcome) -> None:
        parked = outcome.state == State.WAITING
        wake_at = None if outcome.wake_at is None else datetime.fromtimestamp(outcome.wake_at, UTC)
        if parked and (self._woken or self.cancel_requests > outcome.cancels_ignored):
            wake_at = timezone.now()  # the news came just as the run was parking
        execute(
            _RELEASE,
            outcome.state,
            None if parked else timezone.now(),
            wake_at,
            outcome.waiting_for,
            outcome.error,
            outcome.failed_step,
            json.dumps(to_json(self.masker.value(outcome.outputs))),
            self.run_id,
        )
        if outcome.outputs:
            store_value(self.run_id, RunValue.Name.OUTPUTS, outcome.outputs, sealed=bool(self.masker))
        if parked:
            announcing.work_ready()  # so that an idle worker sets its alarm
            return
        if outcome.state not in RESTARTABLE:
            execute("DELETE FROM runs_loopitems WHERE run_id = %s", self.run_id)
        self.run.state = outcome.state
        run_ended(self.run)
