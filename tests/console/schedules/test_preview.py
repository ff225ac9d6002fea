from datetime import UTC, datetime
from itertools import islice

import pytest
from django.urls import reverse

from jobyard.console.schedules.times import timetable_of
from jobyard.console.tree.models import Node
from tests.support.forms import Form
from tests.support.local import Person
from tests.support.schedules import FORMS
from tests.test_docs import blocks

CLOSE = {"business_day": 2, "at": "19:00", "timezone": "Europe/London", "calendar": "/Days/UK"}


@pytest.fixture
def calendar(admin):
    return admin.apply({"kind": "calendar", "path": "/Days/UK", "holidays": "GB-ENG"})


def preview(person, schedule, **more):
    return person.post(
        "schedules/preview/", json={"schedule": schedule, "after": "2027-01-01T00:00Z", **more}
    )


def test_the_second_business_day_of_january(admin, calendar):
    assert admin.ok(preview(admin, CLOSE, count=1)) == {
        "times": ["2027-01-05T19:00:00Z"],
        "summary": "Every month on the 2nd business day at 19:00 (Europe/London).",
        "warnings": [],
    }


def test_a_saved_schedule_agrees_with_its_preview_and_survives_its_form(admin, calendar):
    for form in FORMS:
        schedule = (
            form | {"timezone": "America/Nuuk"} | ({"calendar": "Days/UK"} if "calendar" in form else {})
        )
        node_id = admin.apply({"kind": "schedule", "path": "/Some", **schedule})
        saved = timetable_of(Node.objects.get(pk=node_id)).after(datetime(2027, 1, 1, tzinfo=UTC))
        previewed = admin.ok(preview(admin, schedule, count=200))["times"]
        assert list(map(datetime.fromisoformat, previewed)) == list(islice(saved, 200))
        assert Form(admin, "object_edit", node_id).save().json()["outcome"] == "unchanged"


def test_the_example_in_the_manual_applies(admin):
    [example] = blocks("docs/schedules.md", "yaml")
    applied = admin.ok(admin.post("apply/", content=example, content_type="application/yaml"))
    assert "2nd business day" in timetable_of(Node.objects.get(pk=applied["results"][-1]["id"])).summary


def test_yaml_dates_and_times_need_no_quotes(admin):
    text = "kind: schedule\npath: /S\nevery: 2d\nat: 02:30\nstart: 2027-01-04 09:00:00\nexclude: [2027-01-06]"
    admin.ok(admin.post("apply/", content=text, content_type="application/yaml"))
    assert Node.objects.get(path="/S").definition == {
        "every": "2 days",
        "at": ["02:30"],
        "start": "2027-01-04T09:00",
        "exclude": ["2027-01-06"],
    }


def test_one_that_never_fires_is_refused_alike_by_save_and_preview(admin):
    schedule = {"cron": "0 0 30 2 *"}
    saved = admin.post("apply/", json={"kind": "schedule", "path": "/Never", **schedule})
    for reply, field in ((saved, "cron"), (preview(admin, schedule), "schedule.cron")):
        assert (reply.status_code, reply.json()["errors"][0]["field"]) == (400, field)
    assert not Node.objects.filter(path="/Never").exists()


def test_a_calendar_needs_use(admin, calendar):
    author = Person("author")
    folder = admin.apply({"kind": "folder", "path": "/Own"})
    admin.grant("/Own", "author", "create", "edit", "read")
    form = Form(author, "object_new", folder, "schedule").fields | {"d.calendar": "/Days/UK"}
    document = {"kind": "schedule", "path": "/Own/Close", **CLOSE}
    for rights, previewed, saved in (((), 404, 400), (("read",), 403, 403), (("use",), 200, 200)):
        admin.grant("/Days/UK", "author", *rights)
        assert preview(author, CLOSE).status_code == previewed
        assert author.post("apply/", json=document).status_code == saved
        beside_form = author.browser.post(reverse("schedule_preview", args=[folder]), form).json()["html"]
        assert ("Next times" in beside_form) == (previewed == 200)


def test_pages_show_dates_only_to_readers(admin, calendar):
    schedule = admin.apply({"kind": "schedule", "path": "/Days/Close", **CLOSE})
    viewer = Person("viewer")
    for right in ("view", "read"):
        admin.grant("/Days", "viewer", right)
        for node_id, words in ((schedule, "2nd business day"), (calendar, "2031-04-11")):
            page = viewer.browser.get(reverse("object", args=[node_id]), {"year": 2031})
            assert (words in page.text) == (right == "read")


def test_a_rules_own_start_is_stored_in_the_schedules_keys(admin):
    rule = "DTSTART;TZID=Asia/Tokyo:20270301T090000\nRRULE:FREQ=DAILY"
    document = {"kind": "schedule", "path": "/Pasted", "rrule": rule}
    admin.apply(document)
    exported = admin.get("export/?path=/Pasted").content
    assert b"timezone: Asia/Tokyo" in exported and b"2027-03-01T09:00" in exported
    again = admin.ok(admin.post("apply/", content=exported, content_type="application/yaml"))
    assert again["results"][0]["outcome"] == "unchanged"
