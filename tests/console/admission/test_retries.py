from jobyard.console.accounts.models import AuditEntry
from jobyard.console.engine.recovery import MOST_RECOVERIES, recover
from jobyard.console.runs.models import Run
from tests.steps.harness import step
from tests.steps.shapes import shell
from tests.support.local import hold_next, wake_all, work

FAIL = step("Fail", "fail", message="no")


def history(path):
    return list(Run.objects.filter(path=path).order_by("id").values_list("state", "retry"))


def flaky(admin, directory, **settings):
    """It fails once, in its second step."""
    once = shell("Once", f"echo x >> {directory}/once")
    admin.job("/Flaky", once, shell("Try", f"[ -e {directory}/up ] || ! touch {directory}/up"), **settings)


def test_a_failed_run_is_restarted_from_its_failure_after_the_delay(admin, tmp_path):
    flaky(admin, tmp_path, retries=3, retry_delay="5m")
    first = admin.run("/Flaky")["id"]
    assert history("/Flaky") == [("failed", 0), ("scheduled", 1)]
    wake_all()
    assert history("/Flaky") == [("failed", 0), ("succeeded", 1)]
    assert (tmp_path / "once").read_text() == "x\n"
    assert admin.post(f"runs/{first}/restart/").status_code == 409
    assert "1 of 3" in admin.browser.get(f"/runs/{Run.objects.get(restart_of=first).pk}/").text
    assert AuditEntry.objects.filter(action="run.retry").count() == 1


def test_the_request_overrides_the_job_and_the_retries_run_out(admin):
    admin.job("/Fail", FAIL, retries=5)
    admin.run("/Fail", retries=2)
    admin.run("/Fail", retries=0)
    assert history("/Fail") == [("failed", 0), ("failed", 1), ("failed", 2), ("failed", 0)]


def test_a_cancelled_or_lost_run_is_not_retried(admin):
    admin.job("/Nap", step("Nap", "wait", duration="1h"), retries=1)
    admin.ok(admin.post(f"runs/{admin.run('/Nap')['id']}/cancel/"))
    admin.submit("/Nap")
    for _ in range(MOST_RECOVERIES + 1):
        hold_next()
        recover(Run.objects.all())
    work()
    assert history("/Nap") == [("cancelled", 0), ("lost", 0)]


def test_a_set_follows_the_retries_of_its_member(admin, tmp_path):
    flaky(admin, tmp_path, retries=1)
    admin.apply({"kind": "job_set", "path": "/Set", "steps": [{"name": "one", "target": "/Flaky"}]})
    run = admin.run("/Set")
    assert run["state"] == "succeeded"
    assert list(Run.objects.filter(path="/Flaky").values_list("parent", flat=True)) == [run["id"]] * 2


def test_a_set_can_be_retried_on_request(admin, tmp_path):
    flaky(admin, tmp_path)
    admin.apply({"kind": "job_set", "path": "/Set", "steps": [{"name": "one", "target": "/Flaky"}]})
    admin.run("/Set", retries=1)
    assert history("/Set") == [("failed", 0), ("succeeded", 1)]
    assert (tmp_path / "once").read_text() == "x\n"


def test_the_next_run_of_a_trigger_waits_for_the_retries_of_the_one_before(admin, tmp_path):
    flaky(admin, tmp_path, retries=1, retry_delay="5m")
    admin.submit("/Flaky"), admin.submit("/Flaky")
    Run.objects.update(trigger=Run.objects.first().node, one_at_a_time=True)
    work()
    assert history("/Flaky") == [("failed", 0), ("blocked", 0), ("scheduled", 1)]
    wake_all()
    assert history("/Flaky") == [("failed", 0), ("succeeded", 0), ("succeeded", 1)]
