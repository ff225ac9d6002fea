"""Carries out the plan of a step with children. All that it must remember is in the entry's progress."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf

from jobyard.steps.contract import Branch, Choose, Each, Guard, Plan, Repeat
from jobyard.steps.errors import MissingValue, StepError
from jobyard.steps.interpreter.execution import Execution
from jobyard.steps.interpreter.frame import Frame
from jobyard.steps.interpreter.journal import Entry, check_item_count
from jobyard.steps.interpreter.signals import FAILURES, Stop
from jobyard.steps.program import CompiledStep
from jobyard.steps.values import Value, to_text

RunSequence = Callable[[Sequence[CompiledStep], Frame], None]


def reopened(step: CompiledStep, progress: dict[str, Value]) -> dict[str, Value]:
    """The progress that a retry or restart begins with: finished children are kept."""
    if "plan" not in progress:
        return {}
    kept = dict(progress)
    if (kept.get("ended") or [""])[0] in FAILURES:  # the body runs on, so its clean-up is due again
        cleaned_up_from = kept.pop("always_since")
        del kept["ended"]
        if step.branches["always"]:
            kept["cleaned_up_from"] = cleaned_up_from
    return kept


def children_kept(last: Entry) -> dict[str, Value]:
    """For the next attempt of a step that started runs. Unless it only crashed, those that failed are due."""
    if "children" not in last.progress or last.state not in FAILURES:
        return {}
    return last.progress | {"redo": last.progress.get("redo") or last.reused or last.state != "lost"}


def undone_by_clean_up(step: CompiledStep, entry: Entry, owner: Entry) -> bool:
    """A group that is tried again repeats its idempotent steps: they may have set up what it then removed."""
    repeatable = step.written.idempotent and not step.branches and not entry.forced
    return repeatable and entry.number < owner.progress.get("cleaned_up_from", 0)


def first_number(entry: Entry, branch: str) -> int:
    """The lowest entry number that belongs to the current pass through a branch."""
    return entry.progress.get("always_since" if branch == "always" else "since", inf)  # type: ignore[no-any-return]


class PlanRunner:
    def __init__(
        self, execution: Execution, step: CompiledStep, entry: Entry, frame: Frame, run: RunSequence
    ) -> None:
        self._execution = execution
        self._journal = execution.journal
        self._scope = execution.scope
        self._step = step
        self._entry = entry
        self._frame = replace(frame, parent=frame, owner=entry)
        self._run = run

    def adopt(self, plan: Plan) -> None:
        self._entry.progress = {**self._fix(plan), "since": self._journal.next_number}
        self._journal.changed(self._entry)

    def carry_out(self) -> None:
        progress = self._entry.progress
        self._frame.since = progress["since"]
        position = progress.get("position", 0)
        match progress["plan"]:
            case "branch":
                self._run(self._step.branches[progress["branch"]], self._frame)
            case "case":
                self._run(
                    [case for case in self._step.branches["steps"] if case.key == progress["case"]],
                    self._frame,
                )
            case "range":
                self._loop(range(*progress["range"])[position:])
            case "items":
                self._loop(self._journal.items(progress["items"], position, progress["count"]))
                self._journal.drop_items(progress["items"])
            case "repeat":
                self._loop(self._passes())
            case "guard":
                self._guard()

    def _fix(self, plan: Plan) -> dict[str, Value]:
        match plan:
            case Branch(key):
                return {"plan": "branch", "branch": key}
            case Choose(value):
                return self._choose(to_text(value))
            case Each(range() as numbers):
                check_item_count(max(0, (numbers.stop - numbers.start) // numbers.step))
                return {"plan": "range", "range": [numbers.start, numbers.stop, numbers.step]}
            case Each(items):
                return {"plan": "items", "items": self._entry.number, "count": self._store(items)}
            case Repeat(check_first):
                return {"plan": "repeat", "check_first": check_first}
            case Guard():
                return {"plan": "guard"}

    def _choose(self, text: str) -> dict[str, Value]:
        for case in self._step.branches["steps"]:
            if not case.written.enabled:
                continue
            values = map(to_text, dict(case.inputs.render(self._scope))["equals"])
            if text in values and case.is_wanted(self._scope):
                return {"plan": "case", "case": case.key}
        return {"plan": "branch", "branch": "else"}

    def _store(self, items: Iterable[Value]) -> int:
        try:
            return self._journal.store_items(
                self._entry.number, items, lambda: self._execution.tick(self._frame)
            )
        except BaseException:
            self._journal.drop_items(self._entry.number)
            raise
        finally:
            getattr(items, "close", lambda: None)()

    def _loop(self, items: Iterable[Value]) -> None:
        step, entry, frame, scope = self._step, self._entry, self._frame, self._scope
        progress = entry.progress
        resumed = progress.get("position")
        inner = [child.key for child in step.descendants() if child.result_fields]
        outer = f"{frame.iteration}." if frame.iteration else ""

        def forget_results() -> None:
            for key in inner:
                scope.results.pop(key, None)

        try:
            for position, item in enumerate(items, resumed or 0):
                if position != resumed:
                    progress["position"], progress["since"] = position, self._journal.next_number
                    self._journal.changed(entry)
                    self._execution.tick(frame)
                forget_results()
                scope.loop_items[step.item_name] = item
                frame.since, frame.iteration = progress["since"], f"{outer}{position + 1}"
                self._run(step.branches["steps"], frame)
        except Stop as stop:
            if stop.kind != "break":
                raise
        finally:
            forget_results()
            scope.loop_items.pop(step.item_name, None)
            entry.result = {"iterations": progress.get("position", -1) + 1}

    def _passes(self) -> Iterator[int]:
        progress = self._entry.progress
        resumed = progress.get("position")
        limit = int(float(self._step.fixed("max_iterations")))  # as written, so perhaps "3.0"
        for position in itertools.count(resumed or 0):
            if position != resumed and (position or progress["check_first"]):
                self._scope.loop_items[self._step.item_name] = position + 1
                if not self._holds(is_first=not position):
                    return
                if position >= limit:
                    raise StepError(f"The condition still holds after {limit:,} passes (max_iterations).")
            yield position + 1

    def _holds(self, *, is_first: bool) -> bool:
        try:
            return bool(self._step.inputs.compiled["condition"].render(self._scope))
        except MissingValue as error:
            hint = (
                " To test the condition only after each pass, set check_first to false." if is_first else ""
            )
            raise StepError(f"{error}{hint}") from None

    def _guard(self) -> None:
        progress = self._entry.progress
        if "ended" not in progress:
            stop = self._run_to_end("steps", self._frame)
            progress["ended"] = stop and [stop.kind, stop.message, stop.step]
            progress["always_since"] = self._journal.next_number
            self._journal.changed(self._entry)
        else:
            restore_results(self._execution, self._step, self._entry, "steps")
        # Clean-up outlives the deadline and the first cancel, which are what it is there for.
        shielded = replace(self._frame, since=progress["always_since"], deadline=inf, cancels_ignored=1)
        first = progress["ended"] and Stop(*progress["ended"])
        second = self._run_to_end("always", shielded)
        stops = [stop for stop in (first, second) if stop]
        if stops:
            raise max(stops, key=lambda stop: (stop.kind in FAILURES, stop.kind == "exit"))

    def _run_to_end(self, branch: str, frame: Frame) -> Stop | None:
        try:
            self._run(self._step.branches[branch], frame)
        except Stop as stop:
            if stop.kind == "lost":  # nobody knows what there is to clean up; a restart will do it
                raise
            return stop
        return None


def restore_results(execution: Execution, step: CompiledStep, entry: Entry, *branches: str) -> None:
    """Brings back what the finished children of a step left for later steps to read."""
    for branch in branches:
        for child in step.branches[branch]:
            done = execution.checkpoint.latest.get(child.key)
            if done and done.number >= first_number(entry, branch):
                restore_result(execution, child, done)


def restore_result(execution: Execution, step: CompiledStep, entry: Entry) -> None:
    execution.show_result(step, entry)
    if not step.type.loops:
        restore_results(execution, step, entry, *step.branches)
