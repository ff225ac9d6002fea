from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "jobyard.console.runs"

    def ready(self) -> None:
        from jobyard.console.runs.admission.kinds import Incompatibility, Queue
        from jobyard.console.tree.kinds import register

        register(Queue())
        register(Incompatibility())
