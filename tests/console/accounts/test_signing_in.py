import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.test import Client

from jobyard.console.accounts.models import AuditEntry
from tests.support.server import PASSWORD
from tests.support.signing_in import totp_code, turn_on_totp

LIMITED = "Too many failed attempts"


def sign_in(browser, name="member", password=PASSWORD, **options):
    return browser.post("/sign-in/", {"login": name, "password": password}, **options)


def is_signed_in(browser):
    return browser.get("/profile/").status_code == 200


def test_signing_in_and_out_is_audited(member, client, trail):
    assert sign_in(client, "MEMBER")["Location"] == "/"
    client.get("/sign-out/")
    assert is_signed_in(client)
    client.post("/sign-out/")
    assert not is_signed_in(client)
    [entered], [left] = trail("user.sign_in"), trail("user.sign_out")
    assert (entered.user_name, left.user_name) == ("member", "member")
    assert entered.details == {"address": "127.0.0.1", "method": "password"}


def test_a_failure_is_audited_without_what_was_typed(member, client, trail):
    replies = sign_in(client, "hunter2hunter2", "member"), sign_in(client, "Member", "hunter2hunter2")
    assert all("The username or the password is wrong." in reply.text for reply in replies)
    assert [entry.subject for entry in trail("user.sign_in_failed")] == ["(unknown name)", "member"]
    assert "hunter2" not in str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize(("asked", "taken"), [("/tokens/", "/tokens/"), ("https://elsewhere.test/", "/")])
def test_sign_in_leads_on_only_to_our_own_pages(member, client, asked, taken):
    reply = client.post("/sign-in/", {"login": "member", "password": PASSWORD, "next": asked})
    assert reply["Location"] == taken


def test_guesses_at_a_name_are_limited_whatever_the_address_or_spelling(member, client, trail):
    for number, name in enumerate(["member", "Member", " MEMBER", "membeR", "member "]):
        assert LIMITED not in sign_in(client, name, "wrong", REMOTE_ADDR=f"192.0.2.{number}").text
    assert LIMITED in sign_in(client, REMOTE_ADDR="192.0.2.99").text
    assert len(trail("user.sign_in_failed")) == 5


def test_guesses_from_an_address_are_limited_whatever_the_name(member, client):
    for number in range(20):
        sign_in(client, f"name{number}", REMOTE_ADDR="192.0.2.1")
    assert LIMITED in sign_in(client, REMOTE_ADDR="192.0.2.1").text
    assert sign_in(client, REMOTE_ADDR="192.0.2.2").status_code == 302


@pytest.mark.parametrize("address", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_a_guesser_behind_a_loopback_proxy_does_not_lock_out_the_others(member, client, address):
    for number in range(25):
        sign_in(client, f"name{number}", REMOTE_ADDR=address)
    assert sign_in(client, REMOTE_ADDR=address).status_code == 302


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/password/reset/", "/sign-in/oidc/"])
def test_there_is_no_other_way_in(db, client, path):
    assert client.get(path).status_code == 404


def test_changing_a_password_takes_the_old_one_and_ends_other_sign_ins(member, client, trail):
    def change(old, new):
        return client.post("/profile/password/", {"oldpassword": old, "password1": new, "password2": new})

    sign_in(client)
    assert "not your current password" in change("wrong", "a better password").text
    assert "too common" in change(PASSWORD, "password123").text
    assert change(PASSWORD, "a better password")["Location"] == "/profile/"
    assert is_signed_in(client)
    assert not is_signed_in(member.browser)
    assert sign_in(Client(), password="a better password").status_code == 302
    assert [entry.user_name for entry in trail("user.password")] == ["member"]


def test_turning_totp_on_takes_the_password_again(member):
    assert member.browser.get("/profile/two-step/on/")["Location"].startswith("/profile/confirm/")


def test_with_totp_the_password_alone_is_not_enough(member, client, trail):
    key, _ = turn_on_totp(member.browser)
    assert sign_in(client)["Location"] == "/sign-in/code/"
    assert client.post("/sign-in/code/", {}).status_code == 302
    assert "The code is wrong" in client.post("/sign-in/code/", {"code": "x"}).text
    assert not is_signed_in(client)
    code = totp_code(key)
    client.post("/sign-in/code/", {"code": code})
    assert is_signed_in(client)

    sign_in(eavesdropper := Client())
    eavesdropper.post("/sign-in/code/", {"code": code})
    assert not is_signed_in(eavesdropper)
    assert [entry.details["reason"] for entry in trail("user.sign_in_failed")] == ["wrong code"] * 2
    assert [entry.details["method"] for entry in trail("user.sign_in")] == ["password and code"]
    assert len(trail("user.totp_on")) == 1


def test_guesses_at_a_code_are_limited(member, client):
    key, _ = turn_on_totp(member.browser)
    sign_in(client)
    for _ in range(5):
        client.post("/sign-in/code/", {"code": "x"})
    sign_in(fresh := Client())
    assert LIMITED in fresh.post("/sign-in/code/", {"code": totp_code(key)}).text


def test_a_sign_in_that_waits_for_a_code_can_be_cancelled(member, client):
    turn_on_totp(member.browser)
    sign_in(client)
    client.post("/sign-out/")
    assert client.get("/sign-in/code/")["Location"] == "/sign-in/"


def test_recovery_codes_are_shown_once_and_work_once(member, trail):
    def works(code):
        sign_in(browser := Client())
        browser.post("/sign-in/code/", {"code": code})
        return is_signed_in(browser)

    _, codes = turn_on_totp(member.browser)
    assert len(codes) == 10
    assert codes[0] not in member.browser.get("/profile/recovery-codes/").text
    assert [works(codes[0]), works(codes[0])] == [True, False]
    member.browser.post("/profile/recovery-codes/new/")
    assert not works(codes[1])
    assert len(trail("user.recovery_codes")) == 1


def test_totp_secrets_are_never_stored_in_the_clear(member):
    member.browser.post("/profile/confirm/", {"password": PASSWORD})
    member.browser.get("/profile/two-step/on/")
    assert "totp" not in str([session.get_decoded() for session in Session.objects.all()])
    key, _ = turn_on_totp(member.browser)
    stored = [row.data.get("secret") or row.data["seed"] for row in Authenticator.objects.all()]
    assert [text.startswith("sgAAAA") and key not in text for text in stored] == [True, True]


def test_a_user_cannot_choose_their_own_totp_secret(member):
    member.browser.post("/profile/confirm/", {"password": PASSWORD})
    chosen = {"secret": "A" * 32, "code": totp_code("A" * 32)}
    assert member.browser.post("/profile/two-step/on/", chosen).status_code == 400
    assert not Authenticator.objects.exists()


@pytest.mark.parametrize("by", ["member", "admin"])
def test_totp_is_turned_off_by_its_user_or_reset_by_an_administrator(admin, member, client, trail, by):
    turn_on_totp(member.browser)
    if by == "member":
        member.browser.post("/profile/two-step/off/")
    else:
        admin.call("DELETE", f"users/{member.user.pk}/totp/")
    assert sign_in(client)["Location"] == "/"
    assert not Authenticator.objects.exists()
    assert [entry.user_name for entry in trail("user.totp_off")] == [by]
