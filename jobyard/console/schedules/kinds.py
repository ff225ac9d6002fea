from jobyard.console.schedules.definition import ScheduleDefinition
from jobyard.console.tree.kinds import Kind


class Schedule(Kind):
    key, title, icon, model = "schedule", "Schedule", "clock", ScheduleDefinition
