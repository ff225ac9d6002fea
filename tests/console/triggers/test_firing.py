from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from jobyard.console.engine import firing
from jobyard.console.runs.models import Run
from jobyard.console.schedules.catching_up import MOST_CAUGHT_UP
from jobyard.console.schedules.models import Plan
from jobyard.console.tree.models import Revision
from tests.support.local import hold_next, work
from tests.support.rights import at, node, say
from tests.support.triggers import (
    EVERY_MINUTE,
    EVERY_SECOND,
    HOURLY,
    call,
    runs,
    schedule,
    started,
    story,
    ticks,
    trigger,
)


def test_a_run_is_for_the_planned_day_in_the_zone_of_the_schedule(admin, time):
    admin.job("/Job", say("${day}"), parameters=[{"name": "day", "type": "date"}])
    given = {"day": "%{add_days(business_date, -1)}"}
    number = admin.apply(schedule("0 6 * * *", timezone="Asia/Tokyo"), trigger(parameters=given, priority=7))
    assert time.tick() == time.now + timedelta(hours=9)
    assert not runs(admin)
    time.tick(hours=9)
    work()
    [run] = runs(admin)
    assert (run["state"], run["trigger"], run["priority"]) == ("succeeded", number, 7)
    assert (run["business_date"], run["parameters"]) == ("2027-03-02", {"day": "2027-03-01"})
    assert runs(admin, number) == [run]
    assert ticks(admin)[0]["run"] == run["id"]


def test_a_job_set_can_be_the_target(admin, time):
    members = [{"name": "one", "target": "/Job"}]
    admin.apply(
        {"kind": "job_set", "path": "/Set", "steps": members}, schedule(HOURLY), trigger(target="/Set")
    )
    time.tick(hours=1)
    work()
    assert [(run["target"], run["state"]) for run in runs(admin)] == [("/Set", "succeeded")]


@pytest.mark.parametrize(("late", "outcome"), [(9.9, "started"), (10, "missed")])
def test_being_late_by_under_the_grace_is_no_miss(admin, time, late, outcome):
    admin.apply(schedule(HOURLY), trigger(missed="skip"))
    time.tick(hours=1, seconds=late)
    assert story(admin) == [("13:00:00", outcome, 1)]


@pytest.mark.parametrize("outage", [4, 30])
@pytest.mark.parametrize("policy", ["skip", "once", "all"])
def test_the_last_seconds_of_an_outage_follow_the_policy_too(admin, time, policy, outage):
    admin.apply(schedule(EVERY_SECOND), trigger(missed=policy))
    time.restart(seconds=outage)
    time.tick(seconds=1)
    first = {"skip": outage + 1, "once": outage, "all": 1}[policy]
    assert started(admin) == [f"12:00:{second:02}" for second in range(first, outage + 2)]
    assert sum(tick["count"] for tick in ticks(admin)) == outage + 1


def test_a_quick_restart_across_one_time_does_not_miss_it(admin, time):
    admin.apply(schedule(HOURLY), trigger(missed="skip"))
    time.restart(hours=1, seconds=3)
    assert story(admin) == [("13:00:00", "started", 1)]


def test_after_a_night_each_of_a_hundred_triggers_follows_its_policy(admin, time):
    policies = [("once", "skip", "all")[number % 3] for number in range(100)]
    admin.apply(schedule(HOURLY), *(trigger(f"/T{n}", missed=policy) for n, policy in enumerate(policies)))
    time.tick(hours=8, minutes=30)
    expected = {
        "skip": [("13:00:00", "missed", 8)],
        "once": [("13:00:00", "missed", 7), ("20:00:00", "started", 1)],
        "all": [(f"{hour}:00:00", "started", 1) for hour in range(13, 21)],
    }
    for number, policy in enumerate(policies):
        assert story(admin, f"/T{number}") == expected[policy]
    assert ticks(admin, "/T0")[0]["until"].startswith("2027-03-01T19:00:00")
    assert Run.objects.count() == 34 + 33 * 8


