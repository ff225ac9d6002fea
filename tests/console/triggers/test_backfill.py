import pytest

from jobyard.console.runs.models import Run
from tests.support.local import work
from tests.support.rights import refusal
from tests.support.triggers import EVERY_MINUTE, call, runs, schedule, story, trigger


def backfill(person, start, end, **more):
    return person.post(call("backfill"), json={"start": start, "end": end, **more})


def test_each_past_day_runs_once_oldest_first(admin, time):
    admin.apply(schedule("0 0 * * *", timezone="Asia/Tokyo"), trigger(overlap="skip"))
    preview = admin.ok(backfill(admin, "2027-02-27", "2027-02-28", dry_run=True))["results"]
    assert [(item["at"][:13], item["run"]) for item in preview] == [
        ("2027-02-26T15", None),
        ("2027-02-27T15", None),
    ]
    assert not Run.objects.exists()
    admin.ok(backfill(admin, "2027-02-27", "2027-02-28"))
    second = admin.ok(backfill(admin, "2027-02-28", "2027-03-09"))["results"]
    assert [item["had_run"] for item in second] == [True, False]
    work()
    assert [(run["business_date"], run["state"], run["submitted_by"]) for run in runs(admin)] == [
        (day, "succeeded", "admin") for day in ("2027-02-27", "2027-02-28", "2027-03-01")
    ]


def test_it_fills_misses_and_doubles_no_time_that_fired(admin, time):
    admin.apply(schedule("0 6 * * *"), trigger())
    time.tick(days=3)
    found = admin.ok(backfill(admin, "2027-03-02", "2027-03-04"))["results"]
    assert [item["had_run"] for item in found] == [False, False, True]
    assert [outcome for _, outcome, _ in story(admin)] == ["missed", "started", "started", "started"]


def test_the_clock_does_not_double_a_time_that_was_backfilled_first(admin, time):
    admin.apply(schedule("0 13 * * *"), trigger())
    time.move(hours=1)
    admin.ok(backfill(admin, "2027-03-01", "2027-03-01"))
    time.tick()
    assert Run.objects.count() == 1


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ("1971-01-01", "2999-12-31", "at most 1,000"),
        ("2027-02-02", "2027-02-01", "before the start"),
        ("0001-01-01", "2027-02-01", "start"),
    ],
)
def test_a_bad_range_is_refused(admin, time, start, end, message):
    admin.apply(schedule(EVERY_MINUTE), trigger())
    assert message in refusal(backfill(admin, start, end), 400)
    assert not Run.objects.exists()
