import pytest

from jobyard.console.tree.access import named
from jobyard.console.tree.secrets import secrets_of
from tests.support.rights import (
    AUTHOR,
    OWNER,
    at,
    connection,
    folder,
    job,
    node,
    query,
    refusal,
    rights,
    say,
    shell,
)


@pytest.fixture(autouse=True)
def tree(admin, ann):
    admin.apply(
        connection("/Dev/Db", password="hunter2"), job("/Dev/Sub/Load", query("../Db")), folder("/To")
    )
    admin.grant("/Dev", "ann", "read")
    admin.grant("/To", "ann", *AUTHOR)


def copy(person, path, to, **body):
    return person.post(at(path, "copy/"), json={"path": to, **body})


def test_copies_refer_to_one_another_and_leave_secrets_and_grants_behind(admin, ann, bob):
    admin.grant("/Dev/Sub", "bob", "run")
    reply = ann.ok(copy(ann, "/Dev", "/To/Prod"))
    assert reply["warnings"] == ["/To/Prod/Db has no 'password' yet: secrets are never copied."]
    assert ann.ok(ann.get(at("/To/Prod/Sub/Load")))["steps"] == [query("/To/Prod/Db")]
    assert secrets_of(node("/To/Prod/Db")) == {}
    assert rights(bob, "/To/Prod/Sub") == set()


def test_a_copy_needs_read_create_and_authority_over_what_it_refers_to(admin, ann):
    assert "'use'" in refusal(copy(ann, "/Dev/Sub", "/To/Sub"), 403)
    assert not named("/To/Sub").exists()
    assert "'create'" in refusal(copy(ann, "/Dev/Db", "/Dev/Db2"), 403)
    admin.grant("/Dev", "ann", "run", "use")
    assert "'read'" in refusal(copy(ann, "/Dev/Sub", "/To/Sub"), 403)


def test_a_copy_overwrites_nothing_and_does_not_go_inside_itself(admin):
    assert "taken" in refusal(copy(admin, "/Dev", "/to"), 400)
    assert "inside itself" in refusal(copy(admin, "/Dev", "/Dev/Sub/Dev"), 400)


def test_secrets_and_concealed_values_are_asked_for_by_name(admin):
    admin.apply(job("/Keys", secrets={"Key": "old"}))
    macro, _unused = (
        admin.ok(admin.post(at("/Keys", "conceal/"), json={"value": "old"}))["macro"] for _ in "12"
    )
    admin.apply(job("/Keys", say(macro), secrets={"Key": None}))
    errors = copy(admin, "/Keys", "/To/Keys").json()["errors"]
    concealed = macro[2:-1]
    assert [(item["object"], item["field"]) for item in errors] == [
        ("/Keys", "secrets.Key"),
        ("/Keys", f"secrets.{concealed}"),
    ]
    admin.ok(copy(admin, "/Keys", "/To/Keys", secrets={"/Keys": {"key": "first", concealed: "second"}}))
    assert secrets_of(node("/To/Keys")) == {"key": "first", concealed: "second"}
    assert admin.run("/To/Keys")["state"] == "succeeded"


def test_a_copy_that_would_miss_a_variable_is_refused(admin):
    admin.apply(folder("/Dev", variables={"inbox": "/srv"}), job("/Dev/Reads", shell("ls ${inbox}")))
    assert "'inbox'" in refusal(copy(admin, "/Dev/Reads", "/To/Reads"), 400)


@pytest.fixture
def cut(admin):
    admin.ok(admin.post(at("/Dev/Sub", "inheritance/"), json={"inherits": False}))


def test_what_the_actor_cannot_read_is_left_out_unnamed(admin, ann, cut):
    admin.grant("/Dev/Sub", "ann")
    admin.grant("/To", "ann", *OWNER)
    reply = copy(ann, "/Dev", "/To/Prod")
    assert "2 object(s) were left out" in reply.text
    assert "Sub" not in reply.text
    assert not named("/To/Prod/Sub").exists()


def test_the_copy_of_a_cut_folder_is_cut_too_or_not_made(admin, ann, bob, cut):
    admin.grant("/To", "bob", "read")
    assert "cuts inheritance" in refusal(copy(ann, "/Dev/Sub", "/To/Sub"), 403)
    ann.ok(copy(ann, "/Dev", "/To/Without"))
    assert not named("/To/Without/Sub").exists()
    admin.grant("/To", "ann", *OWNER)
    ann.ok(copy(ann, "/Dev", "/To/With"))
    assert rights(bob, "/To/With/Sub/Load") == set()
    assert rights(ann, "/To/With/Sub/Load") == set(OWNER)
