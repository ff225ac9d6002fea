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
