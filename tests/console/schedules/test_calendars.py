import warnings
from datetime import date

import holidays
import pytest

from jobyard.console.schedules.calendars import COMPLETE_YEARS
from jobyard.console.schedules.times import business_days_of
from jobyard.steps.problems import Invalid


def ics(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\n{event.replace(' | ', chr(10))}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{head}{body}END:VCALENDAR\n".replace("\n", "\r\n").encode()


def listing(person, content, query=""):
    return person.post(f"calendars/events/{query}", content=content, content_type="text/calendar")


@pytest.mark.parametrize(
    ("calendar", "day", "is_open"),
    [
        ({}, "2027-01-02", False),
        ({"weekend": []}, "2027-01-02", True),
        ({"holidays": "SA"}, "2027-01-03", True),
        ({"holidays": "SA"}, "2027-01-08", False),
        ({"holidays": "CN"}, "2024-02-04", True),
        ({"holidays": "gb-sct"}, "2027-01-04", False),
        ({"holidays": "NYSE"}, "2027-03-26", False),
        ({"holidays": "US", "working": ["2027-01-01"]}, "2027-01-01", True),
        ({"closed": ["2027-12-24/2027-12-31"]}, "2027-12-31", False),
    ],
)
def test_business_days(calendar, day, is_open):
    assert business_days_of(calendar).is_open(date.fromisoformat(day)) is is_open


@pytest.mark.parametrize(
    ("calendar", "words"),
    [
        ({"holidays": "GB-XX"}, "ENG"),
        ({"closed": ["2027-02-01/2027-01-01"]}, "before the first"),
        ({"closed": ["1970-01-01/2199-01-01"]}, "at most 50,000 days"),
        ({"first_year": 2030, "last_year": 2029}, "covers no year"),
    ],
)
def test_refusals_name_the_cause(calendar, words):
    with pytest.raises(Invalid, match=words):
        business_days_of(calendar)


def test_what_a_calendar_does_not_know_is_told():
    assert "no holidays after 2027" in business_days_of({"closed": ["2027-05-04"]}).warnings[0]
    assert "GB-ENG" in business_days_of({"holidays": "GB"}).warnings[0]
    events = [{"name": "Audit", "dates": ["2027-05-04", "2029-05-04"]}]
    assert "in 2028 and 2030" in business_days_of({"events": events, "last_year": 2030}).warnings[0]


@pytest.mark.parametrize("country", COMPLETE_YEARS)
def test_the_complete_years_are_those_of_the_library(country):
    first, last = COMPLETE_YEARS[country]
    for year in (first - 1, first, last, last + 1):
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always")
            holidays.country_holidays(country, years=year)
        assert any("available only" in str(item.message) for item in given) != (first <= year <= last)


@pytest.mark.parametrize(
    ("event", "dates"),
    [
        ("DTSTART;VALUE=DATE:20270504", ["2027-05-04"]),
        ("DTSTART;VALUE=DATE:20270504 | DTEND;VALUE=DATE:20270504", ["2027-05-04"]),
        ("DTSTART;VALUE=DATE:20271224 | DTEND;VALUE=DATE:20280101", ["2027-12-24/2027-12-31"]),
        ("DTSTART;VALUE=DATE:20270504 | DURATION:P2D", ["2027-05-04/2027-05-05"]),
        ("DTSTART;TZID=Asia/Tokyo:20270504T010000 | DTEND;TZID=Asia/Tokyo:20270505T000000", ["2027-05-04"]),
        ("DTSTART;TZID=Nowhere:20270504T230000 | DURATION:PT2H", ["2027-05-04/2027-05-05"]),
        ("DTSTART:20270503T220000Z | DTEND:20270504T220000Z", ["2027-05-04"]),
        (
            "DTSTART;VALUE=DATE:20271125 | RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=3"
            " | EXDATE;VALUE=DATE:20281123 | RDATE;VALUE=DATE:20271126",
            ["2027-11-25", "2027-11-26", "2029-11-22"],
        ),
        ("DTSTART:20270504T090000 | RRULE:FREQ=DAILY;UNTIL=20270506T080000", ["2027-05-04", "2027-05-05"]),
        ("DTSTART;VALUE=DATE:20270504 | RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", ["2027-05-04"]),
    ],
)
def test_the_days_of_an_event(admin, event, dates):
    reply = admin.ok(listing(admin, ics(event), "?timezone=Europe/Paris"))
    assert [item["event"]["dates"] for item in reply["results"]] == [dates]
    assert reply["results"][0]["timed"] == ("VALUE=DATE" not in event)


def test_a_files_own_zone_rules_are_never_run(admin):
    rule = "DTSTART:19700101T000000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0100\nRRULE:FREQ=SECONDLY"
    zone = f"BEGIN:VTIME\n ZONE\nTZID:Own\nBEGIN:STANDARD\n{rule}\nEND:STANDARD\nEND:VTIMEZONE  \n"
    content = ics(
        "DTSTART;TZID=Own:20270504T090000 | DTEND:20270504T120000Z",
        "DTSTART;TZID=Own:20270505T090000",
        head=zone,
    )
    assert "2027-05-05" in admin.ok(listing(admin, content))["results"][0]["event"]["dates"]


def test_moved_cancelled_and_unreadable_events(admin):
    content = ics(
        "UID:a | SUMMARY:Fête | DTSTART;VALUE=DATE:20270504 | RRULE:FREQ=YEARLY;COUNT=2",
        "UID:a | SUMMARY:Fête | RECURRENCE-ID;VALUE=DATE:20280504 | DTSTART;VALUE=DATE:20280505",
        "SUMMARY:Off | STATUS:CANCELLED | DTSTART;VALUE=DATE:20270601",
        "SUMMARY:No date",
        "SUMMARY:Bad date | DTSTART:tomorrow",
        "SUMMARY:Bad rule | DTSTART:20270504T090000 | RRULE:FREQ=SOMETIMES",
        "SUMMARY:Busy | DTSTART:20270504T090000 | RRULE:FREQ=SECONDLY",
    )
    reply = admin.ok(listing(admin, content))
    assert [item["event"] for item in reply["results"]] == [
        {"name": "Fête", "dates": ["2027-05-04", "2028-05-05"]}
    ]
    assert [text.split("'")[1] for text in reply["warnings"]] == ["No date", "Bad date", "Bad rule", "Busy"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name,date\n", "not an iCalendar"),
        (ics("DTSTART:20270504")[:-20], "not an iCalendar"),
        (b" " * 2_100_000, "larger than 2 MB"),
        (ics("DTSTART;VALUE=DATE:19700101 | DTEND;VALUE=DATE:21990101"), "50,000 days"),
    ],
    ids=["csv", "cut short", "large", "long"],
)
def test_a_file_that_cannot_be_listed(admin, content, words):
    reply = listing(admin, content)
    assert reply.status_code == 400
    assert words in reply.json()["detail"]


def test_a_schedule_stops_where_the_picked_events_end_and_says_so(admin):
    content = ics(
        "SUMMARY:Audit | DTSTART;VALUE=DATE:20271230",
        "SUMMARY:Eve | DTSTART;VALUE=DATE:20201231 | RRULE:FREQ=YEARLY",
        "SUMMARY:Party | DTSTART;VALUE=DATE:20271229",
    )
    picked = [item["event"] for item in admin.ok(listing(admin, content))["results"]][:2]
    asked = {"schedule": {"every": "day", "calendar": "/Days"}, "after": "2027-12-28T12:00Z", "count": 2}
    admin.apply({"kind": "calendar", "path": "/Days", "events": picked})
    reply = admin.ok(admin.post("schedules/preview/", json=asked))
    assert reply["times"] == ["2027-12-29T00:00:00Z"]
    assert "stops after 2027" in reply["summary"]
    assert "Nothing repeats outside" in reply["warnings"][0]
    admin.apply({"kind": "calendar", "path": "/Days", "events": picked, "last_year": 2028})
    assert admin.ok(admin.post("schedules/preview/", json=asked))["times"][1] == "2028-01-03T00:00:00Z"
