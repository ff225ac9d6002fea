"""Where families of runs meet locks, retries, holds and dead workers."""

import pytest

from jobyard.console.engine.advancing import advance
from jobyard.console.engine.recovery import MOST_RECOVERIES, recover
from jobyard.console.runs.models import Lock, Run
from tests.support.admission import rule, states
from tests.support.local import hold_next, wake_all, work
from tests.support.sets import cancel, children, job_set, member, restart, start_jobs


@pytest.fixture
def restarted_member(jobs, mend):
    """The restart of a member, two sets deep, while another run holds the outer set's lock."""
    jobs.apply(
        job_set("/Inner", member("a", "/Flaky")),
        job_set("/Outer", member("inner", "/Inner")),
        rule("/Rule", "/Outer", "/Slow"),
    )
    jobs.run("/Outer")
    failed = Run.objects.get(path="/Flaky").pk
    jobs.run("/Slow")
    mend()
    return jobs.finish(restart(jobs, failed))


def latest(path):
    return Run.objects.filter(path=path).latest("pk").pk


def test_a_restarted_member_waits_until_its_set_has_its_locks(jobs, restarted_member):
    assert (restarted_member["started_at"], restarted_member["waiting_for"]) == (None, "its set to start")
    for action in ("hold", "release"):
        jobs.ok(jobs.post(f"runs/{restarted_member['id']}/{action}/"))
    assert jobs.finish(restarted_member["id"])["started_at"] is None
    wake_all()
    assert states(restarted_member["id"], latest("/Outer")) == ["succeeded"] * 2
    assert Run.objects.filter(path="/Flaky").count() == 2


def test_cancelling_a_blocked_set_ends_the_member_that_waits_for_it(jobs, restarted_member):
    assert cancel(jobs, latest("/Outer"))["state"] == "cancelled"
    assert states(restarted_member["id"], latest("/Inner")) == ["cancelled"] * 2
    again = restart(jobs, latest("/Outer"))
    wake_all()
    assert states(again) == ["succeeded"]
    assert not Lock.objects.exists()


def test_a_cancel_reaches_a_child_that_an_operator_restarted(jobs):
    jobs.job("/P", start_jobs("/Slow", "/Slow"))
    parent = jobs.run("/P")["id"]
    first = children(jobs, parent)[0]["id"]
    cancel(jobs, first)
    again = jobs.finish(restart(jobs, first))["id"]
    cancel(jobs, parent)
    assert states(parent, again) == ["cancelled"] * 2


def test_a_cancel_spares_the_restart_of_a_background_child(jobs):
    jobs.job("/P", start_jobs("/Slow", background=True), start_jobs("/Slow", name="Awaited"))
    parent = jobs.run("/P")["id"]
    first = children(jobs, parent)[0]["id"]
    cancel(jobs, first)
    again = jobs.finish(restart(jobs, first))["id"]
    cancel(jobs, parent)
    assert states(parent, again) == ["cancelled", "waiting"]


@pytest.mark.parametrize(("of_step", "of_job"), [(1, 0), (0, 1)])
def test_only_an_operator_runs_a_lost_child_again(jobs, of_step, of_job):
    jobs.job("/P", start_jobs("/Ok") | {"retries": of_step}, retries=of_job)
    parent = jobs.submit("/P")
    advance(hold_next())
    for _ in range(MOST_RECOVERIES + 1):
        hold_next()
        recover(Run.objects.all())
    assert jobs.finish(parent)["state"] == "lost"
    assert Run.objects.count() == 2
    assert jobs.finish(restart(jobs, parent))["state"] == "succeeded"


def test_a_set_has_its_own_retries_and_expiry(jobs, mend):
    jobs.apply(job_set("/S", member("a", "/Flaky"), retries=1, retry_delay="5m", expires_after="1h"))
    first = jobs.run("/S")["id"]
    assert Run.objects.get(pk=first).expires_at
    mend()
    wake_all()
    assert states(first, latest("/S")) == ["failed", "succeeded"]


def test_disabling_a_job_stops_its_retries(jobs):
    fail = {"name": "Fail", "type": "fail", "with": {"message": "no"}}
    jobs.job("/J", fail, retries=5)
    jobs.submit("/J")
    jobs.job("/J", fail, retries=5, enabled=False)
    work()
    assert Run.objects.count() == 1
