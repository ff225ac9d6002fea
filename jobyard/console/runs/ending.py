"""What follows from a run's end."""

from jobyard.console.runs.admission import locks
from jobyard.console.runs.admission.retrying import retry_if_due
from jobyard.console.runs.family import child_ended
from jobyard.console.runs.models import Run


def run_ended(run: Run) -> None:
    """Called once, in the transaction that made the run final; `run.state` is that state."""
    locks.leave(run.pk)
    retry_if_due(run)
    child_ended(run)  # last, so that it finds an automatic retry
