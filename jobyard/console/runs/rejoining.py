"""Where the restart of a child belongs."""

import time

from django.db.models import Q

from jobyard.console.jobs.definition import job_at
from jobyard.console.refusals import Conflict
from jobyard.console.runs import announcing, journal
from jobyard.console.runs.models import RESTARTABLE, Run, State, StepAttempt
from jobyard.console.sets.compiling import CompiledSet
from jobyard.steps.interpreter.journal import Entry
from jobyard.steps.masking import Masker


def set_to_rejoin(member: Run) -> Run | None:
    """None if it is no member, or its set came to a good end without it. Refuses if the set has moved on."""
    parent = member.parent
    if parent is None or member.member is None:
        return None
    if later := parent.restarts.first():
        raise Conflict(f"The set of run {member.pk} was restarted as run {later.pk}. Carry on from there.")
    if parent.is_finished:
        return parent if parent.state in RESTARTABLE else None
    compiled = job_at(parent.revision_id)
    assert isinstance(compiled, CompiledSet)
    went_on = compiled.links and parent.attempts.filter(number__gt=member.member).exists()
    if parent.cancel_requests or went_on:
        raise Conflict(
            f"The set of run {member.pk} has moved on from it. Restart it once run {parent.pk} has ended."
        )
    return parent


def rejoin(parent: Run, old: Run, new: Run) -> None:
    """Makes `parent`, which is the old run's set or that set's restart, wait for the new run."""
    assert old.parent_id and old.member
    row = StepAttempt.objects.get(run=old.parent_id, number=old.member)
    number = parent.attempts.latest("number").number + 1
    entry = Entry(number, row.name, row.type, "", row.attempt + 1, State.RUNNING, started_at=time.time())
    entry.result = {"run": new.pk, "state": State.RUNNING.value}
    journal.write_rows(journal.rows_for(parent.pk, [entry], Masker()))
    Run.objects.filter(pk=new.pk).update(parent=parent.pk, member=number, awaited=True)
    announcing.run_changed(parent.pk)


def rejoin_step(new: Run) -> None:
    """If a Start Jobs step still waits with the run that this carries on, it waits for this one too."""
    parent = new.parent
    if parent is None or parent.is_finished:
        return
    started = {
        launch["run"]
        for entry in journal.load_checkpoint(parent, {}).latest.values()
        if entry.finished_at is None
        for launch in entry.progress.get("children", ())
    }
    earlier = parent.children.filter(Q(pk=new.first_run_id) | Q(first_run_id=new.first_run_id))
    if not started.isdisjoint(earlier.values_list("pk", flat=True)):
        if parent.cancel_requests:
            raise Conflict(f"Run {parent.pk}, which started it, is being cancelled. Restart it after that.")
        Run.objects.filter(pk=new.pk).update(awaited=True)
