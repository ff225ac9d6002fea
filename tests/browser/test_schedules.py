import pytest
from playwright.sync_api import expect

from tests.support.browser import sign_in


@pytest.fixture
def new(page, server):
    folder = server.admin.apply({"kind": "folder", "path": "/Dates"})
    sign_in(page, server)

    def open_form(kind, name):
        page.goto(f"{server.url}/objects/{folder}/new/{kind}/")
        page.get_by_label("Name", exact=True).fill(name)

    return open_form


@pytest.mark.parametrize("page", ["America/New_York"], indirect=True)
def test_pickers_follow_the_frequency_and_times_are_in_the_schedules_zone(new, page, server):
    new("schedule", "Evenings")
    page.get_by_label("Repeats").select_option("month")
    page.get_by_role("group", name="Days of the month").get_by_label("Last").check()
    expect(page.locator(".dates-summary")).to_contain_text("Every month on the last day")
    page.get_by_label("Repeats").select_option("cron")
    page.get_by_label("Cron", exact=True).fill("0 0 30 2 *")
    expect(page.locator("#preview")).to_contain_text("never fire")

    page.get_by_label("Repeats").select_option("hour")
    expect(page.get_by_role("group", name="Days of the month")).to_be_hidden()
    page.get_by_label("Time zone").fill("America/Los_Angeles")
    page.get_by_label("Between").fill("17:00")
    page.get_by_label("Last time").fill("21:00")
    page.get_by_label("Start", exact=True).fill("2090-01-02")
    page.get_by_label("End", exact=True).fill("2090-01-02")
    expect(page.locator("#preview li span")).to_have_text([f"{hour}:00 PST" for hour in range(17, 22)])
    page.get_by_role("button", name="Save and close").click()
    expect(page.get_by_role("link", name="Overview")).to_be_visible()
    expect(page.locator(".dates li")).to_have_count(5)


def test_only_ticked_events_become_holidays(new, page, server):
    events = [
        f"BEGIN:VEVENT\nSUMMARY:{name}\nDTSTART;VALUE=DATE:2090050{day}\nEND:VEVENT\n"
        for day, name in enumerate(["<b>Audit", "Party"], 1)
    ]
    content = f"BEGIN:VCALENDAR\n{''.join(events)}END:VCALENDAR\n".encode()
    new("calendar", "Office")
    page.get_by_label("iCalendar file").set_input_files(
        {"name": "a.ics", "mimeType": "text/calendar", "buffer": content}
    )
    expect(page.locator(".events li")).to_have_count(2)
    page.get_by_label("Filter events").fill("audit")
    page.get_by_role("button", name="Tick these").click()
    expect(page.locator("#preview li span")).to_have_text(["<b>Audit"])
    page.get_by_role("button", name="Save and close").click()
    expect(page.get_by_role("link", name="Overview")).to_be_visible()
    expect(page.locator(".dates li span")).to_have_text(["<b>Audit"])
