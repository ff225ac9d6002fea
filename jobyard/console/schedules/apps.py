from django.apps import AppConfig


class SchedulesConfig(AppConfig):
    name = "jobyard.console.schedules"

    def ready(self) -> None:
        from jobyard.console.schedules import kinds, trigger_kind
        from jobyard.console.tree.kinds import register

        register(kinds.Schedule())
        register(kinds.Calendar())
        register(trigger_kind.Trigger())
