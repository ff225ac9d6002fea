from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse

from jobyard.console.runs.models import Run
from tests.support.local import Person
from tests.support.pages import HTMX, markup, words

PARAMETERS = [
    {"name": "note", "default": "none"},
    {"name": "amount", "type": "number"},
    {"name": "dry", "type": "boolean", "default": False},
    {"name": "day", "type": "date", "default": "${business_date}"},
    {"name": "region", "type": "choice", "choices": ["uk", "de"], "default": "de"},
    {"name": "extra", "type": "json", "default": {"a": 1}},
    {"name": "key", "type": "secret"},
]
REQUIRED = {"parameters.amount": "1.50", "parameters.key": " hunter2hunter2"}


@pytest.fixture
def job(admin):
    return admin.job("/Job", parameters=PARAMETERS)


def start(person, job, fields):
    return person.browser.post(reverse("object_run", args=[job]), {"key": "once", **fields}, headers=HTMX)


def test_the_form_has_typed_fields_with_their_defaults(admin, job):
    operator = Person("operator")
    admin.grant("/Job", "operator", "run")
    form = markup(operator, "object_run", job)
    for part in (
        'type="number" name="parameters.amount"',
        'type="date" name="parameters.day"',
        'type="password" name="parameters.key"',
        'name="parameters.note" value="none"',
        '<option value="de" selected>',
        '<option value="false" selected>',
        "{&quot;a&quot;: 1}</textarea>",
    ):
        assert part in form


def test_values_arrive_with_their_types(admin, job):
    given = {"parameters.note": "", "parameters.dry": "true", "parameters.day": "", "parameters.extra": "[]"}
    reply = start(admin, job, REQUIRED | given | {"business_date": "2026-03-01", "priority": "7"})
    run = Run.objects.get()
    assert reply["HX-Redirect"] == f"/runs/{run.pk}/"
    assert run.priority == 7
    assert "hunter2" not in run.parameters.pop("key")
    assert run.parameters == {
        "note": "",
        "amount": 1.5,
        "dry": True,
        "day": "2026-03-01",
        "region": "de",
        "extra": [],
    }


@pytest.mark.parametrize(
    ("field", "value", "says"),
    [
        ("parameters.amount", "", "This field is required."),
        ("parameters.amount", "lots", "This should be a number"),
        ("parameters.region", "fr", "This should be one of: uk, de."),
        ("parameters.extra", "{", "This is not JSON"),
        ("priority", "101", "Ensure this value is less than or equal to 100."),
        ("at", "2001-01-01T00:00", "This time has passed."),
        ("at", "9999-12-31T23:59", "This is more than ten years away."),
    ],
)
def test_an_error_stands_beside_its_field(admin, job, field, value, says):
    reply = start(admin, job, REQUIRED | {field: value})
    assert (reply.status_code, Run.objects.count()) == (400, 0)
    assert f'id="start-{field}_error">{says}' in reply.text
    assert "hunter2" not in reply.text


def test_the_start_time_is_read_in_the_viewers_zone(admin):
    day = datetime.now(UTC).date() + timedelta(days=3)
    admin.browser.cookies["jobyard_zone"] = "Asia/Tokyo"
    start(admin, admin.job("/Job"), {"at": f"{day}T18:30"})
    run = Run.objects.get()
    assert run.wake_at.isoformat() == f"{day}T09:30:00+00:00"
    assert f"Starts at {day} 18:30:00" in words(markup(admin, "run", run.pk))


def test_the_same_form_sent_twice_starts_one_run(admin, job):
    assert start(admin, job, REQUIRED)["HX-Redirect"] == start(admin, job, REQUIRED)["HX-Redirect"]
    assert Run.objects.count() == 1


def test_starting_takes_the_right_and_an_enabled_job(admin):
    job, viewer = admin.job("/Job", enabled=False), Person("viewer")
    assert start(viewer, job, {}).status_code == 404
    admin.grant("/Job", "viewer", "read")
    assert start(viewer, job, {}).status_code == 403
    admin.grant("/Job", "viewer", "run")
    assert "is disabled" in start(viewer, job, {}).text
    assert f"/objects/{job}/run/" not in markup(viewer, "object", job)
    assert f"/objects/{job}/run/" in markup(admin, "object", job)
    assert Run.objects.count() == 0
