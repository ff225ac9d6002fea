from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.rights import OWNER, folder, job, say


def test_an_owner_grants_a_role_and_cuts_inheritance(page, server):
    inner = server.admin.apply(folder("/Granting/Inner"))
    server.add_user("granting-owner")
    operator = server.add_user("granting-operator")
    server.admin.grant("/Granting", "granting-owner", *OWNER)
    sign_in(page, server, "granting-owner")
    page.goto(f"{server.url}/objects/{inner}/rights/")
    page.get_by_role("button", name="Add grant").click()
    page.get_by_label("Name").fill("granting-operator")
    page.get_by_role("button", name="Operator").click()
    expect(page.get_by_role("button", name="Operator")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("row", name="granting-operator")).to_contain_text("Operator")
    assert operator.get(f"objects/{inner}/").status_code == 200

    page.expected_errors.append("status of 409")
    page.get_by_role("button", name="Cut inheritance").click()
    page.get_by_label("Copy the inherited grants").uncheck()
    page.get_by_role("button", name="Cut", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("You would lose the right")
    page.get_by_label("Copy the inherited grants").check()
    page.get_by_role("button", name="Cut", exact=True).click()
    expect(page.get_by_role("button", name="Restore inheritance")).to_be_visible()


def test_a_change_is_read_rolled_back_renamed_and_found_in_the_trail(page, server):
    server.admin.apply(job("/Revising/Load", say("one")))
    number = server.admin.apply(job("/Revising/Load", say("two")))
    sign_in(page, server)
    page.goto(f"{server.url}/objects/{number}/history/")
    page.get_by_role("button", name="Roll back to revision 1").click()
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    page.get_by_role("link", name="Changes in revision 3").click()
    expect(page.locator(".diff .added")).to_contain_text("message: one")

    page.goto(f"{server.url}/objects/{number}/move/")
    page.get_by_label("Name").fill("Fill")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Audit").click()
    expect(page.get_by_role("row", name="object.rename")).to_contain_text("/Revising/Load → /Revising/Fill")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "object.rollback" in download.value.path().read_text()
