from collections.abc import Iterator

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.authority import Review
from jobyard.console.jobs.definition import JobDefinition, compile_job, job_slots, queue_of
from jobyard.console.jobs.handing_on import check_started_jobs
from jobyard.console.jobs.nesting import check_not_within_itself
from jobyard.console.refusals import Conflict
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data, Slot
from jobyard.console.tree.models import Node
from jobyard.console.tree.variables import KindWithVariables
from jobyard.steps import limits
from jobyard.steps.definition import walk
from jobyard.steps.problems import Invalid


class RunnableKind(KindWithVariables):
    def check(self, actor: Actor, node: Node) -> None:
        Review(actor).job(node)
        check_not_within_itself(node)

    def check_removal(self, node: Node) -> None:
        if Node.objects.filter(pk=node.pk, runs__isnull=False, runs__finished_at=None).exists():
            raise Conflict(f"{node.path} has runs that are not finished. Cancel them first.")


class Job(RunnableKind):
    key, title, icon, model = "job", "Job", "player-play", JobDefinition

    def clean(self, data: Data) -> Data:
        if sum(1 for _ in walk(data.get("steps"))) > limits.STEPS:
            raise Invalid.at("steps", f"A job has at most {limits.STEPS:,} steps.")
        cleaned = super().clean(data)
        compile_job(cleaned)
        return cleaned

    def slots(self, data: Data) -> Iterator[Slot]:
        return job_slots(data)

    def check(self, actor: Actor, node: Node) -> None:
        super().check(actor, node)
        check_started_jobs(node)

    def holds_host(self, actor: Actor, data: Data) -> bool:
        return actor.is_admin or access.may(actor, "host", queue_of(data))
