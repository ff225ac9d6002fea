from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.server import PASSWORD, Api
from tests.support.signing_in import totp_code


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_an_administrator_looks_after_a_user_and_a_group(page, server):
    page.expected_errors.append("status of 400")
    dialog = page.get_by_role("dialog")
    sign_in(page, server)
    page.goto(f"{server.url}/users/")
    press(page, "Add user")
    dialog.get_by_label("Name").fill("looked-after")
    dialog.get_by_label("Password").fill("short")
    press(dialog, "Add user")
    expect(dialog).to_contain_text("too short")
    dialog.get_by_label("Password").fill(PASSWORD)
    press(dialog, "Add user")
    expect(page.get_by_role("heading", level=1)).to_have_text("looked-after")

    page.goto(f"{server.url}/groups/")
    press(page, "Add group")
    dialog.get_by_label("Name").fill("<b>Late shift</b>")
    press(dialog, "Add group")
    press(page, "Add member")
    dialog.get_by_label("Username").fill("looked-after")
    press(dialog, "Add member")
    page.get_by_role("link", name="looked-after").click()
    press(page, "Choose groups")
    dialog.get_by_label("<b>Late shift</b>").uncheck()
    press(dialog, "Save")
    expect(page.get_by_text("In no group.")).to_be_visible()

    for action, outcome in [
        ("Make administrator", "looked-after is an administrator."),
        ("Make ordinary user", "looked-after is an ordinary user."),
        ("Deactivate", "looked-after is deactivated."),
        ("Reactivate", "looked-after is active."),
        ("Delete", "Deleted looked-after."),
    ]:
        page.get_by_text("Manage", exact=True).click()
        press(page, action)
        press(dialog, action)
        expect(page.get_by_text(outcome)).to_be_visible()
    page.get_by_label("Filter by name").fill("looked-after")
    expect(page.get_by_text("No user has such a name.")).to_be_visible()


def test_a_user_makes_a_token_sees_it_once_and_revokes_it(page, server):
    server.add_user("token-maker")
    sign_in(page, server, "token-maker")
    page.goto(f"{server.url}/tokens/")
    press(page, "New token")
    page.get_by_role("dialog").get_by_label("Name").fill("Deploys")
    page.get_by_label("run", exact=True).check()
    press(page, "Create token")
    api = Api(server.url, page.locator("#new-token").inner_text())
    assert api.get("me/").json()["token"]["rights"] == ["run"]
    page.keyboard.press("Escape")
    press(page, "Revoke Deploys")
    assert api.token not in page.content()
    press(page.get_by_role("dialog"), "Revoke")
    expect(page.get_by_text("Revoked Deploys.")).to_be_visible()
    assert api.get("me/").status_code == 401


def test_a_user_turns_on_totp_and_signs_in_with_it(page, server):
    server.add_user("careful")
    sign_in(page, server, "careful")
    page.goto(f"{server.url}/profile/")
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    key = page.locator("#totp-key").inner_text()
    for code in ("mistyped", totp_code(key)):
        page.get_by_label("Code", exact=True).fill(code)
        press(page, "Turn on")
    expect(page.locator("#codes li")).to_have_count(10)

    page.get_by_label("Your account").click()
    press(page, "Sign out")
    page.get_by_label("Username").fill("careful")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Code").fill(totp_code(key))
    press(page, "Sign in")
    expect(page).to_have_url(f"{server.url}/")


def test_django_admin_works_under_the_content_security_policy(page, server):
    sign_in(page, server)
    for table in ("Users", "Audit trail", "Nodes"):
        page.goto(f"{server.url}/admin/")
        page.get_by_role("link", name=table, exact=True).click()
        page.locator("#result_list tbody a").first.click()
        expect(page.get_by_role("link", name="Close")).to_be_visible()
    press(page, "Log out")
    expect(page).to_have_url(f"{server.url}/sign-in/")
