import pytest

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.runs.admission.queues import may_start_automatically
from jobyard.console.tree.models import Node
from tests.steps.harness import step
from tests.steps.shapes import say
from tests.support.admission import rule, states
from tests.support.local import Person, wake_all, work


def narrow(**settings):
    return {"kind": "queue", "path": "/Queues/Narrow", **settings}


@pytest.fixture
def queue(admin, floor):
    number = admin.apply(narrow(limit=1))
    admin.job("/Q", say("Say", "hello"), queue="/Queues/Narrow")
    return number


def test_a_full_queue_says_so_goes_by_priority_and_holds_up_no_other(admin, floor, queue):
    first, second, elsewhere = admin.submit("/Q"), admin.submit("/Q"), admin.submit("/A")
    assert floor.start() == [first, elsewhere]
    urgent = admin.submit("/Q", priority=5)
    floor.start()
    assert admin.read(second)["waiting_for"] == "the queue /Queues/Narrow, which is full"
    standing = admin.ok(admin.get(f"objects/{queue}/standing/"))
    assert [[run["id"] for run in standing[key]] for key in ("holding", "waiting")] == [
        [first],
        [urgent, second],
    ]
    assert f"/runs/{second}/" in admin.browser.get(f"/objects/{queue}/").text
    assert floor.end(first) == [elsewhere, urgent]
    admin.apply(narrow())
    assert floor.start() == [elsewhere, urgent, second]
    assert admin.read(second)["waiting_for"] is None


def test_the_default_queue_can_have_a_limit(admin, floor):
    admin.apply({"kind": "queue", "path": "/Queues/Default", "limit": 2})
    admin.job("/Named", queue="/Queues/Default")
    runs = [admin.submit(path) for path in ("/A", "/Named", "/B")]
    assert floor.start() == runs[:2]


def test_a_parked_run_holds_no_capacity_and_waits_for_it_when_it_wakes(admin, floor, queue):
    admin.job("/Nap", step("Nap", "wait", duration="1h"), queue="/Queues/Narrow")
    napping = admin.submit("/Nap")
    work()
    other = admin.submit("/Q")
    assert floor.start() == [other]
    wake_all()
    assert states(napping) == ["queued"]
    assert floor.end(other) == [napping]


def test_a_restart_waits_like_any_other(admin, floor, queue):
    admin.job("/Fail", step("Fail", "fail", message="no"), queue="/Queues/Narrow")
    failed, busy = admin.run("/Fail")["id"], admin.submit("/Q")
    floor.start()
    restart = admin.ok(admin.post(f"runs/{failed}/restart/"))["id"]
    assert floor.start() == [busy]
    assert floor.end(busy) == [restart]


def test_pausing_takes_operate_makes_no_revision_and_outlasts_a_save(admin, floor, queue):
    operator = Person("operator")
    admin.grant("/Queues/Narrow", "operator", "use")
    assert operator.post(f"queues/{queue}/pause/").status_code == 403
    admin.grant("/Queues/Narrow", "operator", "operate")
    assert operator.ok(operator.post(f"queues/{queue}/pause/"))["mode"] == "paused"
    assert Node.objects.get(pk=queue).revision.number == 1
    assert AuditEntry.objects.filter(action="queue.pause", object_id=queue).count() == 1
    admin.apply(narrow())
    run = admin.submit("/Q")
    assert floor.start() == []
    assert "which is paused" in admin.browser.get(f"/runs/{run}/").text
    assert operator.browser.post(f"/objects/{queue}/resume-queue/").status_code == 302
    assert floor.start() == [run]


def test_a_paused_queue_does_not_hold_up_others_through_a_lock(admin, floor, queue):
    admin.apply(rule("/Rule", "/A", "/Q"))
    holder, _, behind = admin.submit("/A"), admin.submit("/Q"), admin.submit("/A")
    assert floor.start() == [holder]
    admin.ok(admin.post(f"queues/{queue}/pause/"))
    assert floor.end(holder) == [behind]


def test_a_draining_queue_finishes_its_runs_and_refuses_new_ones(admin, floor, queue):
    first, second = admin.submit("/Q"), admin.submit("/Q")
    admin.ok(admin.post(f"queues/{queue}/drain/"))
    refused = admin.post("runs/", json={"target": "/Q"})
    assert refused.status_code == 409 and "drained" in refused.text
    assert not may_start_automatically(Node.objects.get(path="/Q"))
    work()
    assert states(first, second) == ["succeeded"] * 2


def test_nothing_starts_automatically_unless_job_and_queue_are_enabled(admin, floor, queue):
    assert may_start_automatically(Node.objects.get(path="/Q"))
    admin.apply(narrow(enabled=False))
    admin.job("/B", enabled=False)
    assert [may_start_automatically(Node.objects.get(path=path)) for path in ("/Q", "/B", "/A")] == [
        False,
        False,
        True,
    ]
    admin.submit("/Q")
    assert floor.start() == []
