import pytest
from django.contrib.auth.models import Group

from jobyard.console.accounts import users
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.console.tree.models import Revision
from tests.support.local import Person
from tests.support.server import PASSWORD

STEP = {"name": "Say", "type": "log", "with": {"message": "hello"}}


def change(admin, person, /, **body):
    return admin.call("PATCH", f"users/{person.user.pk}/", body)


def test_a_user_is_added_with_groups_and_listed(admin, trail):
    admin.ok(admin.post("groups/", json={"name": "Night shift"}))
    added = admin.ok(admin.post("users/", json={"name": "loader", "groups": ["night SHIFT"]}))
    assert (added["groups"], added["admin"], added["sign_in"]) == (["Night shift"], False, None)
    assert admin.ok(admin.get("users/?q=LOAD"))["results"] == [added]
    assert trail("user.add")[0].details == {"after": {"name": "loader", "admin": False, "active": True}}


@pytest.mark.parametrize(
    ("call", "body", "field"),
    [
        ("users/", {"name": "ADMIN"}, "name"),
        ("users/", {"name": "two words"}, "name"),
        ("users/", {"name": ""}, "name"),
        ("users/", {"name": "x" * 151}, "name"),
        ("users/", {"name": "new", "groups": ["missing"]}, "groups"),
        ("groups/", {"name": "two\nlines"}, "name"),
        ("groups/", {"name": "new", "members": ["x" * 100_000]}, "members"),
    ],
)
def test_bad_input_names_its_field_and_adds_nothing(admin, call, body, field):
    reply = admin.post(call, json=body)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (400, field)
    assert (User.objects.count(), Group.objects.count()) == (1, 0)


def test_each_change_is_audited_with_before_and_after(admin, member, trail):
    admin.ok(change(admin, member, name="renamed", admin=True, active=False))
    admin.ok(change(admin, member, admin=True))
    for action, fact, before, after in [
        ("user.rename", "name", "member", "renamed"),
        ("user.promote", "admin", False, True),
        ("user.deactivate", "active", True, False),
    ]:
        [entry] = trail(action)
        assert (entry.details["before"][fact], entry.details["after"][fact]) == (before, after)
        assert (entry.user_name, entry.via) == ("admin", "REST, token 'test'")


def test_only_administrators_with_a_whole_token_reach_users_and_groups(admin, member):
    group = Group.objects.create(name="Staff")
    calls = [(method, path) for method in ("GET", "POST") for path in ("users/", "groups/")]
    paths = (f"users/{member.user.pk}/", f"groups/{group.pk}/", "users/999/")
    calls += [(method, path) for method in ("GET", "PATCH", "DELETE") for path in paths]
    for person in (member, admin.narrowed(rights=["run"])):
        assert {person.call(method, path, {"name": "x"}).status_code for method, path in calls} == {403}
        assert person.ok(person.get("me/"))["name"] == person.name


def test_reactivating_revives_neither_sign_ins_nor_tokens(admin, member, client):
    admin.ok(change(admin, member, active=False))
    assert client.post("/sign-in/", {"login": "member", "password": PASSWORD}).status_code == 200
    assert admin.post("tokens/", json={"name": "late", "user": "member"}).status_code == 409
    admin.ok(change(admin, member, active=True))
    assert member.get("me/").status_code == 401
    assert member.browser.get("/profile/").status_code == 302
    assert client.post("/sign-in/", {"login": "member", "password": PASSWORD}).status_code == 302


def test_the_last_active_administrator_stays(admin):
    other = Person("other", admin=True)
    admin.ok(change(admin, other, active=False))
    assert change(admin, admin, admin=False).status_code == 409
    assert change(admin, admin, name="lost", active=False).status_code == 409
    assert admin.call("DELETE", f"users/{admin.user.pk}/").status_code == 409
    with pytest.raises(Conflict):
        users.set_admin(Actor.server(), admin.user, False)
    assert admin.ok(admin.get("me/"))["name"] == "admin"


def test_a_request_under_way_loses_its_authority_with_its_administrator(admin, member):
    other = Person("other", admin=True)
    admin.ok(change(admin, other, admin=False))
    with pytest.raises(Forbidden, match="no longer"):
        users.set_admin(other.actor, member.user, True)


def test_history_outlives_a_user_and_their_name_brings_no_rights(admin, member, trail):
    admin.grant("/", "member", "create", "edit", "run", "logs")
    member.job("/Job", STEP)
    run = member.run("/Job")
    assert admin.call("DELETE", f"users/{member.user.pk}/").status_code == 204
    assert admin.read(run["id"])["submitted_by"] == "member"
    assert Revision.objects.get(node__path="/Job").author_name == "member"
    assert trail("user.delete")[0].details["before"]["name"] == "member"
    assert member.get("me/").status_code == 401
    assert Person("member").get(f"runs/{run['id']}/").status_code == 404


def test_rights_follow_membership(admin, member, trail):
    job = f"objects/{admin.job('/Job', STEP)}/"
    group = f"groups/{admin.ok(admin.post('groups/', json={'name': 'Staff', 'members': ['member']}))['id']}/"
    admin.ok(admin.post("grants/", json={"path": "/Job", "group": "Staff", "rights": ["view"]}))
    assert member.get(job).status_code == 200
    assert admin.ok(admin.call("PATCH", group, {"name": "Crew", "members": ["admin"]}))["members"] == [
        "admin"
    ]
    assert member.get(job).status_code == 404
    assert admin.ok(change(admin, member, groups=["Crew"]))["groups"] == ["Crew"]
    assert member.get(job).status_code == 200
    admin.call("DELETE", group)
    assert member.get(job).status_code == 404
    moves = [entry.details["after"]["groups"] for entry in trail("user.groups") if entry.subject == "member"]
    assert moves == [["Staff"], [], ["Crew"]]
    assert trail("group.delete")[0].details["before"] == {"name": "Crew", "members": ["admin", "member"]}


def test_an_administrator_sets_a_password_in_the_console_but_not_their_own(admin, member, client):
    form = {"password": "a better password"}
    assert admin.browser.post(f"/users/{member.user.pk}/password/", {"password": "short"}).status_code == 400
    assert admin.browser.post(f"/users/{admin.user.pk}/password/", form).status_code == 409
    assert member.browser.post(f"/users/{admin.user.pk}/password/", form).status_code == 403
    assert admin.browser.post(f"/users/{member.user.pk}/password/", form).status_code == 302
    assert member.browser.get("/profile/").status_code == 302
    assert client.post("/sign-in/", {"login": "member", **form}).status_code == 302


@pytest.mark.parametrize("path", ["/users/", "/groups/", "/api/v1/users/", "/api/v1/groups/"])
def test_lists_take_a_fixed_number_of_queries(admin, django_assert_max_num_queries, path):
    for number in range(40):
        User.objects.create(username=f"user{number}").groups.create(name=f"group{number}")
    with django_assert_max_num_queries(15):
        reply = admin.browser.get(path, headers={"Authorization": f"Bearer {admin.token}"})
    assert "group39" in reply.text
