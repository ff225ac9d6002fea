from datetime import timedelta

import pytest
from django.utils import timezone

from jobyard.console.accounts.credentials import set_password
from jobyard.console.accounts.models import AuditEntry, Token
from jobyard.console.accounts.tokens import USE_PRECISION, actor_for_header
from jobyard.console.refusals import Forbidden
from tests.support.local import Person

STEP = {"name": "Say", "type": "log", "with": {"message": "hello"}}


def make(person, **body):
    return person.ok(person.post("tokens/", json={"name": "made", **body}))


def using(made):
    return {"Authorization": f"Bearer {made['token']}"}


def works(made):
    return actor_for_header(using(made)["Authorization"]) is not None


def test_a_token_is_shown_once_and_stored_nowhere(member):
    made = make(member)
    assert member.call("GET", "me/", headers=using(made)).json()["token"]["name"] == "made"
    shown = [member.get("tokens/"), member.get(f"tokens/{made['id']}/"), member.browser.get("/tokens/")]
    assert all("made" in reply.text and made["token"] not in reply.text for reply in shown)
    assert made["token"] not in str([*Token.objects.values(), *AuditEntry.objects.values()])


def test_a_token_keeps_to_its_path_rights_and_time(admin):
    job = admin.job("/Feeds/Job", STEP)
    admin.job("/Other/Job", STEP)
    made = make(admin, path="/feeds", rights=["run"], expires="1h")
    assert (made["path"], made["rights"]) == ("/Feeds", ["run"])

    def status(method, path, body=None):
        return admin.call(method, path, body, headers=using(made)).status_code

    assert status("POST", "runs/", {"target": "/Feeds/Job"}) == 201
    assert status("POST", "runs/", {"target": "/Other/Job"}) == 404
    assert status("DELETE", f"objects/{job}/") == 403
    Token.objects.filter(pk=made["id"]).update(expires_at=timezone.now())
    assert status("GET", "me/") == 401


@pytest.mark.parametrize(
    "body",
    [
        {"path": "/Hidden"},
        {"path": "/Missing"},
        {"path": ""},
        {"rights": ["fly"]},
        {"expires": "soon"},
        {"expires": ""},
        {"expires": "2001-01-01"},
        {"expires": "9999-12-31T23:59-05:00"},
        {"name": " "},
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(admin, member, body):
    admin.job("/Hidden", STEP)
    reply = member.post("tokens/", json={"name": "made", **body})
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (400, *body)


def test_a_token_cannot_make_one_that_outlives_it(member):
    parent = make(member, expires="1h")

    def child(**body):
        return member.call("POST", "tokens/", {"name": "child", **body}, headers=using(parent))

    assert child(expires="2h").status_code == 403
    made = child().json()
    assert made["expires_at"] == parent["expires_at"]
    grandchild = member.call("POST", "tokens/", {"name": "grandchild"}, headers=using(made)).json()
    member.call("DELETE", f"tokens/{parent['id']}/")
    assert [works(parent), works(made), works(grandchild)] == [False] * 3
    assert AuditEntry.objects.filter(action="token.revoke").count() == 3


def test_a_token_cannot_make_one_that_outranks_it(admin, member):
    assert member.post("tokens/", json={"name": "x", "user": "admin"}).status_code == 403
    assert admin.narrowed(rights=["run"]).post("tokens/", json={"name": "x"}).status_code == 403
    other = Person("other", admin=True)
    borrowed = make(other, user="admin")
    admin.ok(admin.call("PATCH", f"users/{other.user.pk}/", {"admin": False}))
    assert not works(borrowed)


def test_a_token_cannot_set_a_password(admin):
    assert admin.post("users/", json={"name": "new", "password": "a long password"}).status_code == 403
    with pytest.raises(Forbidden):
        set_password(actor_for_header(f"Bearer {admin.token}"), admin.user, "a long password")


def test_only_its_user_or_an_administrator_sees_and_revokes_a_token(admin, member):
    made = make(member)
    path = f"tokens/{made['id']}/"
    other = Person("other")
    for stranger in (other, member.narrowed(rights=[]), admin.narrowed(rights=[])):
        assert [stranger.call(method, path).status_code for method in ("GET", "DELETE")] == [404, 404]
        assert len(stranger.get("tokens/").json()["results"]) == 1
    assert other.get("tokens/?user=member").status_code == 403
    assert other.browser.post(f"/tokens/{made['id']}/revoke/").status_code == 404
    assert made["id"] in [token["id"] for token in admin.get("tokens/?user=member").json()["results"]]
    assert admin.call("DELETE", path).status_code == 204
    assert not works(made)


def test_last_use_is_noted_without_a_write_for_each_call(member, django_assert_num_queries):
    made = make(member)
    token = Token.objects.filter(pk=made["id"])
    assert made["last_used_at"] is None
    works(made)
    first = token.get().last_used_at
    with django_assert_num_queries(1):
        works(made)
    token.update(last_used_at=first - USE_PRECISION - timedelta(seconds=1))
    works(made)
    assert token.get().last_used_at > first