def test_runs_that_are_made_up_keep_to_the_limit_of_their_queue(admin, time):
    admin.apply({"kind": "queue", "path": "/Queues/Default", "limit": 2})
    admin.apply(schedule(HOURLY), trigger(missed="all", overlap="allow"))
    time.tick(hours=8, minutes=30)
    assert [bool(hold_next()) for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize(("policy", "made_up"), [("skip", 0), ("once", 1), ("all", MOST_CAUGHT_UP)])
def test_ten_years_of_seconds_are_one_row_and_the_latest_runs(admin, time, policy, made_up):
    admin.apply(schedule(EVERY_SECOND), trigger(missed=policy))
    assert time.tick(days=3653) == time.now + timedelta(seconds=1)
    missed, *rest = ticks(admin)
    assert (missed["outcome"], missed["count"], missed["at"][:19]) == ("missed", None, "2027-03-01T12:00:01")
    times = [f"{time.now - timedelta(seconds=back):%FT%T}" for back in range(made_up + 10, -1, -1)]
    assert [missed["until"][:19], *(tick["at"][:19] for tick in rest)] == times
    assert Run.objects.count() == made_up + 10


def test_a_clock_that_goes_back_repeats_nothing(admin, time):
    admin.apply(schedule(EVERY_SECOND), trigger())
    for seconds in (1, 1, -1, 1, -2):
        time.tick(seconds=seconds)
    admin.apply(trigger(description="planned again, from the earlier time"))
    for _ in range(3):
        time.tick(seconds=1)
    assert started(admin) == ["12:00:01", "12:00:02", "12:00:03"]
    assert Run.objects.count() == 3


def test_triggers_carry_on_when_a_wrong_clock_is_put_right(admin, time):
    admin.apply(schedule(HOURLY), trigger(missed="skip"), trigger("/Paused"))
    time.tick(hours=1)
    time.tick(days=3653, minutes=30)
    admin.ok(admin.post(call("pause", "/Paused")))
    time.tick(days=-3653, hours=-1)
    time.tick(minutes=30)
    time.tick(hours=1)
    assert started(admin) == ["13:00:00", "14:00:00"]
    assert "14:00:00" not in started(admin, "/Paused")


def test_two_schedulers_that_read_the_same_plan_fire_once(admin, time, monkeypatch):
    admin.apply(schedule(HOURLY), trigger(missed="once", overlap="allow"))
    work_out = firing._work_out

    def overtaken(*arguments):
        monkeypatch.setattr(firing, "_work_out", work_out)
        slower = work_out(*arguments)
        firing.fire_due(time.now + timedelta(minutes=1), time.now)
        return slower

    monkeypatch.setattr(firing, "_work_out", overtaken)
    time.tick(hours=3)
    assert story(admin) == [("13:00:00", "missed", 2), ("15:00:00", "started", 1)]
    assert Run.objects.count() == 1


def test_ten_paused_minutes_are_not_replayed(admin, time):
    admin.apply(schedule(EVERY_MINUTE), trigger(missed="all"))
    time.tick(minutes=1)
    assert admin.ok(admin.post(call("pause")))["next_times"] == []
    assert time.tick(minutes=10) is None
    assert admin.ok(admin.post(call("resume")))["next_times"][0].startswith("2027-03-01T12:12:00")
    time.tick()
    time.tick(minutes=1)
    assert story(admin) == [("12:01:00", "started", 1), ("12:12:00", "started", 1)]


def test_editing_a_schedule_neither_replays_nor_doubles_nor_drops_a_time(admin, time):
    admin.apply(schedule(HOURLY), trigger(missed="all"))
    time.move(hours=1)
    admin.apply(schedule("*/10 * * * *"))
    time.tick()
    admin.apply(schedule("*/5 * * * *"))
    time.tick(minutes=5)
    assert story(admin) == [("13:00:00", "started", 1), ("13:05:00", "started", 1)]


def test_editing_a_calendar_plans_its_triggers_again(admin, time):
    calendar = {"kind": "calendar", "path": "/Days"}
    admin.apply(trigger(), schedule("0 9 * * *", calendar="/Days"), calendar)
    assert time.tick().day == 2
    admin.apply(calendar | {"closed": ["2027-03-02"]})
    assert time.tick().day == 3


def test_overlap_skip_lists_a_stretch_as_one_row(admin, time):
    admin.apply(schedule(HOURLY), trigger(overlap="skip"))
    for _ in range(3):
        time.tick(hours=1)
    work()
    time.tick(hours=1)
    assert story(admin) == [
        ("13:00:00", "started", 1),
        ("14:00:00", "overlap", 2),
        ("16:00:00", "started", 1),
    ]


@pytest.mark.parametrize(("overlap", "together"), [("queue", False), ("allow", True)])
def test_only_overlap_allow_lets_two_runs_go_together(admin, time, overlap, together):
    admin.apply(schedule(HOURLY), trigger(overlap=overlap))
    time.tick(hours=1)
    time.tick(hours=1)
    assert hold_next().run_id == runs(admin)[0]["id"]
    assert bool(hold_next()) == together


def test_queued_runs_do_not_pile_up_without_bound(admin, time, monkeypatch):
    monkeypatch.setattr(firing, "MOST_UNFINISHED", 3)
    admin.apply(schedule(HOURLY), trigger())
    for _ in range(5):
        time.tick(hours=1)
    assert story(admin)[3:] == [("16:00:00", "overlap", 2)]


@pytest.mark.parametrize(("kind", "path"), [("job", "/Job"), ("queue", "/Queues/Default")])
def test_a_disabled_job_or_queue_is_not_started(admin, time, kind, path):
    admin.apply(schedule(HOURLY), trigger(), {"kind": kind, "path": path, "enabled": False})
    time.tick(hours=1)
    admin.apply({"kind": kind, "path": path})
    time.tick(hours=1)
    assert story(admin) == [("13:00:00", "disabled", 1), ("14:00:00", "started", 1)]


def test_parameters_that_no_longer_fit_are_listed_with_the_error(admin, time):
    admin.apply(schedule(HOURLY), trigger())
    admin.job("/Job", parameters=[{"name": "region"}])
    time.tick(hours=1)
    [tick] = ticks(admin)
    assert (tick["outcome"], tick["error"]) == ("unfit", "parameters.region: This is required.")


def test_a_broken_trigger_stalls_no_other_and_catches_up_once_mended(admin, time):
    admin.apply(schedule(HOURLY, "/Own times"), trigger("/Broken", schedule="/Own times"))
    admin.apply(schedule(HOURLY), trigger())
    revision, sound = Revision.objects.filter(node=node("/Own times")), node("/Own times").definition
    revision.update(definition={"unheard_of": 1})
    time.tick(hours=1)
    assert (started(admin), started(admin, "/Broken")) == (["13:00:00"], [])
    assert "keeps it from firing" in admin.browser.get(f"/{at('/Broken')}").text
    revision.update(definition=sound)
    time.tick(minutes=1)
    assert started(admin, "/Broken") == ["13:00:00"]


def test_a_deleted_trigger_stops_and_its_runs_can_still_be_found(admin, time):
    number = admin.apply(schedule(HOURLY), trigger())
    time.tick(hours=1)
    assert admin.call("DELETE", at("/Trigger")).status_code == 204
    assert time.tick(hours=1) is None
    assert len(runs(admin, number)) == 1


def test_an_idle_clock_asks_one_index(admin, time):
    admin.apply(schedule(HOURLY), trigger())
    time.tick()
    with CaptureQueriesContext(connection) as queries:
        time.tick(minutes=1)
    [query] = queries
    with connection.cursor() as cursor:
        plan = str(cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall())
    assert f"INDEX {Plan._meta.db_table}_next_at" in plan
