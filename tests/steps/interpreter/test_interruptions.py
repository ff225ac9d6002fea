"""A random nested job, interrupted at any journal point, must end as an unbroken one does."""

import itertools
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from jobyard.steps.contract import Inputs, Outputs
from jobyard.steps.contract import step as declare
from jobyard.steps.errors import StepError
from jobyard.steps.interpreter import journal
from jobyard.steps.registry import step_types
from tests.steps.harness import prepare, step
from tests.steps.shapes import count, each, fail, group, if_, keep, only_if, pause, say


class World:
    """What the steps have done outside the run."""

    def __init__(self):
        self.effects = []
        self.outage_at = None


world = World()


class EffectInputs(Inputs):
    label: str


class EffectOutputs(Outputs):
    size: int


@declare("effect", title="Effect", category="Test", icon="bolt")
def effect(inputs: EffectInputs, context) -> EffectOutputs:
    if len(world.effects) == world.outage_at:
        raise StepError("outage")
    world.effects.append(inputs.label)
    return EffectOutputs(size=len(inputs.label))


@pytest.fixture(autouse=True)
def every_step_is_a_journal_point(monkeypatch):
    monkeypatch.setitem(step_types(), "effect", effect)
    monkeypatch.setattr(journal, "FLUSH_SECONDS", 0)
    monkeypatch.setattr(journal, "ITEM_CHUNK_BYTES", 100)


@st.composite
def jobs(draw, idempotent=False, handles_errors=True):
    numbers = itertools.count()

    def sequence(depth, items, results):
        return [one(depth, items, results) for _ in range(draw(st.integers(1, 3)))]

    def one(depth, items, results):
        name = f"s{next(numbers)}"
        seen = [*items, "total", *(f"default({result}.size, 0)" for result in results[-2:])]
        number = f"({' + '.join(seen)})"
        kinds = ["effect"] * 3 + ["keep", "say", "pause"] + ["break"] * bool(items)
        kinds += ["fail", "exit"] * handles_errors * bool(depth)
        kinds += ["count", "each", "while", "if", "switch", "group", "group"] * (depth < 3) * (2 - depth // 2)
        kind = draw(st.sampled_from(kinds))
        options = (
            only_if(f"{number} % 3 != 0") if kind in ("fail", "exit", "break") or draw(st.booleans()) else {}
        )
        if handles_errors:
            options["on_error"] = draw(st.sampled_from(["fail_job", "continue", "warn", "stop_sequence"]))
            options |= draw(st.sampled_from([{}, {}, {"retries": 1}, {"retries": 1, "retry_delay": 60}]))
        item = f"{name}_item"

        def body():
            return sequence(depth + 1, items, results)

        def loop_body():
            return sequence(depth + 1, [*items, item], list(results))

        match kind:
            case "effect":
                results.append(name)
                return step(
                    name,
                    "effect",
                    {"idempotent": idempotent, **options},
                    label=f"{name} %{{[{', '.join(seen)}]}}",
                )
            case "keep":
                return keep(name, "total", f"=%{{{number} % 7}}", **options)
            case "say":
                return say(name, f"%{{{number}}}", **options)
            case "pause":
                return pause(name, 60, **options)
            case "fail":
                return fail(name, **options)
            case "exit" | "break":
                return step(name, kind, options)
            case "count":
                return count(name, f"%{{{number} % 3 + 1}}", *loop_body(), as_=item, **options)
            case "each":
                return each(name, ["=%{total}", 10, 20], *loop_body(), as_=item, **options)
            case "while":
                condition = f"%{{{item} < 3 and total != 3}}"
                return step(name, "while", {"steps": loop_body(), **options}, condition=condition, as_=item)
            case "if":
                return if_(name, f"%{{{number} % 2 == 0}}", *body(), otherwise=body(), **options)
            case "switch":
                cases = [step(f"{name}_case", "case", {"steps": body()}, equals=[0, 1])]
                return step(
                    name, "switch", {"steps": cases, "else": body(), **options}, value=f"%{{{number} % 3}}"
                )
        return group(name, *body(), always=body() if handles_errors else [], **options)

    results = []
    steps = [keep("start", "total", 1), *sequence(0, [], results), *sequence(0, [], results)]
    return steps, {"total": "=%{total}"} | {name: f"=%{{default({name}.size, 0)}}" for name in results}


class Died(BaseException):
    pass


def started(job, outage_at=None):
    world.effects, world.outage_at = [], outage_at
    return prepare(job[0], outputs=job[1])


def summary(run):
    checkpoint = run.checkpoint
    return run.outcome, list(world.effects), checkpoint.values, checkpoint.warnings, checkpoint.ignored_errors


def unbroken(job, clock):
    run, commits = started(job), []
    run.on_commit = commits.append
    clock.finish(run)
    assume(len(commits) < 150)
    return run, summary(run), len(commits)


def at_commit(number, action):
    commits = itertools.count()
    return lambda run: action(run) if next(commits) == number else None


def die(run):
    raise Died


@settings(max_examples=25)
@given(jobs())
def test_a_shutdown_at_any_point_changes_nothing(clock, job):
    whole, expected, commits = unbroken(job, clock)
    for point in range(commits):
        run = started(job)
        run.on_commit = at_commit(point, lambda run: setattr(run, "stopping", True))
        while run.advance().state == "waiting":
            run.stopping = False
            clock.now = run.outcome.wake_at
        assert (summary(run), run.log) == (expected, whole.log)


@settings(max_examples=25)
@given(jobs(idempotent=True))
def test_a_crash_after_any_commit_changes_nothing_for_idempotent_steps(clock, job):
    _, expected, commits = unbroken(job, clock)
    for point in range(commits):
        run = started(job)
        run.on_commit = at_commit(point, die)
        with pytest.raises(Died):
            clock.finish(run)
        clock.finish(run)
        assert summary(run) == expected


@settings(max_examples=25)
@given(jobs(handles_errors=False))
def test_a_crash_before_any_commit_loses_the_run_rather_than_repeat_a_step(clock, job):
    _, expected, commits = unbroken(job, clock)
    for point in range(commits):
        run = started(job)
        store, crash = run._store, at_commit(point, die)
        run._store = lambda *batch, store=store, crash=crash: (crash(None), store(*batch))
        with pytest.raises(Died):
            clock.finish(run)
        clock.finish(run)
        assert not Counter(world.effects) - Counter(expected[1])
        if run.state == "lost":
            # Whether the step took effect is unknown; if it did, undo it, as its operator would.
            if len(world.effects) > sum(
                row.type == "effect" and row.state == "succeeded" for row in run.rows.values()
            ):
                world.effects.pop()
            run = run.restart()
            clock.finish(run)
        assert summary(run) == expected


@settings(max_examples=25)
@given(jobs(handles_errors=False))
def test_a_restart_after_a_failure_of_any_step_ends_as_an_unbroken_run(clock, job):
    _, expected, _ = unbroken(job, clock)
    for point in range(len(expected[1])):
        run = started(job, outage_at=point)
        clock.finish(run)
        assert run.state == "failed"
        world.outage_at = None
        run = run.restart()
        clock.finish(run)
        assert summary(run) == expected


def test_a_restart_runs_the_clean_up_again_after_the_rest_of_the_body(clock):
    body = [step(name, "effect", label=name) for name in ("a", "b")]
    run = started(([group("G", *body, always=[count("L", 2, say("tidy"))])], {}), outage_at=1).advance()
    world.outage_at = None
    again = run.restart().advance()
    assert (again.state, world.effects) == ("succeeded", ["a", "b"])
    assert run.lines[-2:] == again.lines == ["tidy", "tidy"]
