from django.apps import AppConfig


class SetsConfig(AppConfig):
    name = "jobyard.console.sets"

    def ready(self) -> None:
        from jobyard.console.jobs.definition import COMPILERS
        from jobyard.console.sets.compiling import compile_set
        from jobyard.console.sets.kind import JobSet
        from jobyard.console.tree.kinds import register

        register(JobSet())
        COMPILERS[JobSet.key] = compile_set
