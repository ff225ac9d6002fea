import time
from unittest.mock import patch

import httpx2
import pytest
from django.test import Client

from jobyard.console import sealing
from jobyard.console.accounts.models import AuditEntry
from jobyard.console.engine.advancing import advance
from jobyard.console.runs.callbacks import RunCallbacks
from jobyard.console.runs.models import Callback, Run
from jobyard.console.runs.waking import wake
from jobyard.steps import limits
from jobyard.steps.callbacks import token_in
from tests.rights.world import everything_stored
from tests.steps.harness import step
from tests.support.local import hold_next, wake_all, work
from tests.support.server import eventually
from tests.support.web_service import reply

OUTPUTS = {"got": "%{Call.result}"}


@pytest.fixture(autouse=True)
def public_url(settings):
    settings.PUBLIC_URL = "http://localhost"


def calling(service, options=None, **inputs):
    return step("Call", "http", options, url=service.url, callback=True, **inputs)


def start(admin, *steps):
    admin.job("/Async", *steps, outputs=OUTPUTS)
    return admin.run("/Async")["id"]


def answer(sent, status="success", text=None, **more):
    return Client().post(sent.callback_url, text or {"status": status, **more}, "application/json")


def test_the_run_waits_for_its_callback_and_reads_the_result(admin, service):
    service.answer = lambda _: reply({"id": 7}, 202)
    say = step("Say", "log", message="job %{Call.json.id}: %{Call.message}")
    run_id = start(admin, calling(service, json={"to": "%{callback_url}"}), say)
    [sent] = service.requests
    assert sent.body.decode() == f'{{"to": "{sent.callback_url}"}}'
    assert admin.read(run_id)["state"] == "waiting"
    assert "Waiting for the callback of step" in admin.browser.get(f"/runs/{run_id}/").text
    assert Run.objects.get().wake_at.timestamp() == pytest.approx(time.time() + 86400, abs=600)

    wake(run_id)
    assert admin.finish(run_id)["state"] == "waiting"
    text = '{"status": "success", "message": "done", "result": 12345678901234567890.10}'
    assert answer(sent, text=text).status_code == 200
    run = admin.finish(run_id)
    assert (run["state"], run["outputs"]) == ("succeeded", {"got": "12345678901234567890.10"})
    assert "job 7: done" in admin.log(run_id)
    assert len(service.requests) == 1
    assert sealing.is_sealed(Callback.objects.get().answer)
    entry = AuditEntry.objects.get(action="run.callback")
    assert (entry.subject, entry.details) == ("/Async", {"run": run_id, "step": "Call", "status": "success"})


@pytest.mark.parametrize(("status", "state"), [("warning", "warning"), ("ERROR", "failed")])
def test_the_status_decides_how_the_step_ends(admin, service, status, state):
    run_id = start(admin, calling(service))
    answer(service.requests[0], status, message="3 rows refused")
    assert admin.finish(run_id)["state"] == state
    assert admin.steps(run_id)[0]["error"].endswith(f"{status.lower()}: 3 rows refused")


def test_the_token_is_neither_stored_nor_shown(admin, service):
    service.answer = lambda sent: reply([sent.callback_url], X_Echo=sent.callback_url)
    run_id = start(admin, calling(service, query={"to": "%{callback_url}"}))
    [sent] = service.requests
    answer(sent, message=sent.callback_url, result=sent.callback_url)
    assert admin.finish(run_id)["outputs"] == {"got": "http://localhost/api/v1/callbacks/********/"}
    assert (
        token_in(sent.callback_url) not in f"{everything_stored()} {admin.log(run_id)} {admin.steps(run_id)}"
    )


def test_a_repeat_is_harmless_and_another_answer_is_refused(admin, service):
    run_id = start(admin, calling(service))
    [sent] = service.requests
    first = answer(sent, result={"a": 1, "b": 2})
    for _ in ("before the run has woken", "after it has ended"):
        again = answer(sent, result={"b": 2, "a": 1})
        assert (again.status_code, again.json()) == (200, first.json())
        assert answer(sent, result={"a": True, "b": 2}).status_code == 409
        assert admin.finish(run_id)["outputs"] == {"got": '{"a": 1, "b": 2}'}
    assert AuditEntry.objects.filter(action="run.callback").count() == 1


def test_a_malformed_callback_leaves_the_url_open(admin, service):
    start(admin, calling(service))
    [sent] = service.requests
    large = f'{{"status": "success", "result": "{"a" * limits.REPLY_BYTES}"}}'
    for text in ("{", "[]", '{"status": "done"}', b"\xff", "[" * 9999, '{"status": "\\ud800"}', large):
        assert answer(sent, text=text).status_code == 400
    assert answer(sent).status_code == 200


