import sys

import pytest

from jobyard.console.engine.advancing import advance
from jobyard.console.runs.models import Run
from tests.support.local import Person, hold_next, wake_all, work
from tests.support.server import eventually, gate
from tests.support.sets import LOG, cancel, children, fails_while, refusal, restart, start_jobs


def result_of(person, run):
    return person.steps(run["id"])[-1]["result"]


def test_it_waits_for_jobs_named_by_path_or_id(jobs):
    number = jobs.job("/Gives", LOG, outputs={"rows": 3})
    jobs.job("/P", start_jobs("Ok", number), outputs={"all": "=%{orchestratorTasks.Start.success}"})
    run = jobs.run("/P")
    result = result_of(jobs, run)
    assert run["outputs"] == {"all": True}
    assert result["jobIds"] == [child["id"] for child in children(jobs, run["id"])]
    gives = result["jobResults"][str(result["jobIds"][1])]
    assert (gives["jobStatusColor"], gives["finishedSuccessfully"]) == ("GREEN", True)
    assert gives["outputs"] == {"rows": 3}
    assert gives["jobMetrics"]["steps"][0]["name"] == "Log"


@pytest.mark.parametrize(("report_only", "state"), [(False, "failed"), (True, "succeeded")])
def test_a_failed_job_fails_the_step_unless_it_only_reports(jobs, report_only, state):
    jobs.job("/P", start_jobs("/Ok", "/Bad", report_only=report_only))
    run = jobs.run("/P")
    assert (run["state"], result_of(jobs, run)["success"]) == (state, False)


def test_the_background_is_neither_awaited_nor_cancelled(jobs):
    jobs.job(
        "/P", start_jobs("/Slow", background=True), {"name": "W", "type": "wait", "with": {"duration": 99}}
    )
    run_id = jobs.run("/P")["id"]
    result = jobs.steps(run_id)[0]["result"]
    assert "success" not in result
    assert "finishedSuccessfully" not in result["jobResults"][str(result["jobIds"][0])]
    assert cancel(jobs, run_id)["state"] == "cancelled"
    assert children(jobs, run_id)[0]["state"] == "waiting"


def test_instances_are_named_by_a_lasting_counter_or_a_parameter(admin):
    admin.job("/T", LOG, parameters=[{"name": "at"}])
    instances = [{"at": "a/b"}, {"at": "c"}]
    by_value = {"name": "By value", "suffix": "parameter", "suffix_parameter": "at"}
    admin.job("/P", *(start_jobs(template="/T", instances=instances, **more) for more in ({}, by_value)))
    admin.run("/P")
    names = [child["name"] for child in children(admin, admin.run("/P")["id"])]
    assert names == ["T - 3", "T - 4", "T - a/b", "T - c"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "either `jobs` or `template`"),
        ({"template": "/Ok"}, "go together"),
        ({"jobs": [{"target": "/Ok"}], "template": "/Ok", "instances": [{}]}, "either `jobs` or `template`"),
        ({"jobs": [{"target": "/Missing"}]}, "no object /Missing"),
        ({"jobs": [{"target": "/Ok", "parameters": {"x": 1}}]}, "no such parameter"),
        ({"template": "/Ok", "instances": [{"x": 1}]}, "no such parameter"),
    ],
)
def test_a_step_that_cannot_work_is_refused(jobs, inputs, cause):
    assert cause in refusal(jobs, {"kind": "job", "path": "/P", "steps": [start_jobs(**inputs)]})


def test_a_prefix_or_macro_reaches_only_the_associations(admin):
    for name in ("Load a", "Load b", "Load secrets"):
        admin.job(f"/{name}", LOG)
    shared = {"associations": ["Load a", "Load b"]}
    admin.job("/P", start_jobs(jobs=[{"starts_with": "load"}]), **shared)
    assert [child["name"] for child in children(admin, admin.run("/P")["id"])] == ["Load a", "Load b"]
    admin.job("/Q", start_jobs("Load a", "${which}"), parameters=[{"name": "which"}], **shared)
    run = admin.run("/Q", parameters={"which": "Load secrets"})
    assert "Access denied" in run["error"]
    assert children(admin, run["id"]) == []


