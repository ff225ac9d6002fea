from django.apps import AppConfig


class JobsConfig(AppConfig):
    name = "jobyard.console.jobs"

    def ready(self) -> None:
        from jobyard.console.jobs.kinds import connection, folder, job, object_list
        from jobyard.console.tree.kinds import register

        for kind in (folder.Folder, job.Job, connection.Connection, object_list.ObjectList):
            register(kind())
