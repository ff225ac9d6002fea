"""Starting the children of a run, on the authority of its saved definition. The caller holds the fence."""

from functools import cached_property
from typing import Any

from jobyard.console.jobs.handing_on import secret_refused
from jobyard.console.runs.admission import locks
from jobyard.console.runs.creating import NewRun
from jobyard.console.runs.family import GOOD, last_restart
from jobyard.console.runs.models import RESTARTABLE, Run
from jobyard.console.runs.restarting import Restart, carry_on
from jobyard.console.runs.runnable import runnable_at
from jobyard.console.tree.models import Node
from jobyard.steps.errors import StepError
from jobyard.steps.masking import Masker
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value

DEEPEST = 20


class Children:
    """A child that cannot start raises StepError. `columns` are further fields of Run.

    The error names no path, as those who read the parent's log may not be allowed to see the target.
    """

    def __init__(self, parent: Run, masker: Masker) -> None:
        self._parent = parent
        self._masker = masker

    def prepare(self, target: Node, parameters: dict[str, Value], **columns: Any) -> NewRun:
        self._check_startable(target)
        assert target.revision_id
        plain = {
            item.name.casefold()
            for item in runnable_at(target.revision_id).parameters
            if item.type != "secret"
        }
        for name, value in parameters.items():
            if name.casefold() in plain and self._masker.value(value) != value:
                raise StepError(secret_refused("its target", name))
        parent = self._parent
        try:
            return NewRun(
                target,
                parameters,
                business_date=parent.business_date,
                parent_id=parent.pk,
                priority=parent.priority,
                submitter_id=parent.submitter_id,
                submitter_name=parent.submitter_name,
                **columns,
            )
        except Invalid as error:
            raise StepError(f"Its parameters were refused. {error}") from None

    def resume(self, earlier_id: int, target: Node, revision: Any, **columns: Any) -> Run | None:
        """The child of an earlier attempt: as it is, or restarted. None if it has to start afresh."""
        child = last_restart(Run.objects.get(pk=earlier_id))
        if child.node_id != target.pk:
            return None
        if not child.is_finished:
            Run.objects.filter(pk=child.pk).update(parent=self._parent.pk, **columns)
            locks.look_again("id = %s", child.pk)  # its new ancestors may be what blocks it
        if not child.is_finished or child.state in GOOD:
            return child
        if child.state not in RESTARTABLE or not child.attempts.exists():
            return None
        self._check_startable(target)
        by = self._parent.restarted_by or self._parent.submitter_name
        try:
            return carry_on(child, Restart(revision=revision), by, parent_id=self._parent.pk, **columns)
        except Invalid as error:
            raise StepError(f"Run {child.pk} cannot be restarted. {error}") from None

    def _check_startable(self, target: Node) -> None:
        if target.deleted_at or target.revision_id is None:
            raise StepError("Its target has been deleted.")
        if not runnable_at(target.revision_id).enabled:
            raise StepError("Its target is disabled.")
        if target.pk in self._ancestry:
            raise StepError("Its target would be started from within its own run.")
        if len(self._ancestry) >= DEEPEST:
            raise StepError(f"Runs nest at most {DEEPEST} deep.")

    @cached_property
    def _ancestry(self) -> list[int]:
        """The jobs and sets of the parent, its parent, and so on."""
        nodes, above = [self._parent.node_id], self._parent.parent_id
        while above:
            node, above = Run.objects.values_list("node", "parent").get(pk=above)
            nodes.append(node)
        return nodes
