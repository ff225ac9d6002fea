"""Takes a job set as far as it goes. Each pass is one transaction, so a member starts exactly once."""

import time
from dataclasses import replace
from functools import cached_property

from django.utils import timezone

from jobyard.console.engine.holding import HeldRun
from jobyard.console.jobs.handing_on import overlay
from jobyard.console.runs.aiming import aims_at
from jobyard.console.runs.children import Children
from jobyard.console.runs.creating import NewRun, save_together
from jobyard.console.runs.family import member_error
from jobyard.console.runs.journal import load_checkpoint
from jobyard.console.runs.models import Run, RunValue, State
from jobyard.console.runs.runnable import runnable_at
from jobyard.console.sets.compiling import MEMBER, CompiledSet
from jobyard.console.sets.definition import Member
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.execution import Execution
from jobyard.steps.interpreter.interpret import Outcome, conclude
from jobyard.steps.interpreter.journal import Entry
from jobyard.steps.interpreter.signals import CANCELLED
from jobyard.steps.language.scope import Scope
from jobyard.steps.values import Value

NO_MEMBERS = "The set has no members, so nothing was done."
_ERRORS = frozenset({State.FAILED, State.EXPIRED, State.CANCELLED, State.LOST})


def advance_set(
    held: HeldRun, compiled: CompiledSet, variables: dict[str, Value], values: dict[str, Value]
) -> None:
    def write() -> None:
        # Read under the lock, as each child writes its own end into this journal.
        checkpoint = load_checkpoint(held.run, {})
        scope = Scope(variables, timezone.get_default_timezone())
        execution = Execution(held, checkpoint, scope, held.masker)
        outcome = _Pass(held.run, compiled, execution, values).go()
        Run.objects.filter(pk=held.run_id).update(log_size=checkpoint.log_size)
        held.recording(execution.journal.batch, checkpoint, outcome)()

    held.fenced(write)


