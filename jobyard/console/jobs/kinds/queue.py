from pydantic import Field

from jobyard.console.tree.kinds import Definition, Kind


class QueueDefinition(Definition):
    """Where jobs run. The right `host` on a queue allows steps that reach its workers' shell and files."""

    enabled: bool = True
    """The runs of a disabled queue wait, and no trigger starts its jobs."""
    limit: int | None = Field(default=None, ge=1, le=1_000_000)
    """The most runs that may be running at once. A parked run and a job set do not count."""
    run_as: str = Field(default="", pattern=r"^[\w.$-]{0,64}$")
    """The OS user that runs its commands, if not Jobyard's own. Jobyard must then run as root."""


class Queue(Kind):
    key, title, icon, model = "queue", "Queue", "stack-2", QueueDefinition
    admins_only = True
