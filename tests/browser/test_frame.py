import re

from playwright.sync_api import expect

from tests.support.browser import sign_in

SAY = {"name": "Say", "type": "log", "with": {"message": "hello"}}


def test_the_tree_and_the_search_box_lead_to_a_job(page, server):
    job = server.admin.job("/Frame/Deep/Needle", SAY)
    sign_in(page, server)
    tree = page.get_by_role("navigation", name="Objects")
    tree.get_by_label("Contents of Frame").click()
    tree.get_by_label("Contents of Deep").click()
    tree.get_by_role("link", name="Needle").click()
    page.get_by_text("YAML").click()
    expect(page.locator("pre")).to_contain_text("message: hello")

    page.goto(server.url)
    page.keyboard.press("/")
    page.keyboard.type("deep needle")
    expect(page.locator("#suggestions")).to_contain_text("/Frame/Deep/Needle")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{server.url}/objects/{job}/")


def test_the_theme_follows_the_system_until_one_is_chosen(page, server):
    sign_in(page, server)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")
    page.get_by_label("Theme").click()
    page.get_by_role("button", name="Light").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "light")


def test_a_double_click_starts_one_run_and_going_back_starts_another(page, server):
    job = server.admin.job("/Frame/Clicked", SAY)
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{job}/")
    for count in (1, 2):
        page.get_by_role("button", name="Run", exact=True).dblclick()
        expect(page.locator("#run-state")).to_have_text("Succeeded")
        assert len(server.admin.get("runs/?target=/Frame/Clicked").json()["results"]) == count
        page.go_back()


def test_a_list_refreshes_itself_and_leaves_when_the_sign_in_ends(page, server):
    job = server.admin.job("/Frame/Listed", SAY)
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{job}/runs/")
    run = server.admin.run("/Frame/Listed")["id"]
    expect(page.locator(f"#run-{run}")).to_contain_text("Succeeded")
    page.context.clear_cookies(name="jobyard_session")
    expect(page).to_have_url(re.compile(rf"/sign-in/\?next=/objects/{job}/runs/$"))


def test_a_refusal_appears_as_a_notice_over_the_page(page, server):
    job = server.admin.job("/Frame/Doomed", SAY)
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{job}/")
    server.admin.delete(f"objects/{job}/")
    page.expected_errors.append("status of 404")
    page.get_by_label("Start options").click()
    expect(page.locator("#notices")).to_contain_text("There is no object")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Doomed")


def test_pages_fit_a_phone(page, server):
    job = server.admin.job("/Frame/A job with a rather long name for a small screen", SAY)
    run = server.admin.run(f"#{job}")["id"]
    page.set_viewport_size({"width": 375, "height": 700})
    sign_in(page, server)
    for address in ("/", "/runs/", f"/objects/{job}/", f"/runs/{run}/"):
        page.goto(server.url + address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, address
    page.get_by_role("button", name="Navigation").click()
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page).to_have_url(f"{server.url}/runs/")
