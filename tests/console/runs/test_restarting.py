import pytest

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.engine.recovery import recover
from jobyard.console.runs.models import LoopItems, Run
from tests.steps.harness import step
from tests.steps.shapes import count, each, fail, group, pause, say, shell
from tests.support.local import hold_next, wake_all


def restart(person, run_id, **body):
    return person.finish(person.ok(person.post(f"runs/{run_id}/restart/", json=body))["id"])


def test_a_loop_that_fails_on_item_37_of_50_carries_on_from_there(admin, tmp_path):
    inbox, done, outage = tmp_path / "inbox", tmp_path / "done", tmp_path / "outage"
    inbox.mkdir()
    for number in range(1, 51):
        (inbox / f"{number:02}.csv").touch()
    outage.touch()
    load = shell(
        "Load",
        f"if [ %{{file.stem}} = 37 ] && [ -e {outage} ]; then exit 1; fi; echo %{{file.stem}} >> {done}",
        retries=2,
    )
    admin.job(
        "/Job",
        shell("Begin", f"echo begin >> {done}; echo token"),
        step("Files", "for_each_file", {"steps": [load]}, directory=str(inbox)),
        parameters=[{"name": "region"}],
        outputs={"seen": "%{Begin.stdout} ${region} ${business_date} ${run_id} %{Files.iterations}"},
    )
    failed = admin.run("/Job", parameters={"region": "uk"}, business_date="2026-12-31")
    assert (failed["state"], failed["failed_step"]) == ("failed", "Load")
    assert [step["attempt"] for step in admin.steps(failed["id"]) if step["iteration"] == [37]] == [1, 2, 3]

    outage.unlink()
    (inbox / "00.csv").touch()  # the items were fixed when the loop started
    admin.job("/Job", say("An edit that the restart does not see"))
    again = restart(admin, failed["id"])

    assert (again["state"], again["restart_of"]) == ("succeeded", failed["id"])
    assert done.read_text().split() == ["begin", *(f"{number:02}" for number in range(1, 51))]
    assert again["outputs"] == {"seen": f"token uk 2026-12-31 {failed['id']} 50"}
    assert [(step["name"], step["reused"]) for step in admin.steps(again["id"])[:2]] == [
        ("Begin", True),
        ("Files", False),
    ]
    assert admin.read(failed["id"])["state"] == "failed"
    assert admin.post(f"runs/{failed['id']}/restart/").status_code == 409
    assert admin.post(f"runs/{again['id']}/restart/").status_code == 409
    assert not LoopItems.objects.exists()


def test_the_latest_revision_brings_its_fix_and_todays_variables(admin):
    admin.job("/Job", say("a"), fail("b"), say("c", "${x}"), variables={"x": "old"})
    first = admin.run("/Job")["id"]
    admin.job(
        "/Job",
        say("a"),
        say("b"),
        say("c", "${x} ${new}"),
        variables={"x": "new"},
        parameters=[{"name": "new", "default": "!"}],
    )
    second = restart(admin, first)
    assert second["state"] == "failed"
    assert admin.log(restart(admin, second["id"], revision="latest")["id"]) == "b\nnew !\n"


@pytest.mark.parametrize("changed", [say("renamed"), group("G", say("a")), shell("a", "true")])
def test_a_revision_that_would_repeat_finished_work_is_refused(admin, changed):
    admin.job("/Job", say("a"), fail("b"))
    run = admin.run("/Job")["id"]
    admin.job("/Job", changed, say("b"))
    reply = admin.post(f"runs/{run}/restart/", json={"revision": "latest"})
    assert reply.status_code == 400
    assert "Step 'a' has run" in reply.text


def test_restarting_does_not_bring_forward_a_run_that_never_started(admin):
    admin.job("/Job", say("a"))
    run = admin.submit("/Job", at="2099-01-01T00:00:00Z")
    admin.post(f"runs/{run}/cancel/")
    assert admin.post(f"runs/{run}/restart/").status_code == 409


def test_an_old_revision_that_reached_no_step_cannot_read_todays_variables(admin):
    admin.job("/Job", say("a", "${x}"), variables={"x": 1})
    run = admin.submit("/Job")
    hold_next()
    recover(Run.objects.all())
    admin.post(f"runs/{run}/cancel/")
    admin.job("/Job", say("a"))
    assert admin.post(f"runs/{run}/restart/").status_code == 400
    assert restart(admin, run, revision="latest")["state"] == "succeeded"


@pytest.mark.parametrize(("choice", "state"), [("skip", "skipped"), ("succeed", "succeeded")])
def test_passing_over_a_step_needs_a_reason_and_shows(admin, choice, state):
    admin.job("/Job", count("L", 2, shell("Check", "test %{i} = 2"), say("After", "after %{i}")))
    run = admin.run("/Job")["id"]
    assert (
        admin.post(f"runs/{run}/restart/", json={"failed_step": choice}).json()["errors"][0]["field"]
        == "reason"
    )
    again = restart(admin, run, failed_step=choice, reason="done by hand")
    assert (again["state"], again["forced_steps"], admin.log(again["id"])) == (
        "succeeded",
        1,
        "after 1\nafter 2\n",
    )
    checks = [
        (step["state"], step["forced"], step["reason"])
        for step in admin.steps(again["id"])
        if step["name"] == "Check"
    ]
    assert checks == [(state, True, "done by hand"), ("succeeded", False, None)]
    assert AuditEntry.objects.get(action="run.restart").details["reason"] == "done by hand"


def test_a_run_cancelled_while_parked_restarts_where_it_was(admin):
    admin.job("/Job", each("L", ["a", "b"], say("s", "%{item}"), pause("p", "1h")))
    run = admin.run("/Job")["id"]
    cancelled = admin.ok(admin.post(f"runs/{run}/cancel/"))
    assert (cancelled["state"], cancelled["failed_step"]) == ("cancelled", "p")
    assert [step["state"] for step in admin.steps(run)] == ["cancelled", "succeeded", "cancelled"]
    again = restart(admin, run)["id"]
    wake_all()
    assert (admin.read(again)["state"], admin.log(again)) == ("succeeded", "b\n")
