from jobyard.console.tree.kinds import Definition


class ScheduleDefinition(Definition):
    """When something happens. It names no job, so any number of triggers can follow it."""

    timezone: str = "UTC"
    cron: str
