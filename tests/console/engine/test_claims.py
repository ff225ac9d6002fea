import pytest
from django.db import OperationalError, connection

from jobyard.console.engine import recovery
from jobyard.console.engine.advancing import advance
from jobyard.console.engine.recovery import recover
from jobyard.console.runs import logs
from jobyard.console.runs.models import Run
from tests.steps.shapes import count, each, group, only_if, pause, say, shell
from tests.support.local import hold_next, wake_all, work


def test_a_worker_that_wakes_after_losing_its_claim_does_nothing(admin, tmp_path):
    admin.job("/Job", shell("a", f"echo once >> {tmp_path}/effects"))
    run = admin.submit("/Job")
    paused = hold_next()
    recover(Run.objects.all())
    successor = hold_next()
    advance(paused)
    assert (admin.read(run)["state"], admin.steps(run)) == ("running", [])
    advance(successor)
    assert (admin.read(run)["state"], (tmp_path / "effects").read_text()) == ("succeeded", "once\n")


def test_a_run_that_keeps_killing_workers_is_given_up(admin):
    admin.job("/Job", say("a"))
    run = admin.submit("/Job")
    for _ in range(recovery.MOST_RECOVERIES + 1):
        assert hold_next()
        recover(Run.objects.all())
    assert (admin.read(run)["state"], hold_next()) == ("lost", None)


def test_a_write_that_fails_is_tried_again(admin, monkeypatch):
    admin.job("/Job", shell("a", "echo kept"))
    run, held, append = admin.submit("/Job"), hold_next(), logs.append

    def disk_full(*_):
        monkeypatch.setattr(logs, "append", append)
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(logs, "append", disk_full)
    monkeypatch.setattr(held._shutdown, "wait", lambda _: False)
    advance(held)
    assert (admin.read(run)["state"], admin.log(run)) == ("succeeded", "kept\n")


def test_a_cancel_between_the_claim_and_the_first_step_stops_that_step(admin, tmp_path):
    admin.job("/Job", shell("a", f"touch {tmp_path}/ran"))
    run, held = admin.submit("/Job"), hold_next()
    assert admin.ok(admin.post(f"runs/{run}/cancel/"))["cancelling"]
    advance(held)
    assert (admin.read(run)["state"], (tmp_path / "ran").exists()) == ("cancelled", False)


def test_a_cancel_just_as_the_run_parks_is_not_slept_through(admin):
    admin.job("/Job", pause("p", "1h"))
    run, held = admin.submit("/Job"), hold_next()
    admin.post(f"runs/{run}/cancel/")
    advance(held)
    assert admin.finish(run)["state"] == "cancelled"


def test_cancelling_a_parked_run_still_runs_its_clean_up(admin):
    admin.job("/Job", group("G", pause("p", "1h"), always=[say("tidy")]))
    run = admin.run("/Job")
    assert (run["state"], run["waiting_for"]) == ("waiting", "a pause of 1 h")
    admin.post(f"runs/{run['id']}/cancel/")
    assert (admin.finish(run["id"])["state"], admin.log(run["id"])) == ("cancelled", "tidy\n")


def test_a_finished_run_cannot_be_cancelled(admin):
    admin.job("/Job", say("a"))
    assert admin.post(f"runs/{admin.run('/Job')['id']}/cancel/").status_code == 409


@pytest.mark.parametrize(
    "make_loop", [count, lambda name, size, *steps: each(name, list(range(1, size + 1)), *steps, as_="i")]
)
def test_waking_costs_the_same_late_in_a_loop_as_early(admin, make_loop):
    def database_work(size):
        admin.job(f"/Job{size}", make_loop("L", size, say("s"), pause("p", "1h", **only_if(f"i == {size}"))))
        run, operations = admin.submit(f"/Job{size}"), []
        work()
        connection.connection.set_progress_handler(lambda: operations.append(1), 10)
        wake_all()
        connection.connection.set_progress_handler(None, 0)
        assert admin.read(run)["state"] == "succeeded"
        return len(operations)

    assert database_work(5000) < 1.5 * database_work(10)
