import pytest

from jobyard.console.engine.advancing import advance
from jobyard.console.runs import children as child_runs
from jobyard.console.runs.cancelling import end_unheld_run
from jobyard.console.runs.models import Run
from tests.support.local import Person, hold_next, wake_all, work
from tests.support.server import eventually
from tests.support.sets import LOG, cancel, children, job_set, member, restart, states

A, LAST = member("a", "/Ok"), member("last", "/Ok")


@pytest.mark.parametrize(
    ("first", "state", "ran"),
    [
        (A, "succeeded", 2),
        (member("a", "/Warns"), "warning", 1),
        (member("a", "/Warns", on_warning="last"), "warning", 2),
        (member("a", "/Bad"), "failed", 1),
        (member("a", "/Bad", on_error="next"), "failed", 2),
        (member("a", "/Bad", on_error="last", select_state=False), "succeeded", 2),
        (A | {"on_success": "stop"}, "succeeded", 1),
    ],
)
def test_links_are_followed_and_the_worst_counted_state_wins(jobs, first, state, ran):
    jobs.apply(job_set("/S", first, LAST))
    run = jobs.run("/S")
    assert run["state"] == state
    started = [child["id"] for child in children(jobs, run["id"])]
    assert len(started) == ran
    assert [step["child"] for step in jobs.steps(run["id"])] == started


def test_a_wide_set_shows_each_end_but_wakes_only_once(jobs):
    jobs.apply(job_set("/S", *(member(f"s{n}", "/Ok") for n in range(100)), mode="parallel"))
    run_id = jobs.submit("/S", priority=5, business_date="2020-01-02")
    advance(hold_next())
    advance(hold_next())
    assert [step["state"] for step in jobs.steps(run_id)[:2]] == ["succeeded", "running"]
    assert jobs.finish(run_id)["state"] == "succeeded"
    assert Run.objects.get(pk=run_id).epoch == 2
    assert Run.objects.filter(parent=run_id, priority=5, business_date="2020-01-02").count() == 100


def test_parameters_come_from_the_job_then_the_set_then_the_member(admin):
    declared = [{"name": name, "default": "job"} for name in "xyz"]
    admin.job("/J", LOG, parameters=declared, outputs={"all": "${x} ${y} ${z}"})
    second = member("b", "/J", parameters={"z": "%{a.state}/%{a.outputs.all}/${y}"})
    outputs = {"last": "%{b.outputs.all}"}
    admin.apply(job_set("/S", member("a", "/J"), second, parameters=[{"name": "Y"}], outputs=outputs))
    assert admin.run("/S", parameters={"y": "${x}"})["outputs"] == {
        "last": "job ${x} succeeded/job ${x} job/${x}"
    }


def test_a_request_aims_only_where_its_submitter_could_run(admin):
    admin.job("/J", LOG, parameters=[{"name": "x", "default": "job"}], outputs={"x": "${x}"})
    reader = member("reader", "/J", parameters={"x": "%{read.outputs.x}"})
    admin.apply(job_set("/Inner", member("free", "/J"), member("read", "/J"), reader))
    admin.apply(job_set("/S", member("in", "/Inner")))
    operator = Person("operator")

    def aim(key):
        return operator.post("runs/", json={"target": "/S", "parameters": {key: "aimed"}})

    admin.grant("/S", "operator", "run")
    admin.grant("/Inner", "operator", "run")
    assert aim("in.free:x").status_code == 403
    admin.grant("/J", "operator", "run")
    for key in ("in.read:x", "in.reader:x", "in.free:y", "in.typo:x", "in:x", ":x"):
        assert aim(key).status_code == 400, key
    assert operator.finish(operator.ok(aim("in.free:x"))["id"])["state"] == "succeeded"
    assert [run.outputs["x"] for run in Run.objects.filter(path="/J").order_by("pk")] == [
        "aimed",
        "job",
        "job",
    ]


