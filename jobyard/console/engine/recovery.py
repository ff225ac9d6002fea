"""Takes runs back from workers that are known to be dead."""

import itertools

from django.db.models import F, QuerySet

from jobyard.console.database import write_transaction
from jobyard.console.runs import announcing
from jobyard.console.runs.cancelling import end_unheld_run
from jobyard.console.runs.models import Run, State
from jobyard.steps.processes import kill_leftovers

MOST_RECOVERIES = 5  # so that a step which kills its worker cannot do so for ever


def recover(runs: QuerySet[Run], cause: str = "Its worker died") -> None:
    """They go back in the queue. Their journals then decide whether they carry on or are lost."""
    orphans = list(runs.filter(state=State.RUNNING).order_by("worker"))
    for worker, own in itertools.groupby(orphans, key=lambda run: run.worker):
        kill_leftovers(worker, [run.pk for run in own])
    for run in orphans:
        with write_transaction():
            still_held = Run.objects.filter(pk=run.pk, epoch=run.epoch, state=State.RUNNING)
            if run.recoveries < MOST_RECOVERIES:
                still_held.update(state=State.QUEUED, epoch=F("epoch") + 1, recoveries=F("recoveries") + 1)
                announcing.run_changed(run.pk)
                announcing.work_ready()
            elif still_held.exists():
                end_unheld_run(run, State.LOST, f"{cause} {run.recoveries + 1} times in a row.")
