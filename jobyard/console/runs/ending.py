"""What follows from a run's end."""

from jobyard.console.runs.models import Run


def run_ended(run: Run) -> None:
    """Called once, in the transaction that made the run final; `run.state` is that state."""
