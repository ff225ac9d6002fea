"""Whether someone may save a job. Checking here is what lets others run it without holding its rights."""

import copy
from collections.abc import Iterator

from django.db.models import F

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.connections import settings_of
from jobyard.console.jobs.definition import BUILT_INS, CompiledJob, compile_node, queue_of
from jobyard.console.refusals import Forbidden, Refusal
from jobyard.console.tree import access, references
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.models import Node, NodeQuerySet, Revision
from jobyard.console.tree.variables import Declarations, Variable
from jobyard.steps.errors import MacroError, suggestion
from jobyard.steps.names import variables_read
from jobyard.steps.problems import Invalid
from jobyard.steps.program import flatten
from jobyard.steps.variables import needed, reachable


class Review:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._declarations = Declarations()
        self._seen: set[int | None] = set()  # revisions

    def job(self, node: Node, job: CompiledJob | None = None) -> None:
        """Raises Invalid if it reads a name that does not exist, and Forbidden if the actor lacks a right."""
        self._seen.add(node.revision_id)
        job = job or compile_node(node)
        self._check_variables(node, job)
        self._check_host(node, job)
        for target, names in self._variables_set(node, job):
            if not self._actor.is_admin:
                self.readers(target, names)

    def readers(self, owner: Node, names: set[str]) -> None:
        """Whoever changes a variable steers the jobs that read it, so they must be able to save each."""
        jobs = Node.objects.alive().at_or_below(owner).filter(kind__in=RUNNABLE).select_related("revision")
        for node, outdated in _with_outdated(jobs):
            if node.revision_id in self._seen:
                continue
            job = compile_node(node)
            variables = job.variables(node, self._declarations)
            read = names & reachable(job.mentions, variables)
            if any(not _shadowed(variables.get(name), owner) for name in read):
                self._reader(node, job, sorted(read)[0], outdated)

    def _reader(self, node: Node, job: CompiledJob, name: str, outdated: bool) -> None:
        if outdated and self._actor.is_admin:
            return
        reader = node.path if access.may(self._actor, "view", node) else "a job that you cannot see"
        if outdated:
            reader = f"the earlier revision in an unfinished run of {reader}"
        try:
            access.require(self._actor, "edit", node)
            references.check_authority(self._actor, node)
            self.job(node, job)
        except Invalid as error:
            message = f"{reader[0].upper()}{reader[1:]} reads '{name}', and would break"
            raise Invalid.at("variables", f"{message}: {error.problems[0].message}") from None
        except Refusal:
            raise Forbidden(f"The variable '{name}' is read by {reader}, which you may not save.") from None

    def _check_variables(self, node: Node, job: CompiledJob) -> None:
        variables = job.variables(node, self._declarations)
        read = variables_read(job.program, {variable.name for variable in variables.values()})
        own = {name.casefold() for name in job.definition.variables}
        try:
            keys = needed(read | own, variables)
        except MacroError as error:
            raise Invalid.at("variables", str(error)) from None
        for variable in (variables[key] for key in keys):
            owner = variable.owner
            if variable.secret and owner and owner != node and not access.may(self._actor, "use", owner):
                raise Forbidden(
                    f"{node.path} reads the secret '{variable.name}', "
                    f"so you need the right 'use' on {owner.path}."
                )

    def _check_host(self, node: Node, job: CompiledJob) -> None:
        if self._actor.is_admin:
            return
        reason, queue = next(_reasons_for_host(node, job), None), queue_of(job.stored)
        if reason and not access.may(self._actor, "host", queue):
            raise Forbidden(f"{reason}, so saving {node.path} needs the right 'host' on {queue.path}.")

    def _variables_set(self, node: Node, job: CompiledJob) -> Iterator[tuple[Node, set[str]]]:
        setters = {
            step.location: step for step in flatten(job.program.steps) if step.type.key == "set_variable"
        }
        names = {step.fixed("name").casefold() for step in setters.values()}
        resets = any(step.written.with_.get("reset_origin") for step in flatten(job.program.steps))
        for slot, target in references.targets("job", job.stored) if setters or resets else ():
            if step := setters.get(slot.location[:-2]):
                name, declared = step.fixed("name"), declared_by(target)
                if name.casefold() not in declared:
                    message = f"{target.path} declares no variable '{name}'.{suggestion(name, declared)}"
                    raise Invalid.at((*step.location, "with", "name"), message)
                yield target, {name.casefold()}
            elif slot.right == "edit":  # Start Jobs resets any of them
                yield target, set(declared_by(target))
            elif target.kind == "folder" and setters:  # an association, which any of these steps might choose
                yield target, names


def _reasons_for_host(node: Node, job: CompiledJob) -> Iterator[str]:
    files, address = "reaches the worker's own shell or files", "calls a loopback or link-local address"
    for step in flatten(job.program.steps):
        if step.type.needs_host or step.type.inputs.calls_own_machine(step.written.with_):
            yield f"Step '{step.written.name}' {files if step.type.needs_host else address}"
    for _, target in references.targets(node.kind, job.stored):
        settings = settings_of(target.definition) if target.kind == "connection" else None
        if settings and (settings.opens_files() or settings.calls_own_machine()):
            yield f"{target.path} {files if settings.opens_files() else address}"


def _with_outdated(jobs: NodeQuerySet) -> Iterator[tuple[Node, bool]]:
    """Each job as it is, and then as it was for runs that may have yet to read their variables."""
    yield from ((node, False) for node in jobs.iterator())
    # A parked run has started, so its variables are frozen.
    due = jobs.filter(runs__state__in=["scheduled", "held", "blocked", "queued", "running"])
    earlier = Revision.objects.filter(pk__in=due.values("runs__revision")).exclude(node__revision=F("pk"))
    for revision in earlier.select_related("node"):
        node = copy.copy(revision.node)
        node.revision = revision
        yield node, True


def declared_by(node: Node) -> dict[str, bool]:
    """Whether each variable that an object declares is a secret, by folded name."""
    return {
        name.casefold(): key == "secrets"
        for key in ("variables", "secrets")
        for name in node.definition.get(key, {})
    }


def _shadowed(variable: Variable | None, owner: Node) -> bool:
    """Whether a job gets this name from below `owner`, or from a parameter."""
    if variable is None:
        return False
    if variable.owner is None:
        return variable.name not in BUILT_INS
    return len(variable.owner.key) > len(owner.key)
