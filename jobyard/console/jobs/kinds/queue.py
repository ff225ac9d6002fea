from pydantic import Field

from jobyard.console.tree.kinds import Definition, Kind


class QueueDefinition(Definition):
    """Where jobs run. The right `host` on a queue allows steps that reach its workers' shell and files."""

    run_as: str = Field(default="", pattern=r"^[\w.$-]{0,64}$")
    """The OS user that runs its commands, if not Jobyard's own. Jobyard must then run as root."""


class Queue(Kind):
    key, title, icon, model = "queue", "Queue", "stack-2", QueueDefinition
    admins_only = True
