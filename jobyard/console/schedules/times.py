"""The times at which a schedule falls due."""

from collections.abc import Iterator
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from jobyard.console.schedules.definition import ScheduleDefinition
from jobyard.console.tree.models import Node


class Timetable:
    def __init__(self, schedule: ScheduleDefinition) -> None:
        self.zone = ZoneInfo(schedule.timezone)
        self.summary = schedule.cron

    def after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, strictly increasing, and all later than the moment."""
        from cronsim import CronSim

        return (time.astimezone(UTC) for time in CronSim(self.summary, moment.astimezone(self.zone)))


def timetable_of(node: Node) -> Timetable:
    return Timetable(ScheduleDefinition.model_validate(node.definition))