def test_an_author_without_logs_learns_only_the_state(admin):
    admin.job("/Private", fails_while("'confidential' != ''"))
    author = Person("author")
    admin.apply({"kind": "folder", "path": "/Own"})
    admin.grant("/Own", "author", "create", "edit", "run", "logs")
    admin.grant("/Private", "author", "run")
    author.job("/Own/P", start_jobs("/Private"))
    run = author.run("/Own/P")
    assert "confidential" not in str([run, author.steps(run["id"]), author.log(run["id"])])
    resetting = {"kind": "job", "path": "/Own/P", "steps": [start_jobs("/Private", reset_origin=True)]}
    assert "'edit'" in refusal(author, resetting, status=403)
    admin.grant("/Private", "author", "run", "logs")
    assert "confidential" in str(result_of(author, author.run("/Own/P")))


def test_reset_origin_drops_what_the_job_stored(admin):
    remember = {
        "name": "Keep",
        "type": "set_variable",
        "with": {"target": "/J", "name": "at", "value": "end"},
    }
    admin.job("/J", remember, variables={"at": "start"}, outputs={"at": "${at}"})
    admin.run("/J")
    for reset, at in ((False, "end"), (True, "start")):
        admin.job("/P", start_jobs("/J", reset_origin=reset))
        assert children(admin, admin.run("/P")["id"])[0]["outputs"] == {"at": at}


def test_a_job_cannot_start_itself_even_in_the_background(admin):
    admin.job("/P", start_jobs("${job_path}", background=True), associations=["/P"])
    assert "within its own run" in admin.run("/P")["error"]
    assert Run.objects.count() == 1


def test_retries_and_restarts_keep_what_succeeded(jobs, mend):
    jobs.job("/P", start_jobs("/Ok", "/Flaky") | {"retries": 1})
    failed = jobs.run("/P")["id"]
    mend()
    assert jobs.finish(restart(jobs, failed))["state"] == "succeeded"
    assert Run.objects.filter(path="/Ok").count() == 1
    flaky = Run.objects.filter(path="/Flaky").order_by("pk")
    assert [run.restart_of_id for run in flaky] == [None, flaky[0].pk, flaky[1].pk]


def test_a_crash_just_after_the_start_starts_nothing_twice(jobs, monkeypatch):
    jobs.job("/P", start_jobs("/Ok", "/Bad", report_only=True))
    run_id = jobs.submit("/P")
    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr("jobyard.console.engine.starting_jobs.Starter.report", lambda _: sys.exit())
        advance(hold_next())
    work()
    Run.objects.filter(pk=run_id).update(state="queued")
    assert jobs.finish(run_id)["state"] == "succeeded"
    assert Run.objects.count() == 3


def test_cancelling_a_parent_cancels_its_child_but_not_that_of_its_clean_up(jobs):
    group = {"name": "G", "type": "group", "steps": [start_jobs("/Slow")]}
    jobs.job("/P", group | {"always": [start_jobs("/Slow", name="Tidy")]})
    run_id = jobs.run("/P")["id"]
    cancel(jobs, run_id)
    assert jobs.finish(run_id)["state"] == "waiting"
    assert [child["state"] for child in children(jobs, run_id)] == ["cancelled", "waiting"]
    assert cancel(jobs, run_id)["state"] == "cancelled"
    assert [child["state"] for child in children(jobs, run_id)] == ["cancelled", "cancelled"]


def test_a_timeout_cancels_the_children(jobs):
    jobs.job("/P", start_jobs("/Slow") | {"timeout": 60})
    run_id = jobs.run("/P")["id"]
    wake_all()
    assert "timeout" in jobs.read(run_id)["error"]
    assert children(jobs, run_id)[0]["state"] == "cancelled"


def test_a_cancelled_parent_ends_after_its_running_child(server, tmp_path):
    admin = server.admin
    admin.job(
        "/Family/Child", {"name": "Gate", "type": "shell", "with": {"command": f"echo in; {gate(tmp_path)}"}}
    )
    admin.job("/Family/Parent", start_jobs("Child"))
    run_id = admin.submit("/Family/Parent")
    [child] = eventually(lambda: children(admin, run_id))
    admin.until_logged(child["id"], "in")
    cancel(admin, run_id)
    parent, child = admin.finish(run_id), admin.read(child["id"])
    assert (parent["state"], child["state"]) == ("cancelled", "cancelled")
    assert child["finished_at"] <= parent["finished_at"]
