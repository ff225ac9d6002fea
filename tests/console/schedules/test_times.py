from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise, takewhile
from unittest.mock import patch

import pytest
from dateutil.rrule import rrulestr
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from jobyard.console.schedules import clocks
from jobyard.console.schedules.calendars import BusinessDays
from jobyard.console.schedules.definition import CalendarDefinition, ScheduleDefinition
from jobyard.console.schedules.fields import zone_names
from jobyard.console.schedules.times import Timetable
from jobyard.steps.problems import Invalid, validate
from tests.support.schedules import ENGLAND, FORMS, daily_at

NEW_YORK = {"timezone": "America/New_York"}


def timetable(calendar=None, **schedule):
    days = None if calendar is None else BusinessDays(validate(CalendarDefinition, calendar))
    return Timetable(validate(ScheduleDefinition, schedule | ({"calendar": "C"} if days else {})), days)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def times(after, how_many, shown="%m-%d %H:%M", **schedule):
    return [f"{time:{shown}}" for time in islice(timetable(**schedule).after(utc(after)), how_many)]


def days(after, how_many, **schedule):
    return " ".join(times(after, how_many, "%m-%d", **schedule))


@pytest.mark.parametrize("form", daily_at(2))
def test_a_time_that_does_not_exist_runs_at_the_end_of_the_gap(form):
    assert times("2021-03-13", 3, **form, **NEW_YORK) == ["03-13 07:30", "03-14 07:00", "03-15 06:30"]


@pytest.mark.parametrize("form", daily_at(1))
def test_a_time_that_comes_twice_runs_the_first_time(form):
    assert times("2026-11-01", 2, **form, **NEW_YORK) == ["11-01 05:30", "11-02 06:30"]
    assert times("2026-11-01T06:10", 1, **form, **NEW_YORK) == ["11-02 06:30"]


@pytest.mark.parametrize("night", ["2021-03-14", "2026-11-01"])
@pytest.mark.parametrize(
    ("form", "minutes"),
    [
        ({"cron": "30 * * * *"}, 60),
        ({"cron": "*/15 * * * *"}, 15),
        ({"every": "5 hours"}, 300),
        ({"every": "7 minutes"}, 7),
        ({"rrule": "FREQ=HOURLY;INTERVAL=2;BYMINUTE=10", "start": "2020-01-01"}, 120),
    ],
)
def test_short_intervals_keep_their_real_spacing(form, minutes, night):
    found = islice(timetable(**form, **NEW_YORK).after(utc(night)), 100)
    assert {later - earlier for earlier, later in pairwise(found)} == {timedelta(minutes=minutes)}


def test_a_day_that_a_zone_left_out_runs_once():
    found = times("2011-12-29T12:00", 3, cron="0 0,12 * * *", timezone="Pacific/Apia")
    assert found == ["12-29 22:00", "12-30 10:00", "12-30 22:00"]


def test_either_day_field_of_cron_matches():
    found = timetable(cron="0 0 13 * 5").after(utc("2025-12-31T23:59"))
    assert len(list(takewhile(lambda time: time.year == 2026, found))) == 61


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"cron": "@weekly"}, "01-03 01-10 01-17"),
        ({"cron": "0 0 * FEB 7"}, "02-07 02-14 02-21"),
        ({"every": "month", "days": 31}, "01-31 02-28 03-31"),
        ({"every": "month", "start": "2026-01-31"}, "01-31 02-28 03-31"),
        ({"every": "3 months", "days": "last", "start": "2026-03-01"}, "03-31 06-30 09-30"),
        ({"every": "month", "weekdays": "Friday", "nth": [2, "last"]}, "01-08 01-29 02-12"),
        ({"every": "year", "months": [5, "nov"], "weekdays": "mon", "nth": 1}, "05-03 11-01 05-01"),
        ({"every": "2 weeks", "weekdays": ["mon", "thu"], "start": "2027-01-06"}, "01-07 01-18 01-21"),
        ({"business_day": 2, "calendar": ENGLAND}, "01-05 02-02 03-02"),
        ({"business_day": "last", "months": ["may", "aug"], "calendar": ENGLAND}, "05-28 08-31 05-31"),
        ({"business_day": 22}, "01-29 02-26 03-30"),
        ({"cron": "0 9 1 * *", "calendar": ENGLAND}, "02-01 03-01 04-01"),
        ({"cron": "0 9 1-3 * *", "calendar": ENGLAND, "on_holiday": "next"}, "01-04 02-01 02-02"),
        ({"cron": "0 9 28,29 3 *", "calendar": ENGLAND, "on_holiday": "previous"}, "03-25 03-28 03-29"),
        ({"every": "day", "start": "2027-01-05", "end": "2027-01-06", "at": "23:00"}, "01-05 01-06"),
        ({"every": "day", "start": "2027-01-05", "count": 2, "include": "2027-01-03"}, "01-03 01-05 01-06"),
        ({"every": "day", "include": "2027-01-03T08:00", "exclude": "2027-01-03"}, "01-02 01-04 01-05"),
        ({"every": "day", "exclude": "2027-01-03T00:00"}, "01-02 01-04 01-05"),
        ({"include": [date(2027, 3, 1), "2027-02-01T10:00"]}, "02-01 03-01"),
        ({"rrule": "RRULE:FREQ=DAILY;UNTIL=20270103T000000Z", "start": "2027-01-01"}, "01-02 01-03"),
        ({"rrule": "FREQ=MONTHLY;BYDAY=1MO,FR", "start": "2027-01-01"}, "01-04 01-08 01-15"),
    ],
)
def test_the_days_of_each_form(schedule, expected):
    assert days("2027-01-01T00:00", 3, **schedule) == expected