def test_a_secret_stays_masked_in_the_member(admin):
    echo = LOG | {"with": {"message": "is ${key}, %{length(key)}"}}
    admin.job("/J", echo, parameters=[{"name": "key", "type": "secret"}])
    admin.apply(job_set("/S", member("a", "/J", parameters={"key": "${own}"}), secrets={"own": "hunter22"}))
    [child] = children(admin, admin.run("/S")["id"])
    assert admin.log(child["id"]).endswith(", 8\n")
    assert "hunter22" not in admin.log(child["id"]) + str(child)
    admin.job("/J", LOG, parameters=[{"name": "key"}])
    assert "not of type secret" in admin.run("/S")["error"]


def test_a_disabled_member_fails(jobs):
    jobs.apply(job_set("/S", A | {"on_error": "next"}, member("b", "/Warns")))
    jobs.job("/Ok", LOG, enabled=False)
    run = jobs.run("/S")
    assert run["error"] == "Member 'a' failed: Its target is disabled."
    assert states(jobs, run["id"]) == {"a": "failed", "b": "warning"}


def test_nesting_has_a_limit(jobs, monkeypatch):
    monkeypatch.setattr(child_runs, "DEEPEST", 2)
    jobs.apply(job_set("/Inner", A), job_set("/S", member("in", "/Inner")))
    [inner] = children(jobs, jobs.run("/S")["id"])
    assert "nest at most 2 deep" in inner["error"]


def test_a_cancel_reaches_all_descendants_and_waits_for_them(jobs):
    jobs.apply(job_set("/Inner", A, member("b", "/Slow"), mode="parallel"))
    jobs.apply(job_set("/S", member("in", "/Inner", on_error="next"), LAST))
    run_id = jobs.submit("/S")
    advance(hold_next())
    advance(hold_next())
    in_flight = hold_next()
    assert cancel(jobs, run_id)["state"] == "waiting"
    advance(in_flight)
    assert jobs.finish(run_id)["state"] == "cancelled"
    assert Run.objects.count() == 4
    assert not Run.objects.filter(finished_at=None).exists()
    again = restart(jobs, run_id)
    work()
    wake_all()
    assert jobs.read(again)["state"] == "succeeded"


def test_a_cancelled_member_takes_the_error_link(jobs):
    jobs.apply(job_set("/S", member("a", "/Slow", on_error="last"), LAST))
    run_id = jobs.run("/S")["id"]
    cancel(jobs, children(jobs, run_id)[0]["id"])
    assert jobs.finish(run_id)["state"] == "failed"
    assert states(jobs, run_id) == {"a": "cancelled", "last": "succeeded"}


def test_a_restart_carries_the_failed_member_on(jobs, mend):
    jobs.apply(job_set("/S", A, member("b", "/Flaky"), LAST))
    failed = jobs.run("/S")["id"]
    still_failing = jobs.finish(restart(jobs, failed))
    assert still_failing["state"] == "failed"
    mend()
    run = jobs.finish(restart(jobs, still_failing["id"]))
    assert run["state"] == "succeeded"
    flaky, last = children(jobs, run["id"])
    assert [step["reused"] for step in jobs.steps(flaky["id"])] == [True, False]
    assert last["target"] == "/Ok"
    assert Run.objects.filter(path="/Ok").count() == 2


@pytest.mark.parametrize(("choice", "state"), [("skip", "skipped"), ("succeed", "succeeded")])
def test_a_failed_member_can_be_passed_over(jobs, choice, state):
    jobs.apply(job_set("/S", member("a", "/Bad"), LAST))
    run = jobs.finish(restart(jobs, jobs.run("/S")["id"], failed_step=choice, reason="Done by hand"))
    assert run["state"] == "succeeded"
    assert states(jobs, run["id"]) == {"a": state, "last": "succeeded"}


def test_the_latest_revision_reaches_the_members(jobs):
    jobs.apply(job_set("/S", member("a", "/Bad")))
    failed = jobs.run("/S")["id"]
    jobs.job("/Bad", LOG)
    assert jobs.finish(restart(jobs, failed, revision="latest"))["state"] == "succeeded"


