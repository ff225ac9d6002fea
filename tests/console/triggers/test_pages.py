from django.urls import reverse

from jobyard.console.runs.models import Run
from tests.support.local import Person
from tests.support.rights import node, say
from tests.support.triggers import HOURLY, runs, schedule, trigger


def address(name, path):
    return reverse(name, args=[node(path).pk])


def test_trigger_job_and_run_lead_to_one_another(admin, time):
    admin.apply(schedule(HOURLY), trigger())
    by_hand = admin.submit("/Job")
    time.tick(hours=3)
    run = reverse("run", args=[runs(admin)[0]["id"]])
    own = admin.browser.get(address("object", "/Trigger")).text
    assert run in own
    assert "Missed" in own
    assert "2027-03-01 16:00:00 UTC" in own
    assert reverse("run", args=[by_hand]) not in admin.browser.get(address("object_runs", "/Trigger")).text
    assert "2027-03-01 16:00:00" in admin.browser.get(address("object", "/Job")).text
    assert f'<dd><a href="{address("object", "/Trigger")}">' in admin.browser.get(run).text


def test_the_backfill_dialog_starts_only_the_days_that_it_previewed(admin, time):
    admin.apply(schedule("0 6 * * *"), trigger())
    dialog, days = address("trigger_backfill", "/Trigger"), {"start": "2027-02-01", "end": "2027-02-03"}
    assert "Start 3 runs" in admin.browser.post(dialog, days).text
    assert admin.browser.post(dialog, days | {"confirmed": "2027-02-01 2027-02-02"}).status_code == 200
    assert not Run.objects.exists()
    assert admin.browser.post(dialog, days | {"confirmed": "2027-02-01 2027-02-03"}).status_code == 302
    assert Run.objects.count() == 3


def test_the_run_dialog_makes_a_trigger_with_the_parameters_as_typed(admin, time):
    admin.job("/Job", say("hello"), parameters=[{"name": "note"}, {"name": "pin", "type": "secret"}])
    admin.apply(schedule(HOURLY), schedule(HOURLY, "/Other"))
    found = admin.browser.get(reverse("trigger_schedules"), {"schedule": "tim"}).text
    assert ("/Times" in found, "/Other" in found) == (True, False)
    note = "=${x} $${y} %{1} %%{"
    typed = {"key": "k", "schedule": "/Times", "parameters.note": note, "parameters.pin": "hunter2"}
    reply = admin.browser.post(address("object_run", "/Job"), typed)
    assert reply.url == address("object", "/Job on Times")
    assert "hunter2" not in str(node("/Job on Times").definition)
    assert admin.browser.post(address("object_run", "/Job"), typed).status_code == 400
    time.tick(hours=1)
    assert Run.objects.get().parameters["note"] == note


def test_the_run_dialog_says_why_it_makes_no_trigger(admin, time):
    admin.apply(schedule(HOURLY))
    ann, typed = Person("ann"), {"key": "k", "schedule": "/Times"}
    admin.grant("/Job", "ann", "run")
    admin.grant("/Times", "ann", "use")
    dialog = address("object_run", "/Job")
    assert "You may not create /Job on Times" in ann.browser.post(dialog, typed).text
    assert "a single run" in admin.browser.post(dialog, typed | {"business_date": "2027-01-01"}).text
    assert not Run.objects.exists()
