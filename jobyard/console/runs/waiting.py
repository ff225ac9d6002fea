from pydantic import Field

from jobyard.steps.definition import Written


class Waiting(Written):
    """The query of a call that reads a run."""

    wait: float = Field(default=0, ge=0, le=3600)
    """Seconds to wait for the run to end."""
