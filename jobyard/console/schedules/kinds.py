from collections.abc import Iterator

from jobyard.console.accounts.actors import Actor
from jobyard.console.schedules.definition import CalendarDefinition, ScheduleDefinition
from jobyard.console.schedules.times import business_days_of, timetable_of
from jobyard.console.tree.kinds import Data, Kind, Slot
from jobyard.console.tree.models import Node


class Schedule(Kind):
    key, title, icon, model = "schedule", "Schedule", "clock", ScheduleDefinition

    def slots(self, data: Data) -> Iterator[Slot]:
        if data.get("calendar"):
            yield Slot(("calendar",), ("calendar",), "use")

    def check(self, actor: Actor, node: Node) -> None:
        timetable_of(node).check_fires()


class Calendar(Kind):
    key, title, icon, model = "calendar", "Calendar", "calendar", CalendarDefinition

    def clean(self, data: Data) -> Data:
        cleaned = super().clean(data)
        business_days_of(cleaned)
        return cleaned
