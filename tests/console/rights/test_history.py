import pytest

from jobyard.console.exchange import differences
from jobyard.console.tree.secrets import secrets_of
from tests.support.rights import AUTHOR, at, connection, job, node, query, refusal, results, say


def roll_back(person, path, number=1, **body):
    return person.post(at(path, f"revisions/{number}/rollback/"), json=body)


@pytest.mark.parametrize("right", ["read", "audit"])
def test_readers_and_auditors_see_revisions_even_after_deletion(admin, ann, bob, right):
    admin.apply(job("/Load", say("one"), secrets={"key": "hunter2"}))
    admin.apply(job("/Load", say("two"), secrets={"key": "hunter3"}))
    admin.grant("/Load", "ann", right)
    admin.grant("/Load", "bob", "run")
    call = at("/Load", "revisions/")
    admin.call("DELETE", at("/Load"))
    assert [item["number"] for item in results(ann, call)] == [2, 1]
    first = ann.ok(ann.get(f"{call}1/"))["document"]
    assert (first["steps"], first["secrets"]) == ([say("one")], {"key": None})
    diff = ann.ok(ann.get(f"{call}2/diff/"))["diff"]
    assert diff.endswith("-      message: one\n+      message: two\n")
    assert "+kind: job" in ann.ok(ann.get(f"{call}1/diff/"))["diff"]
    assert bob.get(call).status_code == 403
    assert "no revision" in refusal(ann.get(f"{call}{2**70}/"), 404)


@pytest.mark.parametrize("most_matched", [5_000, 10])
def test_a_diff_numbers_its_lines_as_the_revisions_do(admin, monkeypatch, most_matched):
    monkeypatch.setattr(differences, "MOST_MATCHED", most_matched)
    values = {f"v{number}": number for number in range(60)}
    number = admin.apply(job("/Load", variables=values))
    del values["v20"]
    admin.apply(job("/Load", variables=values | {"v40": "changed"}))
    old, new = (differences.yaml_of(admin.actor, item).split("\n") for item in node("/Load").revisions.all())
    lines = [line for part in differences.compare_revisions(admin.actor, number, 1, 2) for line in part]
    assert all(old[line.old - 1] == line.text for line in lines if line.old)
    assert all(new[line.new - 1] == line.text for line in lines if line.new)
    gone, come = ({line.text.strip() for line in lines if line.sign == sign} for sign in "-+")
    assert (gone - come, come - gone) == ({"v20: 20", "v40: 40"}, {"v40: changed"})


def test_rollback_is_a_new_revision(admin):
    admin.apply(job("/Load", say("one")))
    admin.apply(job("/Load", say("two")))
    assert "has since saved" in refusal(roll_back(admin, "/Load", based_on=1), 409)
    assert admin.ok(roll_back(admin, "/Load", based_on=2))["revision"] == 3
    assert node("/Load").definition["steps"] == [say("one")]
    assert admin.ok(roll_back(admin, "/Load"))["outcome"] == "unchanged"


def test_rollback_checks_authority_and_references_again(admin, ann):
    admin.apply(connection("/Db"), job("/Load", query("Db")))
    admin.apply(job("/Load", say("harmless")))
    admin.grant("/Load", "ann", *AUTHOR)
    admin.grant("/Db", "ann", "view")
    assert "'use'" in refusal(roll_back(ann, "/Load"), 403)
    admin.grant("/Db", "ann")
    admin.call("DELETE", at("/Db"))
    assert "/Db, which has been deleted" in refusal(roll_back(admin, "/Load"), 400)
    assert "/Db" not in refusal(roll_back(ann, "/Load"), 400)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (job("/It", secrets={"password": "old"}), job("/It")),
        (connection("/It", password="old"), connection("/It", password="")),
        (connection("/It", password="old"), connection("/It", "elsewhere.example.com", password="new")),
    ],
)
def test_rollback_asks_for_a_secret_that_is_gone_or_bound_elsewhere(admin, first, second):
    admin.apply(first)
    admin.apply(second)
    message = refusal(roll_back(admin, "/It"), 400)
    assert "password" in message
    assert "again" in message
    assert "no such secret" in refusal(roll_back(admin, "/It", secrets={"typo": "x"}), 400)
    admin.ok(roll_back(admin, "/It", secrets={"password": "given"}))
    assert secrets_of(node("/It")) == {"password": "given"}


def test_rollback_to_a_connection_without_a_secret_removes_it(admin):
    admin.apply(connection("/Db"))
    admin.apply(connection("/Db", "elsewhere.example.com", password="new"))
    admin.ok(roll_back(admin, "/Db"))
    assert secrets_of(node("/Db")) == {}