def test_a_window_is_read_in_the_schedules_zone():
    found = times("2027-01-04T12:00", 6, every="hour", between=["17:00", "21:00"], timezone="US/Pacific")
    assert found == [*(f"01-05 0{hour}:00" for hour in range(1, 6)), "01-06 01:00"]


@pytest.mark.parametrize(
    "rule",
    [
        "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2,1",
        "FREQ=WEEKLY;INTERVAL=3;BYDAY=TU,SU;WKST=SU",
        "FREQ=WEEKLY;BYDAY=MO,FR;BYSETPOS=2",
        "FREQ=YEARLY;BYWEEKNO=1,53;BYDAY=MO",
        "FREQ=YEARLY;INTERVAL=4;BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8",
        "FREQ=YEARLY;BYDAY=20MO;COUNT=3",
        "FREQ=YEARLY;BYYEARDAY=-1,100",
        "FREQ=DAILY;INTERVAL=10;BYHOUR=9,17;BYMINUTE=0,30;BYSETPOS=2,-1",
        "FREQ=HOURLY;INTERVAL=31;BYMINUTE=5,50;BYDAY=MO,TU",
        "FREQ=MINUTELY;INTERVAL=7;BYHOUR=9,10;BYSECOND=1,2",
        "FREQ=SECONDLY;INTERVAL=13;BYMINUTE=3;COUNT=30",
    ],
)
def test_rules_agree_with_dateutil(rule):
    expected = islice(rrulestr(rule, dtstart=utc("1997-09-01T09:20:10")), 40)
    found = timetable(rrule=rule, start="1997-09-01T09:20:10").after(utc("1990-01-01"))
    assert list(islice(found, 40)) == list(expected)


def test_asking_ten_years_on_looks_at_no_more_days():
    table = timetable(rrule="FREQ=SECONDLY;COUNT=400000000", start="2027-01-01", **NEW_YORK)
    last = utc("2027-01-01T05:00") + timedelta(seconds=399_999_999)
    assert list(table.after(last - timedelta(seconds=1))) == [last]
    with patch("jobyard.console.schedules.times.stretches", wraps=clocks.stretches) as looked:
        assert next(table.after(utc("2037-01-01T12:00"))) == utc("2037-01-01T12:00:01")
    assert looked.call_count == 2


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ({"cron": "0 0 30 2 *"}, "never fire"),
        ({"cron": "@reboot"}, "five fields"),
        ({"cron": "61 * * * *"}, "0 to 59"),
        ({"cron": "@daily", "every": "day"}, "only one"),
        ({"cron": "@daily", "at": "09:00"}, "goes with 'every'"),
        ({"cron": "@daily", "timezone": "Europe/Londn"}, "Europe/London"),
        ({"cron": "@daily", "count": 3}, "needs a start"),
        ({"cron": "@daily", "start": "2027-02-01", "end": "2027-01-01"}, "ends before"),
        ({"cron": "0 0 * * sat", "calendar": {}}, "never fire"),
        ({"rrule": "FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30", "start": "2027-01-01"}, "never fire"),
        ({"rrule": "FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "start": "2150-01-01"}, "never fire"),
        ({"rrule": "FREQ=DAILY;INTERVAL=0", "start": "2027-01-01"}, "INTERVAL must be"),
        ({"rrule": "FREQ=MONTHLY;BYDAY=53MO", "start": "2027-01-01"}, "up to 5"),
        ({"every": "2 weeks"}, "Give a start"),
        ({"every": "fortnight"}, "Units"),
        ({"include": "2027-01-01", "exclude": "2027-01-01"}, "never fire"),
        ({"include": "01/02/2027"}, "such as 2027-01-31"),
        ({}, "Say when"),
        ({"cron": "CRON_TZ=Europe/Paris 0 9 * * *"}, "in 'timezone'"),
        ({"rrule": "DTSTART:20270301T090000\nRRULE:FREQ=DAILY", "start": "2027-03-02"}, "'start' differ"),
        ({"rrule": "DTSTART;TZID=Asia/Tokyo:20270301T090000 FREQ=DAILY", **NEW_YORK}, "'timezone' differ"),
        ({"rrule": "DTSTART:20270301\nRRULE:FREQ=DAILY\nEXDATE:20270302"}, "in 'exclude'"),
        ({"rrule": "DTSTART:20270231\nRRULE:FREQ=DAILY"}, "real date"),
    ],
)
def test_refusals_name_the_cause(schedule, words):
    with pytest.raises(Invalid, match=words):
        timetable(**schedule).check_fires()


