import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.oidc_provider import Provider
from tests.support.server import Server, free_port
from tests.support.signing_in import Visitor


@pytest.fixture(scope="module")
def pair(migrated_home, tmp_path_factory):
    """A console and its provider."""
    server = Server(shutil.copytree(migrated_home, tmp_path_factory.mktemp("oidc") / "home"))
    provider = Provider(tmp_path_factory.mktemp("provider"), f"{server.url}/sign-in/oidc/callback/")
    server.environment |= provider.settings | {
        "JOBYARD_OIDC_LABEL": "Company account",
        "JOBYARD_OIDC_ADMIT": "mapped",
        "JOBYARD_OIDC_GROUPS": '{"ops": "Operators", "dev": "Authors"}',
    }
    try:
        yield server.start(), provider
    finally:
        provider.stop()
        server.stop()
    assert "Traceback" not in server.output, server.output


def arrive(page, pair, subject, **claims):
    server, provider = pair
    provider.vouch_for(subject, **claims)
    page.context.clear_cookies()
    page.goto(f"{server.url}/profile/")
    page.get_by_role("link", name="Continue with Company account").click()
    page.get_by_label("Who").fill(subject)
    page.get_by_label("Who").press("Enter")


def test_the_provider_signs_a_user_in_and_maps_their_groups_each_time(page, pair):
    arrive(page, pair, "s1", preferred_username="visitor", groups=["ops", "sales"])
    expect(page.get_by_role("heading", level=1)).to_have_text("visitor")
    expect(page.locator(".settings p").last).to_have_text("Operators")
    arrive(page, pair, "s1", preferred_username="admin", groups=["dev"])
    expect(page.get_by_role("heading", level=1)).to_have_text("visitor")
    expect(page.locator(".settings p").last).to_have_text("Authors")
    actions = pair[0].sql("SELECT action FROM accounts_auditentry WHERE subject = 'visitor' ORDER BY id")
    assert [action for (action,) in actions] == ["user.add", *["user.groups", "user.sign_in"] * 2]


@pytest.mark.parametrize(
    ("claims", "reason"),
    [
        ({"preferred_username": "outsider", "groups": ["sales"]}, "you have not been given access"),
        ({"preferred_username": "admin", "groups": ["ops"]}, "There is a user 'admin' already."),
        ({"groups": ["ops"]}, "did not send the claim 'preferred_username'"),
    ],
)
def test_whoever_is_not_admitted_is_told_why(page, pair, claims, reason):
    arrive(page, pair, "s2", **claims)
    expect(page.get_by_text(reason)).to_be_visible()
    assert pair[0].sql("SELECT 1 FROM accounts_user WHERE identity LIKE '% s2'") == []


def test_a_callback_needs_this_browsers_state_and_a_real_code(pair):
    starter, other = Visitor(pair[0]), Visitor(pair[0])
    [state] = parse_qs(urlsplit(starter.get("/sign-in/oidc/").headers["Location"]).query)["state"]
    for visitor, message in ((other, "That sign-in has expired"), (starter, "Company account failed")):
        reply = visitor.get(f"/sign-in/oidc/callback/?state={state}&code=made-up", follow_redirects=True)
        assert message in reply.text
        assert not visitor.is_signed_in


def test_passwords_still_work_while_the_provider_is_down(pair, start_server):
    server = start_server(**pair[1].settings | {"JOBYARD_OIDC_ISSUER": f"http://127.0.0.1:{free_port()}"})
    visitor = Visitor(server)
    assert "single sign-on failed" in visitor.get("/sign-in/oidc/", follow_redirects=True).text
    assert "Connection refused" in server.output
    visitor.sign_in("admin")
    assert visitor.is_signed_in