def test_restarting_a_member_carries_its_sets_on(jobs, mend):
    jobs.apply(job_set("/Inner", member("a", "/Flaky")), job_set("/S", member("in", "/Inner"), LAST))
    failed = jobs.run("/S")["id"]
    flaky = Run.objects.get(path="/Flaky").pk
    operator = Person("operator")
    jobs.grant("/Flaky", "operator", "operate")
    jobs.grant("/Inner", "operator", "operate")
    assert operator.post(f"runs/{flaky}/restart/").status_code == 403
    jobs.grant("/S", "operator", "operate")
    mend()
    assert jobs.finish(restart(operator, flaky))["state"] == "succeeded"
    assert Run.objects.get(restart_of=failed).state == "succeeded"
    assert Run.objects.filter(path="/Flaky").count() == 2


def test_a_running_set_takes_up_a_restart_unless_it_has_moved_on(jobs, mend):
    members = member("a", "/Flaky"), member("b", "/Slow")
    jobs.apply(job_set("/Wide", *members, mode="parallel"))
    jobs.apply(job_set("/Long", members[0] | {"on_error": "b"}, members[1]))
    wide, long = jobs.run("/Wide")["id"], jobs.run("/Long")["id"]
    mend()
    assert jobs.post(f"runs/{children(jobs, long)[0]['id']}/restart/").status_code == 409
    restart(jobs, children(jobs, wide)[0]["id"])
    wake_all()
    assert (jobs.read(wide)["state"], jobs.read(long)["state"]) == ("succeeded", "failed")


def test_a_set_follows_the_automatic_retry_of_a_member(jobs, tmp_path):
    second_time = f"test -e {tmp_path}/tried || ! touch {tmp_path}/tried"
    jobs.job("/J", {"name": "Try", "type": "shell", "with": {"command": second_time}}, retries=1)
    jobs.apply(job_set("/S", member("a", "/J"), LAST))
    run_id = jobs.run("/S")["id"]
    wake_all()
    assert jobs.read(run_id)["state"] == "succeeded"
    assert jobs.steps(run_id)[0]["child"] == Run.objects.get(path="/J", restart_of__isnull=False).pk


def test_three_levels_finish_on_one_slot_across_a_restart_of_the_server(start_server):
    server = start_server("--slots", "1")
    server.admin.job("/Nap", {"name": "Nap", "type": "wait", "with": {"duration": 1.5}})
    server.admin.job("/Ok", LOG)
    server.admin.apply(
        job_set("/Three", member("nap", "/Nap"), LAST),
        job_set("/Two", member("x", "/Three"), member("y", "/Three"), mode="parallel"),
        job_set("/One", A, member("two", "/Two"), LAST),
    )
    run_id = server.admin.submit("/One")
    eventually(lambda: server.sql("SELECT 1 FROM runs_run WHERE path = '/Nap' AND started_at IS NOT NULL"))
    server.stop()
    server.start()
    assert server.admin.finish(run_id)["state"] == "succeeded"
    assert server.sql("SELECT state, count(*) FROM runs_run GROUP BY state") == [("succeeded", 10)]


@pytest.mark.parametrize(("end", "state", "ran"), [("lost", "lost", 1), ("expired", "succeeded", 2)])
def test_a_lost_member_stops_the_set_but_an_expired_one_takes_its_link(jobs, end, state, ran):
    jobs.apply(job_set("/S", member("a", "/Slow", on_error="last", select_state=False), LAST))
    run_id = jobs.run("/S")["id"]
    end_unheld_run(Run.objects.get(parent=run_id), end, "")
    assert (jobs.finish(run_id)["state"], len(children(jobs, run_id))) == (state, ran)


def test_a_child_that_ends_does_not_go_through_its_siblings(jobs):
    assert "runs_awaited" in Run.objects.filter(parent=1, awaited=True).values("pk")[:1].explain()