@pytest.mark.parametrize(
    "form",
    [
        {"rrule": "DTSTART;TZID=America/New_York:20270313T090000\r\nRRULE:FREQ=DAILY;COUNT=2"},
        {"rrule": "DTSTART:20270313T090000RRULE:FREQ=DAILY;COUNT=2", **NEW_YORK},  # pasted into one line
        {"rrule": "RRULE:FREQ=DAILY;COUNT=2\nDTSTART:20270313T140000Z\n", **NEW_YORK},
        {"rrule": "FREQ=DAILY;DTSTART=20270313T090000;COUNT=2", "start": "2027-03-13 09:00", **NEW_YORK},
    ],
)
def test_a_rule_may_bring_its_own_start(form):
    assert times("2027-01-01", 3, **form) == ["03-13 14:00", "03-14 13:00"]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 0 12 ? * MON-FRI", "03-05 03-08 03-09"),
        ("0 12 6 * ?", "03-06 04-06 05-06"),
        ("0 12 * * sat-sun", "03-06 03-07 03-13"),
        ("0 12 * * sun-sun", "03-07 03-14 03-21"),
    ],
)
def test_other_spellings_of_cron(cron, expected):
    assert days("2027-03-05", 3, cron=cron) == expected


def test_cron_that_does_not_mean_what_it_seems_to_is_warned_of():
    assert "starts again at 60" in timetable(cron="*/90 * * * *").warnings[0]
    assert "starts again at 24" in timetable(cron="0 0 */36 * * *").warnings[0]
    assert "Quartz" in timetable(cron="0 0 12 ? * 2-6").warnings[0]
    assert not timetable(cron="0 */30 */12 ? * mon#2").warnings


def test_the_summary_and_warnings_are_in_plain_words():
    table = timetable(every="2 minutes", start="2027-01-04 09:00", count=3)
    assert table.summary == "Every 2 minutes, from 2027-01-04 09:00, 3 times (UTC)."
    table = timetable(rrule="FREQ=MONTHLY;BYDAY=-1FR;BYHOUR=18", start="2027-01-01")
    assert table.summary == "Every month on the last Friday at 18:00, from 2027-01-01 (UTC)."
    for form in ({"cron": "0 0 31 * *"}, {"rrule": "FREQ=MONTHLY", "start": "2027-01-31"}):
        assert "lacks the day" in timetable(**form).warnings[0]


ODD_ZONES = ["America/St_Johns", "Australia/Lord_Howe", "America/Sao_Paulo", "America/Nuuk", "Pacific/Apia"]


@settings(max_examples=100)
@given(
    form=st.sampled_from(FORMS),
    zone=st.sampled_from(ODD_ZONES) | st.sampled_from(list(zone_names().values())),
    year=st.integers(2005, 2040),
    month=st.sampled_from([2, 3, 9, 10, 12]),
    early=st.floats(0.001, 1),
)
def test_times_increase_wherever_one_starts_asking(form, zone, year, month, early):
    table = timetable(**form, timezone=zone)
    year_on = [datetime(year, month, 1, tzinfo=UTC) + timedelta(hours=6 * step) for step in range(400)]
    changes = (
        a for a, b in pairwise(year_on) if a.astimezone(table.zone).dst() != b.astimezone(table.zone).dst()
    )
    moment = next(changes, year_on[0]) - timedelta(hours=3)
    found = list(islice(table.after(moment), 24))
    assume(found)
    for earlier, later in pairwise([moment, *found]):
        assert earlier < later
        assert next(table.after(earlier)) == next(table.after(later - (later - earlier) * early)) == later
