"""Which objects a running job may reach."""

from functools import cached_property

from django.db.models import Q

from jobyard.console.jobs.definition import CompiledJob
from jobyard.console.tree import access, paths, references
from jobyard.console.tree.models import Link, Node
from jobyard.steps.errors import StepError
from jobyard.steps.problems import Invalid
from jobyard.steps.program import flatten


class Reach:
    def __init__(self, node: Node, job: CompiledJob) -> None:
        self._node = node
        self._job = job

    def resolve(self, reference: str, right: str) -> Node:
        """A reference is "#id" if it was checked on saving, and otherwise a path chosen by the run."""
        return self._resolve(reference, right, (access.id_in(reference), right) in self._direct)

    def owner_of(self, reference: str, variable: str) -> Node:
        """The target of Set Variable. Saving reviewed only the variables that steps name with it."""
        reviewed = any(
            step.type.key == "set_variable"
            and step.written.with_.get("target") == reference
            and step.fixed("name").casefold() == variable.casefold()
            for step in flatten(self._job.program.steps)
        )
        return self._resolve(reference, "edit", reviewed and access.id_in(reference) is not None)

    def _resolve(self, reference: str, right: str, named_in_a_step: bool) -> Node:
        try:
            target = access.named(reference, self._node.folder_path).select_related("revision").first()
        except Invalid:
            target = None
        if named_in_a_step and target is None:
            raise StepError("The object that this step refers to has been deleted.")
        if target and (named_in_a_step or (target.pk, right) in self._associated):
            return target
        raise StepError(
            f"Access denied (UseAssociation): '{reference}' is not among the associations "
            "of this job or its folders."
        )

    def names(self, target: Node, right: str) -> bool:
        """Whether a step refers to it, with its author checked for this right."""
        return (target.pk, right) in self._direct

    def starting_with(self, prefix: str) -> list[Node]:
        """The other jobs and sets among the associations whose name or path starts so."""
        ids = {number for number, right in self._associated if right == "run"} - {self._node.pk}
        found = [
            node
            for node in Node.objects.alive().filter(pk__in=ids).order_by("key")
            if (node.path if prefix.startswith("/") else node.name).casefold().startswith(prefix.casefold())
        ]
        if not found:
            raise StepError(
                f"No job among the associations of this job or its folders starts with '{prefix}'."
            )
        return found

    def connections(self) -> list[Node]:
        ids = {number for number, _ in self._direct | self._associated}
        return list(Node.objects.alive().filter(pk__in=ids, kind="connection"))

    @cached_property
    def _own(self) -> list[tuple[bool, int, str]]:
        found = references.targets("job", self._job.stored)
        return [
            (slot.location[0] == "associations", target.pk, slot.right_on(target)) for slot, target in found
        ]

    @property
    def _direct(self) -> set[tuple[int, str]]:
        return {(number, right) for associated, number, right in self._own if not associated}

    @cached_property
    def _associated(self) -> set[tuple[int, str]]:
        own = {(number, right) for associated, number, right in self._own if associated}
        of_folders = Link.objects.filter(source__key__in=paths.from_root(self._node.key)[:-1])
        listed = Q(source__in=[number for number, _ in own]) | Q(source__in=of_folders.values("target"))
        in_lists = Link.objects.filter(listed, source__kind="object_list")
        return own | {*of_folders.values_list("target", "right"), *in_lists.values_list("target", "right")}
