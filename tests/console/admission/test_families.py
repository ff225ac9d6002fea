import itertools
import random

import pytest

from jobyard.console.engine.advancing import advance
from jobyard.console.runs.admission.locks import ancestors_of
from jobyard.console.runs.models import Lock, Run
from tests.steps.harness import step
from tests.support.admission import alone, rule, states
from tests.support.local import wake_all, work


def job_set(path, *targets, **more):
    steps = [{"name": f"member{number}", "target": target} for number, target in enumerate(targets)]
    return {"kind": "job_set", "path": path, "steps": steps, **more}


def test_a_set_that_is_incompatible_with_its_member_passes_those_whom_it_blocks(admin, floor):
    admin.apply(job_set("/Set", "/A", "/A", mode="parallel"), rule("/Rule", alone("/Set"), alone("/A")))
    first, outsider, second = admin.submit("/Set"), admin.submit("/A"), admin.submit("/Set")
    floor.start()
    [child] = floor.end(first)
    [sibling] = floor.end(child)
    assert set(Run.objects.filter(parent=first).values_list("pk", flat=True)) == {child, sibling}
    assert floor.end(sibling) == [first]
    assert floor.end(first) == [outsider]
    assert floor.end(outsider) == [second]


def test_a_child_passes_a_waiter_that_its_parent_blocks_through_other_runs(admin, floor):
    admin.apply(
        job_set("/Set", "/A"), rule("/1", "/Set", "/B"), rule("/2", "/B", "/C"), rule("/3", "/C", "/A")
    )
    runs = [admin.submit(path) for path in ("/Set", "/B", "/C")]
    work()
    assert states(*runs) == ["succeeded"] * 3


def test_a_circle_of_waits_fails_its_youngest_run(admin, floor):
    admin.apply(
        job_set("/One", "/A"), job_set("/Two", "/B"), rule("/1", "/One", "/B"), rule("/2", "/Two", "/A")
    )
    one, two = admin.submit("/One"), admin.submit("/Two")
    work()
    assert states(one, two) == ["succeeded", "failed"]
    assert Run.objects.get(path="/B").error.startswith("Deadlock: runs ")
    assert not Lock.objects.exists()


def test_a_child_in_the_background_closes_no_circle(admin, floor):
    for path, target in (("/One", "/A"), ("/Two", "/B")):
        start = step("Start", "start_jobs", jobs=[{"target": target}], background=True)
        admin.job(path, start, step("Nap", "wait", duration="1h"))
    admin.apply(rule("/1", "/One", "/B"), rule("/2", "/Two", "/A"))
    admin.submit("/One"), admin.submit("/Two")
    work()
    wake_all()
    assert list(Run.objects.values_list("state", flat=True)) == ["succeeded"] * 4


def test_a_set_takes_no_room_in_a_queue(admin, floor):
    admin.apply({"kind": "queue", "path": "/Queues/Default", "limit": 1}, job_set("/Set", "/A", "/B"))
    busy, run = admin.submit("/C"), admin.submit("/Set")
    assert floor.start() == [busy, run]
    assert floor.end(run) == [busy]
    [child] = floor.end(busy)
    floor.end(child)
    floor.end(run)
    assert Run.objects.filter(parent=run).count() == 2


def test_a_run_that_closes_several_circles_has_them_all_broken(admin, floor):
    admin.apply(job_set("/One", "/A"), job_set("/Two", "/B", "/B", mode="parallel"))
    admin.apply(rule("/1", "/One", "/B"), rule("/2", "/Two", "/A"))
    one, two = admin.submit("/One"), admin.submit("/Two")
    floor.start()
    advance(floor.running.pop(one))
    oldest = Run.objects.get(parent=one).pk
    admin.ok(admin.post(f"runs/{oldest}/hold/"))
    assert floor.end(two) == []
    admin.ok(admin.post(f"runs/{oldest}/release/"))
    work()
    assert states(one, two) == ["succeeded", "failed"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_rivals_never_overlap_and_every_run_ends(admin, floor, seed):
    chance, paths = random.Random(seed), ["/A", "/B", "/C", "/One", "/Two"]
    admin.apply(job_set("/One", "/A", "/B", mode="parallel"), job_set("/Two", "/C", "/One"))
    admin.apply({"kind": "queue", "path": "/Queues/Default", "limit": 2})
    rivals = [chance.sample(paths, 2) for _ in range(3)]
    admin.apply(*(rule(f"/Rule {n}", alone(one), other) for n, (one, other) in enumerate(rivals)))
    for _ in range(60):
        unfinished = list(Run.objects.filter(finished_at=None))
        started = [run for run in unfinished if run.started_at]
        for one, other in itertools.permutations(started, 2):
            if any(pair[0] == one.path and other.path in pair for pair in rivals):
                assert one.pk in ancestors_of(other) or other.pk in ancestors_of(one)
        act = chance.choice(["submit", "submit", "end", "end", "end", "hold", "release", "cancel"])
        if act == "submit" or not unfinished:
            admin.submit(chance.choice(paths), priority=chance.randrange(3))
        elif act != "end":
            admin.post(f"runs/{chance.choice(unfinished).pk}/{act}/")
        elif floor.running:
            floor.end(chance.choice(list(floor.running)))
        floor.start()
    for run in Run.objects.filter(state="held"):
        admin.ok(admin.post(f"runs/{run.pk}/release/"))
    while running := floor.start():
        floor.end(running[0])
    work()
    assert not Run.objects.filter(finished_at=None).exists() and not Lock.objects.exists()
