import re

import pytest
from django.urls import reverse

from jobyard.console.pages.runs import attempts
from jobyard.console.runs.models import Run
from tests.support.local import Person, work
from tests.support.pages import HTMX, markup, words


def say(name, message="hello", **options):
    return {"name": name, "type": "log", "with": {"message": message}, **options}


def fail(name, message="it broke", **options):
    return {"name": name, "type": "fail", "with": {"message": message}, **options}


def loop(name, end, *steps, item="i"):
    return {"name": name, "type": "for_loop", "with": {"end": end, "as": item}, "steps": list(steps)}


def only_if(name, condition, *steps):
    return {"name": name, "type": "if", "with": {"condition": condition}, "steps": list(steps)}


def run_of(admin, *steps, **definition):
    admin.job("/Job", *steps, **definition)
    return admin.run("/Job")["id"]


def states(person, run):
    """What the outline says of each step."""
    pattern = r'class="step-name">(.*?)<.*?class="step-state">(.*?)<span class="step-time">'
    return {name: words(state) for name, state in re.findall(pattern, markup(person, "run", run), re.DOTALL)}


def opened(person, run, step, **query):
    reply = person.browser.get(reverse("run_step", args=[run]), {"name": step, **query})
    assert reply.status_code == 200
    return words(reply.text)


def restart(person, run, **fields):
    fields = {"failed_step": "retry", "revision": "original", **fields}
    return person.browser.post(reverse("run_restart", args=[run]), fields, headers=HTMX)


def test_a_failed_run_shows_the_error_and_the_steps_of_its_own_revision(admin):
    run = run_of(admin, say("First"), say("Off", enabled=False), fail("Break", retries=1), say("Last"))
    admin.job("/Job", say("Rewritten"))
    assert states(admin, run) == {
        "First": "Succeeded",
        "Off": "Skipped",
        "Break": "Failed attempt 2",
        "Last": "Not run",
    }
    assert "Failed in step Break it broke" in words(markup(admin, "run", run))


def test_an_attempt_from_an_earlier_pass_is_not_shown_as_the_last_pass(admin):
    inner = loop("Inner", "%{3 - i}", say("Deep"), item="j")
    run = run_of(admin, loop("Outer", 3, only_if("Test", "%{i == 1}", say("Once")), inner, say("Each")))
    assert states(admin, run) == {
        "Outer": "Succeeded",
        "Test": "Succeeded pass 3",
        "Once": "Not run succeeded in pass 1",
        "Inner": "Succeeded pass 3",
        "Deep": "Not run succeeded in pass 2.1",
        "Each": "Succeeded pass 3",
    }


def test_an_ignored_error_stays_in_sight_after_later_passes_succeed(admin):
    run = run_of(admin, loop("Loop", 3, say("Picky", require="%{i != 2}", on_error="continue")))
    assert "1 error was ignored. Picky, pass 2 (error ignored): The requirement" in words(
        markup(admin, "run", run)
    )
    assert "Succeeded 1 error ignored" in words(markup(admin, "runs"))
    failures = opened(admin, run, "Picky", failures="true")
    assert "Pass 2, attempt 1 Error ignored" in failures
    assert "Pass 3" not in failures


def test_an_opened_step_pages_its_attempts_and_shows_only_its_own_log(admin, monkeypatch):
    monkeypatch.setattr(attempts, "PAGE_SIZE", 2)
    run = run_of(
        admin, say("Before", "earlier"), loop("Loop", 3, say("Say", "line %{i}")), say("After", "later")
    )
    numbers = [step["number"] for step in admin.steps(run) if step["name"] == "Say"]
    newest = opened(admin, run, "Say")
    assert re.findall(r"Pass (\d)", newest) == ["3", "2"]
    assert newest.endswith("Older Log line 3")
    assert opened(admin, run, "Say", number=numbers[1]).endswith("Log line 2")
    assert opened(admin, run, "Say", before=numbers[1]).endswith("Failures only Log line 1")
    assert opened(admin, run, "Loop").endswith("Result iterations 3 Log line 1 line 2 line 3")