@pytest.mark.parametrize(
    ("options", "inputs", "error"),
    [
        ({}, {"callback_timeout": "1h"}, "No callback came within 1 h."),
        ({"timeout": "1h"}, {}, "timeout of 1 h."),
    ],
)
def test_silence_fails_the_attempt_and_a_retry_has_a_new_url(admin, service, options, inputs, error):
    run_id = start(admin, calling(service, {"retries": 1, **options}, **inputs))
    with patch("time.time", return_value=time.time() + 3601):
        assert answer(service.requests[0]).status_code == 410  # though no worker has looked yet
    wake_all()
    assert admin.read(run_id)["error"].endswith(error)
    assert len({sent.callback_url for sent in service.requests}) == 2
    assert [answer(sent).status_code for sent in service.requests] == [410, 410]


def test_a_failed_request_closes_its_url(admin, service):
    service.answer = lambda _: reply("", 503 if len(service.requests) == 1 else 202)
    run_id = start(admin, calling(service, {"retries": 1}))
    assert [answer(sent).status_code for sent in service.requests] == [410, 200]
    assert admin.finish(run_id)["state"] == "succeeded"


def test_a_cancel_closes_the_url_but_not_that_of_the_clean_up(admin, service):
    undo = calling(service) | {"name": "Undo"}
    run_id = start(admin, step("Both", "group", {"steps": [calling(service)], "always": [undo]}))
    admin.ok(admin.post(f"runs/{run_id}/cancel/"))
    assert answer(service.requests[0]).status_code == 410
    work()
    assert answer(service.requests[1]).status_code == 200
    assert admin.finish(run_id)["state"] == "cancelled"


def test_a_restart_after_a_cancel_has_a_new_url(admin, service):
    run_id = start(admin, calling(service))
    admin.ok(admin.post(f"runs/{run_id}/cancel/"))
    again = admin.finish(admin.ok(admin.post(f"runs/{run_id}/restart/"))["id"])["id"]
    assert [answer(sent).status_code for sent in service.requests] == [410, 200]
    assert admin.finish(again)["state"] == "succeeded"


def test_a_callback_just_as_the_run_parks_is_not_missed(admin, service):
    real = RunCallbacks.answer

    def look_then_answer(*arguments, **options):
        found = real(*arguments, **options)
        answer(service.requests[0])
        return found

    with patch.object(RunCallbacks, "answer", look_then_answer):
        assert admin.read(start(admin, calling(service)))["state"] == "succeeded"


def test_a_worker_that_dies_on_waking_does_not_cause_a_second_request(admin, service):
    run_id = start(admin, calling(service, {"idempotent": True}))
    answer(service.requests[0])
    with patch.object(RunCallbacks, "answer", side_effect=SystemExit), pytest.raises(SystemExit):
        advance(hold_next())
    Run.objects.update(state="queued")
    assert admin.finish(run_id)["state"] == "succeeded"
    assert len(service.requests) == 1


def post(sent, result):
    return httpx2.post(sent.callback_url, json={"status": "success", "result": result}, trust_env=False)


@pytest.mark.parametrize("ending", [reply(), None], ids=["answered", "broken off"])
def test_a_callback_before_the_request_has_returned_counts(server, service, ending):
    statuses = []
    service.answer = lambda sent: statuses.append(post(sent, "early").status_code) or ending
    server.admin.job("/Callbacks/Early", calling(service, {"retries": 1}), outputs=OUTPUTS)
    run = server.admin.run("/Callbacks/Early")
    assert (statuses, run["state"], run["outputs"]) == ([200], "succeeded", {"got": "early"})
    assert service.requests[0].callback_url.startswith(f"{server.url}/api/v1/callbacks/")


def test_waiting_holds_no_slot_and_outlives_the_server(start_server, service):
    server = start_server("--slots", "1")
    server.admin.job("/Async", calling(service), outputs=OUTPUTS)
    runs = [server.admin.submit("/Async") for _ in range(2)]
    eventually(lambda: all(server.admin.read(run_id)["state"] == "waiting" for run_id in runs))
    server.stop()
    server.start()
    for run_id, sent in zip(runs, service.requests, strict=True):
        assert post(sent, run_id).status_code == 200
        assert server.admin.finish(run_id)["outputs"] == {"got": str(run_id)}
    assert len(service.requests) == 2