class _Pass:
    def __init__(
        self, run: Run, compiled: CompiledSet, execution: Execution, values: dict[str, Value]
    ) -> None:
        self._set = compiled
        self._execution = execution
        self._latest = execution.checkpoint.latest
        self._parameters = values.get(RunValue.Name.PARAMETERS, {})
        self._aims = values.get(RunValue.Name.AIMS, [])
        self._children = Children(run, execution.masker)
        self._reached: list[tuple[Member, Entry]] = []
        self._unsaved: list[tuple[Entry, NewRun]] = []

    def go(self) -> Outcome:
        cancelling = self._execution.server.cancel_requests
        if not cancelling:
            self._walk()
        if unfinished := [entry.name for entry in self._latest.values() if entry.finished_at is None]:
            awaited = f"member '{unfinished[0]}'" if self._set.links else "its members"
            return Outcome(State.WAITING, waiting_for=awaited, cancels_ignored=cancelling)
        if cancelling:
            stopped = (entry.name for entry in self._latest.values() if entry.state == State.CANCELLED)
            return Outcome(State.CANCELLED, CANCELLED, next(stopped, ""))
        return self._conclude()

    def _walk(self) -> None:
        members = {member.name: member for member in self._set.written.steps}
        if self._set.links:
            name = next(iter(members), None)
            while name and (link := _link_after(self._reach(members[name]))):
                name = self._set.links[name][link]
        else:
            for member in members.values():
                self._reach(member)
        save_together([new for _, new in self._unsaved])
        for entry, new in self._unsaved:
            self._follow(entry, new.run)

    def _reach(self, member: Member) -> Entry:
        key = member.name.casefold()
        entry = self._latest.get(key)
        if entry and entry.state in (State.FAILED, State.EXPIRED) and entry.ignored == member.select_state:
            entry.ignored = not member.select_state
            self._execution.journal.changed(entry)
        if entry is None or (entry.reused and entry.state in _ERRORS and not entry.ignored):
            entry = self._start(member, entry)
        self._reached.append((member, entry))
        if entry.finished_at is not None:
            self._execution.scope.results[key] = self._result(key, entry)
        return entry

    def _start(self, member: Member, last: Entry | None) -> Entry:
        entry = self._execution.journal.open(member.name.casefold(), member.name, MEMBER.key, "")
        entry.attempt = last.attempt + 1 if last else 1
        entry.state, entry.started_at = State.RUNNING.value, time.time()
        target = self._targets[access.id_in(member.target)]
        columns = {"member": entry.number, "awaited": True}
        earlier = _child_of(last) if last else None
        try:
            child = None
            if last and earlier:
                child = self._children.resume(earlier, target, last.progress["revision"], **columns)
            if child:
                self._follow(entry, child)
            else:
                own, deeper = aims_at(member.name, self._aims)
                given = self._parameters_for(member, target, own)
                self._unsaved.append((entry, self._children.prepare(target, given, aims=deeper, **columns)))
        except StepError as error:
            entry.state, entry.finished_at = State.FAILED.value, time.time()
            entry.error, entry.ignored = self._execution.masker.text(str(error)), not member.select_state
            entry.result = {"run": earlier, "state": entry.state}
            self._execution.log(f"Member '{member.name}' did not start: {error}")
        return entry

    def _parameters_for(self, member: Member, target: Node, aimed: dict[str, Value]) -> dict[str, Value]:
        declared = runnable_at(target.revision_id).parameters if target.revision_id else []
        written = dict(self._set.parameters_of(member.name).render(self._execution.scope))["parameters"]
        return overlay(declared, overlay(declared, self._parameters, aimed), written)

    def _follow(self, entry: Entry, child: Run) -> None:
        if child.is_finished:
            entry.state, entry.finished_at = child.state, time.time()
            entry.error = member_error(child.pk, child.state)
        entry.result = {"run": child.pk, "state": entry.state}
        self._execution.log(f"Member '{entry.name}' is run {child.pk}.")

    def _result(self, key: str, entry: Entry) -> dict[str, Value]:
        child = _child_of(entry)
        result: dict[str, Value] = {"run": child, "state": entry.state, "outputs": {}, "error": entry.error}
        if child and key in self._set.looked_into and not entry.forced:
            outputs, error = Run.objects.values_list("outputs", "error").get(pk=child)  # both are masked
            result |= {"outputs": outputs, "error": error}
        return result

    def _conclude(self) -> Outcome:
        if not self._reached:
            self._execution.log(NO_MEMBERS)
            return Outcome(State.WARNING, NO_MEMBERS)
        counted = [entry for member, entry in self._reached if member.select_state]
        lost = [entry for _, entry in self._reached if entry.state == State.LOST]
        if failures := lost or [entry for entry in counted if entry.state in _ERRORS]:
            first, more = failures[0], f" So did {len(failures) - 1} more." if failures[1:] else ""
            error = f"Member '{first.name}' {'is lost' if lost else 'failed'}: {first.error}"
            self._execution.log(error)
            return Outcome(State.LOST if lost else State.FAILED, error + ("" if lost else more), first.name)
        outcome = conclude(self._set.program, self._execution, len(self._reached) < len(self._set.members))
        warned = outcome.state == State.SUCCEEDED and any(entry.state == State.WARNING for entry in counted)
        return replace(outcome, state=State.WARNING) if warned else outcome

    @cached_property
    def _targets(self) -> dict[int | None, Node]:
        return Node.objects.in_bulk({access.id_in(member.target) for member in self._set.written.steps})


def _link_after(entry: Entry) -> str | None:
    if entry.finished_at is None or entry.state == State.LOST:
        return None
    if entry.state in _ERRORS:
        return "on_error"
    return "on_warning" if entry.state == State.WARNING else "on_success"


def _child_of(entry: Entry) -> int | None:
    return (entry.result or {}).get("run")
