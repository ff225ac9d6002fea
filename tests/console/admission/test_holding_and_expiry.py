from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from jobyard.console.runs.admission.expiring import expire_overdue
from jobyard.console.runs.models import Run
from jobyard.console.tree.models import Node
from tests.support.admission import alone, rule, states
from tests.support.local import wake_all, work


def later(**length):
    return patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(**length))


def tomorrow():
    return (timezone.now() + timedelta(days=1)).isoformat()


def test_a_held_run_blocks_nobody_and_goes_when_released(admin, floor):
    admin.apply(rule("/Rule", "/A", "/B"))
    holder, held, behind = admin.submit("/A"), admin.submit("/B"), admin.submit("/A")
    assert floor.start() == [holder]
    assert admin.ok(admin.post(f"runs/{held}/hold/"))["state"] == "held"
    assert floor.start() == [holder, behind]
    floor.end(holder)
    assert floor.end(behind) == []
    assert 'id="release"' in admin.browser.get(f"/runs/{held}/").text
    assert admin.browser.post(f"/runs/{held}/release/").status_code == 302
    assert floor.start() == [held]
    assert [admin.post(f"runs/{held}/{verb}/").status_code for verb in ("hold", "release")] == [409, 409]


def test_a_scheduled_run_keeps_its_time_through_a_hold(admin, floor):
    run = admin.submit("/A", at=tomorrow())
    before = admin.read(run)
    admin.ok(admin.post(f"runs/{run}/hold/"))
    wake_all()
    assert admin.ok(admin.post(f"runs/{run}/release/")) == before
    admin.ok(admin.post(f"runs/{run}/hold/"))
    with later(days=2):
        assert admin.ok(admin.post(f"runs/{run}/release/"))["state"] == "queued"


def test_runs_expire_while_blocked_or_held_but_not_once_started(admin, floor):
    admin.job("/A", expires_after="5m")
    admin.apply(rule("/Rule", alone("/A")))
    running, blocked, held = (admin.submit("/A") for _ in range(3))
    patient, scheduled = admin.submit("/A", expires_after=0), admin.submit("/A", at=tomorrow())
    admin.ok(admin.post(f"runs/{held}/hold/"))
    floor.start()
    with later(minutes=6):
        expire_overdue()
    assert states(running, blocked, held, scheduled) == ["running", "expired", "expired", "scheduled"]
    assert floor.end(running) == [patient]


def test_an_overdue_run_does_not_start_ahead_of_the_timer(admin, floor):
    run = admin.submit("/A", expires_after=60)
    with later(seconds=61):
        work()
    assert states(run) == ["expired"]


def test_the_run_dialog_sets_expiry_and_retries(admin, floor):
    address = f"/objects/{Node.objects.get(path='/A').pk}/run/"
    assert admin.browser.post(address, {"key": "k", "expires_after": "soon"}).status_code == 400
    admin.browser.post(address, {"key": "k", "expires_after": "1h", "retries": "2", "retry_delay": "1m"})
    run = Run.objects.get()
    assert (run.retries, run.retry_delay) == (2, 60) and run.expires_at


@pytest.mark.parametrize("given", [{"retries": 100}, {"retry_delay": "-1"}, {"expires_after": "999d"}])
def test_a_bad_setting_is_named(admin, floor, given):
    reply = admin.post("runs/", json={"target": "/A", **given})
    assert reply.status_code == 400 and next(iter(given)) in reply.text
