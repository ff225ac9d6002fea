"""Runs steps through the real interpreter, with the journal in memory."""

import copy
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from jobyard.steps.context import Host
from jobyard.steps.definition import Step
from jobyard.steps.interpreter.execution import Execution
from jobyard.steps.interpreter.interpret import Outcome, interpret
from jobyard.steps.interpreter.journal import Checkpoint
from jobyard.steps.interpreter.restart import carry_over
from jobyard.steps.language.scope import Scope
from jobyard.steps.masking import Masker
from jobyard.steps.names import variables_read
from jobyard.steps.problems import validate
from jobyard.steps.program import Program, compile_program


class Unwatched:
    def watch(self, pid, marker):
        pass

    def release(self, pid):
        pass


def make_host(private_directory=Path("/nonexistent/jobyard-home"), **options):
    return Host(private_directory, **{"worker": uuid.uuid4().hex, "processes": Unwatched(), **options})


def step(name, type_key, options=None, **inputs):
    """`step("Say", "log", {"retries": 2}, message="hi")`; write `as_` for `as`."""
    written = {key.rstrip("_"): value for key, value in inputs.items()}
    return {"name": name, "type": type_key, "with": written, **(options or {})}


@dataclass
class MemoryRun:
    """A run and its server. Only what was committed survives from one `advance` to the next."""

    program: Program
    variables: dict = field(default_factory=dict)
    connections: dict = field(default_factory=dict)  # by reference
    secrets: tuple = ()
    host: Host = field(default_factory=make_host)
    on_commit: object = None  # called with the run after each commit: cancel from here, or raise
    run_id: int = 1
    cancel_requests: int = 0
    stopping: bool = False
    author_had_host: bool = True
    log: str = ""
    outcome: Outcome = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    rows: dict = field(default_factory=dict)
    items: dict = field(default_factory=dict)
    set_variables: dict = field(default_factory=dict)

    def advance(self):
        masker = Masker()
        for secret in self.secrets:
            masker.add(secret)
        execution = Execution(self, copy.deepcopy(self.checkpoint), Scope(self.variables), masker)
        self.outcome = interpret(self.program, execution)
        self._store(execution.journal.batch, execution.checkpoint)
        return self

    def restart(self, program=None):
        """A new run that has not advanced yet."""
        checkpoint = carry_over(copy.deepcopy(self.checkpoint))
        shared = self.variables, self.connections, self.secrets, self.host
        return MemoryRun(program or self.program, *shared, checkpoint=checkpoint, items=dict(self.items))

    def commit(self, batch, checkpoint):
        self._store(batch, checkpoint)
        if self.on_commit:
            self.on_commit(self)

    def _store(self, batch, checkpoint):
        saved = copy.deepcopy(batch.entries)
        self.rows.update(saved)
        latest = self.checkpoint.latest | {
            saved[number].name.casefold(): saved[number] for number in sorted(saved)
        }
        values = copy.deepcopy(checkpoint.values) if batch.values_changed else self.checkpoint.values
        self.checkpoint = Checkpoint(
            latest, values, checkpoint.warnings, checkpoint.ignored_errors, checkpoint.log_size
        )
        self.log += batch.log.decode()
        self.items.update(
            {(loop, first): data for loop, chunks in batch.items.items() for first, data in chunks.items()}
        )
        self.items = {key: data for key, data in self.items.items() if key[0] not in batch.finished_loops}

    def read_items(self, loop, position):
        first = max(first for key, first in self.items if key == loop and first <= position)
        return first, self.items[loop, first]

    def connection(self, reference, type_key):
        return self.connections[reference]

    def set_variable(self, reference, name, value):
        self.set_variables[reference, name] = value

    @property
    def state(self):
        return self.outcome.state

    @property
    def error(self):
        return self.outcome.error

    @property
    def lines(self):
        return self.log.splitlines()

    def entry(self, name):
        return self.checkpoint.latest[name.casefold()]

    def result(self, name):
        return self.entry(name).result


def compile_steps(steps, variables=(), outputs=None):
    """Checks steps as saving does; raises Invalid."""
    program = compile_program([validate(Step, written) for written in steps], outputs or {})
    variables_read(program, list(variables))
    return program


def prepare(steps, variables=None, outputs=None, **options):
    return MemoryRun(compile_steps(steps, variables or (), outputs), variables or {}, **options)


def run_steps(steps, variables=None, outputs=None, **options):
    """Options are fields of MemoryRun."""
    return prepare(steps, variables, outputs, **options).advance()
