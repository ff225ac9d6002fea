"""The server's side of Start Jobs."""

from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property

from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import Token, User
from jobyard.console.jobs.associations import Reach
from jobyard.console.refusals import Refusal
from jobyard.console.runs import journal
from jobyard.console.runs.admission import locks
from jobyard.console.runs.children import Children
from jobyard.console.runs.creating import NewRun, save_together
from jobyard.console.runs.family import last_restart
from jobyard.console.runs.models import InstanceCounter, Run, State
from jobyard.console.runs.runnable import runnable_at
from jobyard.console.tree import access
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.saving import check_authority
from jobyard.steps.children import MOST_CHILDREN, Child, StartRequest, Wanted
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter.journal import Entry
from jobyard.steps.masking import Masker
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value, to_text


@dataclass
class _Launch:
    """What the step's progress keeps of each child."""

    node: int
    name: str
    parameters: dict[str, Value]
    run: int | None = None
    error: str = ""  # why it did not start


class Starter:
    def __init__(self, run: Run, reach: Reach, masker: Masker, request: StartRequest) -> None:
        self._run = run
        self._reach = reach
        self._masker = masker
        self._request = request
        self._launches: list[_Launch] = []
        self._runs: dict[int, Run] = {}
        self._may_read = cache(lambda node_id: access.may(self._author, "logs", Node(pk=node_id)))
        self._now = timezone.localtime(timezone=timezone.get_default_timezone()).strftime("%Y-%m-%d %H:%M:%S")

    @property
    def progress(self) -> dict[str, Value]:
        return {"children": [asdict(launch) for launch in self._launches]}

    def start(self, entry: Entry) -> None:
        """Under the fence. The children and the journal's record of them are written together."""
        is_first = "children" not in entry.progress
        self._launches = (
            self._plan() if is_first else [_Launch(**item) for item in entry.progress["children"]]
        )
        if is_first or entry.progress.get("redo"):
            self._launch(entry.progress.get("revision", "original"))
        self._follow()
        if self.progress != entry.progress:
            recorded = replace(entry, progress=self.progress)
            journal.write_rows(journal.rows_for(self._run.pk, [recorded], self._masker))

    def report(self) -> list[Child]:
        """Of the children as `start` found them."""
        over = not self._request.background and all(run.is_finished for run in self._runs.values())
        return [self._child(launch, over) for launch in self._launches]

    def _plan(self) -> list[_Launch]:
        find = cache(self._find)
        chosen: list[tuple[Node, Wanted]] = []
        for wanted in self._request.wanted:
            chosen += [(node, wanted) for node in find(wanted.reference, wanted.prefix)]
            if len(chosen) > MOST_CHILDREN:
                raise StepError(f"One step starts at most {MOST_CHILDREN:,} jobs.")
        for node in {node for node, _ in chosen} if self._request.reset_origin else ():
            self._reset_origin(node)
        return [_Launch(node.pk, self._name(node, wanted), wanted.parameters) for node, wanted in chosen]

    def _find(self, reference: str | None, prefix: str | None) -> list[Node]:
        if reference is None:
            return self._reach.starting_with(prefix or "")
        node = self._reach.resolve(reference, "run")
        if node.kind not in RUNNABLE:
            raise StepError(f"{node.name} is not a job or a job set.")
        return [node]

    def _reset_origin(self, node: Node) -> None:
        if not self._reach.names(node, "edit"):
            try:
                check_authority(self._author, node)
            except (Refusal, Invalid):
                raise StepError(f"To reset {node.name}, this job's author must be able to save it.") from None
        if node.stored_values.filter(role=StoredValue.Role.SET_BY_RUN).delete()[0]:
            actor = Actor(User(username=self._run.submitter_name), f"run {self._run.pk}")
            audit.record(actor, "variable.reset", node.path, node.pk, run=self._run.pk)

    def _name(self, node: Node, wanted: Wanted) -> str:
        match self._request.suffix:
            case None:
                return node.name
            case "counter":
                suffix = str(InstanceCounter.next_for(node))
            case "timestamp":
                suffix = self._now
            case _:
                suffix = self._suffix_parameter(node, wanted)
        return f"{node.name} - {suffix}"

    def _suffix_parameter(self, node: Node, wanted: Wanted) -> str:
        name = self._request.suffix_parameter or ""
        given = {key.casefold(): value for key, value in wanted.parameters.items()}
        if name.casefold() not in given:
            raise StepError(f"An instance has no value for the suffix parameter '{name}'.")
        declared = runnable_at(node.revision_id).parameters if node.revision_id else []
        if any(item.type == "secret" and item.name.casefold() == name.casefold() for item in declared):
            raise StepError(f"The parameter '{name}' is secret, so it cannot be part of a name.")
        text = self._masker.text(to_text(given[name.casefold()]))[:200]
        return "".join(character if character.isprintable() else " " for character in text)

    def _launch(self, revision: str) -> None:
        children = Children(self._run, self._masker)
        nodes = Node.objects.in_bulk({launch.node for launch in self._launches})
        awaited = not self._request.background
        unsaved: list[tuple[_Launch, NewRun]] = []
        for launch in self._launches:
            node, launch.error = nodes[launch.node], ""
            try:
                if launch.run and not awaited:
                    continue
                if launch.run and (run := children.resume(launch.run, node, revision, awaited=True)):
                    launch.run = run.pk
                else:
                    new = children.prepare(node, launch.parameters, name=launch.name, awaited=awaited)
                    unsaved.append((launch, new))
            except StepError as error:
                launch.error = self._masker.text(str(error))
        save_together([new for _, new in unsaved])
        for launch, new in unsaved:
            launch.run = new.run.pk

    def _follow(self) -> None:
        """A child that was retried or restarted is known by its latest run."""
        found = Run.objects.in_bulk([launch.run for launch in self._launches if launch.run])
        self._runs = {}
        for launch in self._launches:
            if launch.run:
                run = last_restart(found[launch.run])
                launch.run, self._runs[run.pk] = run.pk, run
                if not (self._request.background or run.is_finished or run.awaited):
                    Run.objects.filter(pk=run.pk).update(parent=self._run.pk, awaited=True)
                    locks.look_again("id = %s", run.pk)  # waiting for it may close a circle

    def _child(self, launch: _Launch, over: bool) -> Child:
        if launch.run is None:
            return Child(launch.name, None, State.FAILED.value, True, launch.error)
        run = self._runs[launch.run]
        finished = run.is_finished and not self._request.background
        child = Child(launch.name, run.pk, str(run.state), finished, launch.error)
        if not (over and self._may_read(run.node_id)):
            return child
        details = {"outputs": run.outputs, "jobMetrics": _metrics(run)}
        return replace(child, error=launch.error or run.error, details=details)

    @cached_property
    def _author(self) -> Actor:
        """With the rights that they have now, within the limits of the token that saved the job."""
        revision = self._run.revision
        if revision.author:
            return Actor(revision.author, token=revision.author_limits and Token(**revision.author_limits))
        server = Actor.server()
        return server if revision.author_name == server.name else Actor(User(is_active=False))


def _metrics(run: Run) -> dict[str, Value]:
    steps = [
        {
            "name": row.name,
            "state": row.state,
            "attempts": row.attempt,
            "seconds": round(row.finished_at - row.started_at, 3)
            if row.finished_at and row.started_at
            else 0,
        }
        for row in journal.latest_attempts(run.pk)
    ]
    took = (run.finished_at - run.started_at).total_seconds() if run.finished_at and run.started_at else 0
    return {"seconds": round(took, 3), "warnings": run.warnings, "steps": steps}