def test_a_steps_long_log_shows_its_end_and_downloads_whole(admin, monkeypatch):
    monkeypatch.setattr(attempts, "LOG_BYTES", 5)
    run = run_of(admin, say("Before", "12"), say("Long", "start to tail"), say("After"))
    assert opened(admin, run, "Long").endswith("Download this step's log tail")
    part = admin.browser.get(f"/runs/{run}/log/?start=3&end=17")
    assert part.getvalue() == b"start to tail\n"
    assert part["Content-Disposition"] == f'attachment; filename="run-{run}.log"'
    assert admin.browser.get(f"/runs/{run}/log/").getvalue().decode() == admin.log(run)


@pytest.mark.parametrize(("choice", "state"), [("skip", "Skipped by hand"), ("succeed", "Marked succeeded")])
def test_a_step_that_was_passed_over_never_looks_like_success(admin, choice, state):
    run = run_of(admin, say("First"), fail("Break"), say("Last"))
    assert 'id="restart-reason_error">Say why' in restart(admin, run, failed_step=choice).text
    assert (
        restart(admin, run, failed_step=choice, reason="Done by hand")["HX-Redirect"] == f"/runs/{run + 1}/"
    )
    work()
    assert states(admin, run + 1) == {"First": "Succeeded reused", "Break": state, "Last": "Succeeded"}
    assert f"admin restarted run {run} as this run: “Done by hand”" in words(markup(admin, "run", run + 1))
    assert "Succeeded with overrides" in markup(admin, "runs")
    old = words(markup(admin, "run", run))
    assert f"restarted as run {run + 1}" in old
    assert "Restart…" not in old
    assert "was restarted already" in restart(admin, run).text


def test_a_restart_can_take_the_latest_revision(admin):
    run = run_of(admin, fail("Step"))
    admin.job("/Job", say("Step"))
    restart(admin, run, revision="latest")
    work()
    assert states(admin, run + 1) == {"Step": "Succeeded attempt 2"}


def test_a_waiting_run_says_what_for_and_can_be_cancelled(admin):
    run = run_of(admin, {"name": "Pause", "type": "wait", "with": {"duration": "1h"}})
    assert f"Waiting for {admin.read(run)['waiting_for']}, until " in words(markup(admin, "run", run))
    markup(admin, "run_cancel", run)
    assert Run.objects.get().state == "waiting"
    assert admin.browser.post(reverse("run_cancel", args=[run])).url == f"/runs/{run}/"
    assert states(admin, run) == {"Pause": "Cancelled"}


def test_with_view_alone_a_run_shows_only_states(admin):
    viewer = Person("viewer")
    steps = (
        say("First", "private line"),
        fail("Minor", "private slip", on_error="continue"),
        fail("Break", "private error"),
        say("Private plan"),
    )
    run = run_of(admin, *steps, parameters=[{"name": "p", "default": "private value"}])
    assert viewer.browser.get(f"/runs/{run}/").status_code == 404
    assert viewer.browser.get(f"/runs/{run}/step/?name=First").status_code == 404
    admin.grant("/Job", "viewer", "view")
    assert states(viewer, run) == {"First": "Succeeded", "Minor": "Error ignored", "Break": "Failed"}
    pages = [markup(viewer, "run", run), viewer.browser.get(f"/runs/{run}/", headers=HTMX).text]
    pages += [opened(viewer, run, name) for name in ("First", "Minor", "Break")]
    assert "private" not in "".join(pages).lower()
    assert viewer.browser.get(f"/runs/{run}/log/").status_code == 403
    for action in ("cancel", "restart"):
        assert viewer.browser.post(f"/runs/{run}/{action}/").status_code == 403


def test_a_secret_in_a_result_is_masked(admin):
    step = {"name": "Echo", "type": "shell", "with": {"command": "echo the key is ${key}"}}
    shown = opened(admin, run_of(admin, step, secrets={"key": "hunter2hunter2"}), "Echo")
    assert "stdout the key is" in shown
    assert "hunter2" not in shown


def test_a_run_outlives_its_job(admin):
    run = run_of(admin, fail("Break"))
    job = Run.objects.get().node_id
    admin.browser.post(reverse("object_delete", args=[job]))
    page = markup(admin, "run", run)
    assert "/Job (deleted)" in page
    assert f"/objects/{job}/" not in page
    assert "Restart…" not in page
