from datetime import timedelta

import pytest
from django.utils import timezone

from jobyard.console.runs.models import Run
from tests.steps.shapes import count, say
from tests.support.local import Person, hold_next, wake_all


@pytest.fixture(autouse=True)
def job(admin):
    return admin.job("/Job", say("a"), parameters=[{"name": "p", "default": ""}])


def test_the_same_key_gives_the_same_run_but_not_for_another_request(admin):
    def post(**body):
        return admin.post("runs/", json={"target": "/Job", **body}, headers={"Idempotency-Key": "k"})

    first, again, other = post(), post(), post(parameters={"p": "x"})
    assert (first.status_code, again.json()["id"], other.status_code) == (201, first.json()["id"], 409)
    assert (again.status_code, Run.objects.count()) == (201, 1)


def test_runs_are_claimed_by_priority_then_age(admin):
    low, first, second, high = (admin.submit("/Job", priority=priority) for priority in (-1, 0, 0, 5))
    assert [hold_next().run_id for _ in range(4)] == [high, first, second, low]
    assert hold_next() is None


def test_a_run_for_later_waits_and_is_for_that_day(admin):
    at = timezone.now() + timedelta(days=2)
    run = admin.run("/Job", at=at.isoformat())
    assert (run["state"], run["business_date"]) == ("scheduled", at.date().isoformat())
    wake_all()
    assert admin.read(run["id"])["state"] == "succeeded"


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "target"),
        ({"target": "/Queues"}, "target"),
        ({"target": "/Job", "at": "2027-01-01T10:00"}, "at"),
        ({"target": "/Job", "at": "9999-12-31T23:59:59-12:00"}, "at"),
        ({"target": "/Job", "priority": 1000}, "priority"),
        ({"target": "/Job", "params": {}}, "params"),
    ],
)
def test_bad_requests_name_the_field(admin, body, field):
    reply = admin.post("runs/", json=body)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (400, field)


@pytest.mark.parametrize(
    "content", ["{", "[" * 100_000, '{"target": "\\ud800"}', "[]", b"\xff"], ids=range(5)
)
def test_a_body_that_is_not_an_object_gets_400(admin, content):
    assert admin.post("runs/", content=content).status_code == 400


def test_a_disabled_job_starts_only_for_someone_who_could_save_it(admin):
    operator = Person("operator")
    admin.job("/Job", say("a"), enabled=False)
    admin.grant("/Job", "operator", "run")
    assert operator.post("runs/", json={"target": "/Job"}).status_code == 409
    assert admin.run("/Job")["state"] == "succeeded"


def test_one_switch_turns_all_steps_off(admin):
    admin.job("/Job", say("a"), steps_enabled=False)
    run = admin.run("/Job")
    assert (run["state"], [step["state"] for step in admin.steps(run["id"])]) == ("warning", ["skipped"])


def pages(person, call):
    while call:
        page = person.ok(person.get(call.rpartition("/api/v1/")[2]))
        yield page["results"]
        call = page["next"]


def test_lists_are_filtered_and_paged(admin):
    admin.job("/Other", count("L", 4, say("s")))
    ids = [admin.submit("/Job") for _ in range(3)]
    other = admin.run("/Other")["id"]
    queued = admin.submit("/Job")
    listed = [
        [run["id"] for run in page] for page in pages(admin, "runs/?target=/job&state=succeeded&limit=2")
    ]
    assert listed == [ids[:0:-1], ids[:1]]
    assert [run["id"] for run in next(pages(admin, "runs/?state=queued"))] == [queued]
    steps = [step["iteration"] for page in pages(admin, f"runs/{other}/steps/?limit=2") for step in page]
    assert steps == [[], [1], [2], [3], [4]]
    assert admin.get("runs/?state=done").status_code == 400
    assert admin.get(f"runs/{10**30}/").status_code == 404
