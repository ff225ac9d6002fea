import pytest

from jobyard.console.tree.models import Revision
from tests.support.local import Person, work
from tests.support.rights import at, folder, job, node, refusal, results, say
from tests.support.triggers import HOURLY, call, runs, schedule, started, ticks, trigger

PIN = [{"name": "pin", "type": "secret"}]


@pytest.fixture
def ann(admin, time):
    """She has saved /Ann/Trigger."""
    person = Person("ann")
    admin.apply(folder("/Ann"), schedule(HOURLY, calendar="/Days"), {"kind": "calendar", "path": "/Days"})
    for path, *rights in (("/Ann", "create", "edit"), ("/Job", "run"), ("/Times", "use")):
        admin.grant(path, "ann", *rights)
    person.apply(trigger("/Ann/Trigger"))
    return person


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "parameters.count: This is required"),
        ({"count": "many"}, "should be a number"),
        ({"count": 1, "cuont": 1}, "no such parameter"),
        ({"count": "${elsewhere}"}, "no variable 'elsewhere'"),
        ({"count": "%{1 +"}, "parameters.count"),
    ],
)
def test_parameters_are_checked_against_the_target(admin, parameters, message):
    admin.job("/Job", parameters=[{"name": "count", "type": "number"}])
    reply = admin.post("apply/", json=[schedule(HOURLY), trigger(parameters=parameters)])
    assert message in refusal(reply, 400)


def test_a_secret_parameter_is_stored_as_a_secret_whatever_the_order(admin, time):
    target = job("/Job", say("%{length(pin)} ${pin}"), parameters=PIN)
    admin.apply(trigger(parameters={"pin": "hunter${2}"}), schedule(HOURLY), target)
    assert "hunter" not in str(list(Revision.objects.values_list("definition")))
    exported = admin.get("export/?path=/Trigger").text
    again = admin.ok(admin.post("apply/", content=exported, content_type="application/yaml"))
    assert again["results"][0]["outcome"] == "unchanged"
    time.tick(hours=1)
    work()
    log = admin.log(runs(admin)[0]["id"])
    assert log.startswith("10 ")
    assert "hunter" not in log


def test_a_secret_goes_only_to_the_secret_parameter_that_it_was_given_for(admin, time):
    admin.apply(job("/Job", parameters=PIN), job("/Other", parameters=PIN), schedule(HOURLY))
    admin.apply(trigger(secrets={"pin": "hunter2"}))
    reply = admin.post("apply/", json=trigger(target="/Other", secrets={"pin": None}))
    assert "give this secret again" in refusal(reply, 400)
    admin.job("/Job", parameters=[{"name": "pin"}])
    time.tick(hours=1)
    assert [tick["outcome"] for tick in ticks(admin)] == ["unfit"]


@pytest.mark.parametrize(("path", "right"), [("/Job", "run"), ("/Times", "use")])
def test_saving_needs_the_rights_on_target_and_schedule(admin, ann, path, right):
    admin.grant(path, "ann", "view")
    assert f"'{right}'" in refusal(ann.post("apply/", json=trigger("/Ann/Trigger", priority=1)), 403)


def test_it_keeps_firing_when_its_author_leaves_until_someone_disables_it(admin, ann, time):
    assert admin.call("DELETE", f"users/{ann.user.pk}/").status_code < 300
    time.tick(hours=1)
    assert [item["path"] for item in results(admin, at("/Job", "unbacked/"))] == ["/Ann/Trigger"]
    admin.ok(admin.post(at("/Ann/Trigger", "disable/")))
    time.tick(hours=1)
    assert started(admin, "/Ann/Trigger") == ["13:00:00"]


@pytest.mark.parametrize(
    "change",
    [
        schedule("* * * * *", calendar="/Days"),
        {"kind": "calendar", "path": "/Days", "closed": ["2027-03-01"]},
    ],
    ids=["schedule", "calendar"],
)
def test_changing_the_times_needs_the_authority_to_save_each_trigger(admin, ann, time, change):
    bob, planned = Person("bob"), time.tick()
    for path in ("/Times", "/Days"):
        admin.grant(path, "bob", "edit", "use")
    assert "a trigger that you cannot see" in refusal(bob.post("apply/", json=change), 403)
    admin.grant("/Ann/Trigger", "bob", "edit")
    assert "/Ann/Trigger" in refusal(bob.post("apply/", json=change), 403)
    assert time.tick() == planned
    admin.grant("/Job", "bob", "run")
    bob.apply(change)
    assert time.tick() != planned


def test_an_operator_pauses_without_the_authority_to_save(admin, ann, time):
    bob, path = Person("bob"), "/Ann/Trigger"
    admin.grant(path, "bob", "operate")
    for _ in range(2):
        assert bob.ok(bob.post(call("pause", path)))["paused"]
    assert "paused: true" in admin.get(f"export/?path={path}").text
    entries = [entry for entry in results(admin, "audit/") if entry["action"] == "trigger.pause"]
    assert [entry["user"] for entry in entries] == ["bob"]
    assert not results(admin, at("/Job", "unbacked/"))
    ann.apply(trigger(path))
    time.tick(hours=1)
    assert started(bob, path) == ["13:00:00"]


def test_a_hidden_trigger_finds_no_runs(admin, ann, time):
    time.tick(hours=1)
    bob = Person("bob")
    admin.grant("/Job", "bob", "view")
    assert (len(runs(ann, "/Ann/Trigger")), runs(bob, "/Ann/Trigger")) == (1, [])
    assert "Trigger</" not in bob.browser.get(f"/runs/{runs(ann, '/Ann/Trigger')[0]['id']}/").text
    assert 'id="triggers"' not in bob.browser.get(f"/{at('/Job')}").text


def test_a_preview_plans_nothing(admin, time):
    admin.ok(admin.post("apply/?dry_run=true", json=[schedule(HOURLY), trigger()]))
    assert time.tick() is None


def test_a_copy_does_not_fire_until_it_is_resumed(admin, time, ann):
    copied = admin.ok(admin.post(f"objects/{node('/Ann').pk}/copy/", json={"path": "/Copy"}))
    assert "/Copy/Trigger is paused" in copied["warnings"][0]
    time.tick(hours=1)
    admin.ok(admin.post(call("resume", "/Copy/Trigger")))
    time.tick(hours=1)
    assert started(admin, "/Ann/Trigger") == ["13:00:00", "14:00:00"]
    assert started(admin, "/Copy/Trigger") == ["14:00:00"]
