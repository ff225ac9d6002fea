"""The kind `job_set`, and what is checked when one is saved."""

from collections.abc import Iterator
from dataclasses import replace

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.definition import compile_node
from jobyard.console.jobs.handing_on import check_given
from jobyard.console.jobs.kinds.job import RunnableKind
from jobyard.console.sets.compiling import compile_set
from jobyard.console.sets.definition import JobSetDefinition
from jobyard.console.tree import references
from jobyard.console.tree.kinds import RUNNABLE, Data, Slot
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid


class JobSet(RunnableKind):
    key, title, icon, model = "job_set", "Job set", "sitemap", JobSetDefinition

    def clean(self, data: Data) -> Data:
        cleaned = super().clean(data)
        compile_set(cleaned)
        return cleaned

    def slots(self, data: Data) -> Iterator[Slot]:
        if not data.get("steps"):
            return  # also the editor's sample, which would not compile
        looked_into = compile_set(data).looked_into
        for index, member in enumerate(data["steps"]):
            yield Slot(("steps", index, "target"), RUNNABLE, "run")
            if member["name"].casefold() in looked_into:
                yield Slot(("steps", index, "target"), RUNNABLE, "logs")

    def check(self, actor: Actor, node: Node) -> None:
        try:
            super().check(actor, node)
        except Invalid as error:  # a member's parameters lie under no `with`
            raise Invalid(
                replace(problem, location=tuple(part for part in problem.location if part != "with"))
                for problem in error.problems
            ) from None
        _check_parameters(node)


def _check_parameters(node: Node) -> None:
    own = compile_set(node.definition)
    targets = {slot.location[1]: target for slot, target in references.targets(node.kind, node.definition)}
    declared = {target: compile_node(target).definition.parameters for target in set(targets.values())}
    secret = own.secret_names(node)
    for index, member in enumerate(own.written.steps):
        target = targets[index]
        handed_down = {item.name: f"${{{item.name}}}" for item in own.definition.parameters}
        try:
            check_given(target, declared[target], member.parameters, secret, handed_down)
        except Invalid as error:
            raise error.within("steps", index, "parameters") from None
