import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobyard.console.engine.recovery import recover
from jobyard.console.runs.creating import NewRun
from jobyard.console.runs.models import Lock, Run
from jobyard.console.tree.models import Node
from tests.steps.harness import step
from tests.support.admission import REGION, alone, rule, states
from tests.support.local import Person, hold_next, wake_all, work


def region(admin, path, value):
    return admin.submit(path, parameters={"region": value})


def test_members_of_a_global_rule_take_turns_and_overlap_only_with_themselves(admin, floor):
    admin.apply(rule("/Rule", "/A", "/B"))
    first, second, other, free = (admin.submit(path) for path in ("/A", "/A", "/B", "/C"))
    assert floor.start() == [first, second, free]
    assert floor.end(second) == [first, free]
    read = admin.read(other)
    assert (read["state"], read["waiting_for"]) == ("blocked", f"run {first}, under /Rule")
    assert floor.end(first) == [free, other]


def test_a_domain_compares_each_members_own_property(admin, floor):
    admin.job("/Import", parameters=[{"name": "book"}])
    admin.apply(
        rule("/Rule", {"target": "/A", "property": "region"}, {"target": "/Import", "property": "Book"})
    )
    holder = region(admin, "/A", "de")
    same, different = (admin.submit("/Import", parameters={"book": book}) for book in ("de", "fr"))
    assert floor.start() == [holder, different]
    assert admin.read(same)["blocked_by"] == {
        "run": holder,
        "rule": "/Rule",
        "property": "Book",
        "value": "de",
    }


@pytest.mark.parametrize(
    ("one", "other", "conflict"),
    [
        (1, 1.0, True),
        (1, "1", True),
        ("1.0", "1e0", True),
        (0, "-0.0", True),
        (True, "true", True),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": "1"}, True),
        (None, "anything", True),
        ("anything", None, True),
        (10**40, 10**40 + 1, False),
        ("", "a", False),
    ],
)
def test_the_type_of_a_value_does_not_dodge_a_rule(admin, floor, one, other, conflict):
    admin.job("/Any", parameters=[{"name": "region", "type": "json"}])
    admin.apply(rule("/Rule", alone("/Any", property="region")))
    region(admin, "/Any", one), region(admin, "/Any", other)
    assert len(floor.start()) == (1 if conflict else 2)


def test_a_parameter_that_has_gone_conflicts_with_all(admin, floor):
    admin.apply(rule("/Rule", alone("/A", property="region")))
    first = region(admin, "/A", "de")
    admin.job("/A")
    without = admin.submit("/A")
    assert floor.start() == [first]
    assert floor.end(first) == [without]


def test_every_rule_applies_so_a_global_one_masks_a_domain(admin, floor):
    admin.apply(rule("/Domain", alone("/A", property="region")), rule("/Global", alone("/A")))
    first, second = region(admin, "/A", "de"), region(admin, "/A", "fr")
    assert floor.start() == [first]
    assert admin.read(second)["blocked_by"]["rule"] == "/Global"


def test_later_arrivals_do_not_overtake_whatever_their_priority(admin, floor):
    admin.apply(rule("/Rule", "/A", "/B"))
    holder, waiter = admin.submit("/A"), admin.submit("/B")
    floor.start()
    late = admin.submit("/A", priority=100)
    assert floor.start() == [holder]
    assert admin.read(late)["blocked_by"]["run"] == waiter
    assert floor.end(holder) == [waiter]
    assert floor.end(waiter) == [late]


def test_a_waiter_that_is_cancelled_lets_the_line_close_up(admin, floor):
    admin.apply(rule("/Rule", alone("/A")))
    first, second, third = (admin.submit("/A") for _ in range(3))
    floor.start()
    assert admin.read(third)["blocked_by"]["run"] == first
    admin.ok(admin.post(f"runs/{second}/cancel/"))
    assert floor.start() == [first]
    assert floor.end(first) == [third]
    assert floor.end(third) == []
    assert states(second) == ["cancelled"] and not Lock.objects.exists()


def test_a_parked_run_and_one_being_recovered_keep_their_locks(admin, floor):
    admin.job("/Nap", step("Nap", "wait", duration="1h"))
    admin.apply(rule("/Rule", "/Nap", "/A"))
    napping, waiter = admin.submit("/Nap"), admin.submit("/A", priority=-1)
    hold_next()
    recover(Run.objects.all())
    urgent = admin.submit("/A", priority=100)
    work()
    assert states(napping, waiter, urgent) == ["waiting", "blocked", "blocked"]
    wake_all()
    assert states(napping, waiter, urgent) == ["succeeded"] * 3


def test_adding_changing_and_deleting_a_rule_reaches_runs_under_way(admin, floor):
    first = region(admin, "/A", "de")
    floor.start()
    admin.apply(rule("/Rule", alone("/A")))
    different, same = region(admin, "/A", "fr"), region(admin, "/A", "de")
    assert floor.start() == [first]
    number = admin.apply(rule("/Rule", alone("/A", property="region")))
    assert floor.start() == [first, different]
    assert admin.call("DELETE", f"objects/{number}/").status_code == 204
    assert floor.start() == [first, different, same]


def test_runs_of_one_trigger_go_one_at_a_time(admin, floor):
    first, second, third = (admin.submit("/A") for _ in range(3))
    Run.objects.update(trigger=Node.objects.get(path="/C"), one_at_a_time=True)
    admin.ok(admin.post(f"runs/{first}/hold/"))
    assert floor.start() == [second]
    assert admin.read(third)["waiting_for"] == f"run {second} of the same trigger"
    admin.ok(admin.post(f"runs/{first}/release/"))
    assert floor.start() == [second]
    assert floor.end(second) == [first]
    assert floor.end(first) == [third]


@pytest.mark.parametrize("cause", ["rule", "trigger", "queue"])
def test_the_work_to_drain_a_line_is_linear(admin, floor, cause):
    job = Node.objects.get(path="/A")
    columns = {"trigger": job, "one_at_a_time": True} if cause == "trigger" else {}
    if cause == "rule":
        admin.apply(rule("/Rule", alone("/A")))
    if cause == "queue":
        admin.apply({"kind": "queue", "path": "/Queues/Default", "limit": 1})

    def effort(length):
        for _ in range(length):
            NewRun(job, {}, **columns).save()
        ticks = []
        connection.connection.set_progress_handler(lambda: ticks.append(1), 100)
        [current] = floor.start()
        while running := floor.end(current):
            [current] = running
        connection.connection.set_progress_handler(None, 0)
        return len(ticks)

    assert effort(30) * 4.5 > effort(120)


def test_a_claim_that_nothing_restricts_is_one_read_and_one_write(admin, floor):
    admin.apply(rule("/Rule", alone("/B")))
    admin.submit("/A")
    with CaptureQueriesContext(connection) as queries:
        assert hold_next()
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) == 2


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (rule("/Rule"), "two or more"),
        (rule("/Rule", "/A"), "two or more"),
        (rule("/Rule", "/A", "/a"), "listed twice"),
        (rule("/Rule", "/A", "/Queues"), "is not a job"),
        (rule("/Rule", alone("/A", property="colour")), "declares no parameter 'colour'"),
        (rule("/Rule", alone("/Pin", property="pin")), "secret"),
        (rule("/Rule", alone("/A", property="region"), "/B"), "names the parameter"),
        (rule("/Rule", alone("/A", property="region"), scope="global"), "compares no property"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(admin, floor, document, message):
    admin.job("/Pin", parameters=[{"name": "pin", "type": "secret"}])
    reply = admin.post("apply/", json=[document])
    assert reply.status_code == 400 and message in reply.text


def test_nobody_blocks_a_job_that_they_may_not_operate(admin, floor):
    author = Person("author")
    admin.job("/Mine/Job")
    admin.grant("/Mine", "author", "create", "edit", "operate")
    document = rule("/Mine/Rule", "/Mine/Job", "/A")
    assert author.post("apply/", json=[document]).status_code == 400
    admin.grant("/A", "author", "run", "edit")
    assert author.post("apply/", json=[document]).status_code == 403
    admin.grant("/A", "author", "operate")
    author.apply(document)


def test_what_blocks_a_run_is_hidden_from_those_who_may_not_see_it(admin, floor):
    viewer = Person("viewer")
    admin.job("/Zanzibar", parameters=REGION)
    members = ({"target": path, "property": "region"} for path in ("/A", "/Zanzibar"))
    number = admin.apply(rule("/Hidden rule", *members))
    holder, blocked = region(admin, "/Zanzibar", "atlantis"), region(admin, "/A", "atlantis")
    floor.start()
    admin.grant("/A", "viewer", "view")
    read = viewer.read(blocked)
    assert read["blocked_by"] == {"run": None, "rule": None, "property": None, "value": None}
    assert read["waiting_for"] == "another run, under an incompatibility"
    for address in (f"/runs/{blocked}/", "/runs/"):
        assert all(text in admin.browser.get(address).text for text in ("Hidden rule", "atlantis"))
        page = viewer.browser.get(address).text
        assert not any(text in page for text in ("Hidden rule", "atlantis", f"/runs/{holder}/"))
    admin.grant("/Hidden rule", "viewer", "read")
    standing = viewer.ok(viewer.get(f"objects/{number}/standing/"))
    assert (standing["holding_count"], [run["id"] for run in standing["waiting"]]) == (0, [blocked])
    page = viewer.browser.get(f"/objects/{number}/").text
    assert f"/runs/{blocked}/" in page and "Zanzibar" not in page and "atlantis" not in page
    assert "Hidden rule" in admin.browser.get(f"/objects/{Node.objects.get(path='/A').pk}/").text
