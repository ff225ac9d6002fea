import random

import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.jobs.moving import move_object
from jobyard.console.refusals import Conflict
from jobyard.console.tree.access import rights_on
from jobyard.console.tree.effective import ObjectAccess, UserAccess
from jobyard.console.tree.grants import granted_here, set_rights
from jobyard.console.tree.inheritance import set_inheritance
from jobyard.console.tree.models import RIGHTS, Lineage, Node
from jobyard.console.tree.nodes import delete_object
from jobyard.steps.problems import Invalid
from tests.support.local import Person
from tests.support.rights import at, connection, folder, group, job, query, refusal, results, say, table


def access_by_user(person, path):
    return {item["user"]: item for item in results(person, at(path, "access/"))}


def ways(item):
    return {
        (use["reason"]["rights"][0], via["path"], via["through"])
        for use in item["indirect"]
        for via in use["via"]
    }


def test_each_right_is_explained_by_its_grant_group_and_folder(admin, ann, bob):
    admin.apply(job("/Team/Load", say("x")))
    group("ops", ann)
    admin.ok(admin.post("grants/", json={"path": "/Team", "group": "ops", "rights": ["run"]}))
    admin.grant("/Team/Load", "ann", "edit")
    found = access_by_user(admin, "/Team/Load")
    assert found.keys() == {"admin", "ann"}
    assert found["admin"]["reasons"][0]["administrator"]
    assert [(item["rights"], item["source"], item["group"]) for item in found["ann"]["reasons"]] == [
        (["view", "edit"], "/Team/Load", None),
        (["view", "run"], "/Team", "ops"),
    ]


@pytest.fixture
def bank(admin):
    admin.apply(
        connection("/Vault/Bank"),
        {"kind": "object_list", "path": "/Vault/List", "members": ["Bank"]},
        job("/Jobs/Direct", query("/Vault/Bank")),
        job("/Jobs/Listed", say("x"), associations=["/Vault/List"]),
        job("/Jobs/Outer", say("x"), associations=["Direct"]),
        job("/Jobs/Unrelated", say("x")),
        folder("/Shared", associations=["/Vault/List"]),
        job("/Shared/Deep/Inside", say("x")),
    )


def test_indirect_use_follows_references_lists_and_shared_associations(admin, ann, bob, bank):
    admin.grant("/Jobs", "ann", "run")
    admin.grant("/Jobs", "bob", "edit")
    admin.grant("/Shared/Deep", "bob", "edit", "create")
    admin.grant("/Vault/List", "bob", "use")
    found = access_by_user(admin, "/Vault/Bank")
    assert found["ann"]["rights"] == []
    assert ways(found["ann"]) == {
        ("run", "/Jobs/Direct", None),
        ("run", "/Jobs/Listed", "/Vault/List"),
        ("run", "/Jobs/Outer", "/Jobs/Direct"),
    }
    assert ways(found["bob"]) == {
        ("edit", "/Shared/Deep/Inside", "/Shared"),
        ("create", "/Shared/Deep", "/Shared"),
        ("use", "/Vault/List", None),
    }


def test_hidden_objects_are_counted_and_never_named(admin, ann, bob, bank):
    admin.grant("/Jobs", "ann", "run")
    admin.grant("/Vault/Bank", "bob", "audit")
    assert access_by_user(bob, "/Vault/Bank")["ann"]["indirect"][0]["more"] == 3
    for call in (at("/Vault/Bank", "access/"), f"users/{ann.user.pk}/access/"):
        for text in (bob.get(call).text, bob.get(f"{call}?format=csv").text):
            assert "ann" in text
            assert "Jobs" not in text
            assert "List" not in text


def test_a_users_reach_is_for_themselves_administrators_and_auditors(admin, ann, bob, bank):
    admin.grant("/Jobs/Direct", "ann", "run")
    call = f"users/{ann.user.pk}/access/"

    def reach(person):
        return {item["object"]["path"] for item in results(person, call)}

    assert reach(admin) == {"/Jobs/Direct", "/Vault/Bank"}
    assert reach(ann) == {"/Jobs/Direct"}
    assert refusal(bob.get(call), 403) == refusal(bob.get("users/999999/access/"), 403)
    admin.grant("/Vault", "bob", "audit")
    assert reach(bob) == {"/Vault/Bank"}
    assert admin.get("users/999999/access/").status_code == 404


def test_csv_has_a_row_for_each_reason_and_keeps_formulas_as_text(admin, bank):
    group("=cmd|x", Person("@ann"))
    admin.ok(admin.post("grants/", json={"path": "/", "group": "=cmd|x", "rights": ["run"]}))
    rows = table(admin.get(at("/Vault/Bank", "access/?format=csv")).text)
    assert [(row["user"], row["access"], row["group"]) for row in rows] == [
        ("admin", "administrator", ""),
        ("'@ann", "direct", "'=cmd|x"),
        ("'@ann", "indirect", "'=cmd|x"),
    ]


def test_pages_take_the_same_queries_however_many_users_and_objects(admin, ann, bank):
    admin.grant("/", "ann", "run")
    group("first", ann)

    def count():
        with CaptureQueriesContext(database) as queries:
            results(admin, at("/Vault/Bank", "access/"))
            results(admin, f"users/{ann.user.pk}/access/")
        return len(queries)

    few = count()
    for number in range(10):
        group(f"group{number}", ann, Person(f"user{number}"))
        admin.apply(job(f"/More/{number}/Job", query("/Vault/Bank")))
        admin.ok(
            admin.post(
                "grants/", json={"path": f"/More/{number}", "group": f"group{number}", "role": "owner"}
            )
        )
    assert count() == few
    first = admin.ok(admin.get(at("/Vault/Bank", "access/?limit=7")))
    assert len(first["results"]) + len(results(admin, first["next"].split("/api/v1/")[1])) == 12


def shuffle_tree(admin, chance, holders):
    for number in range(45):
        nodes = list(Node.objects.alive().exclude(key__startswith="/queues").order_by("pk"))
        folders = [item for item in nodes if item.kind == "folder"]
        some, inside = chance.choice(nodes), f"{chance.choice(folders).path}/n{number}"
        jobs = [item.path for item in nodes if item.kind == "job"]
        listed = chance.sample(jobs, min(len(jobs), chance.randrange(2)))
        try:
            match chance.choice(
                ["folder", "folder", "job", "job", "grant", "grant", "cut", "move", "delete"]
            ):
                case "folder":
                    admin.apply(folder(inside, associations=listed))
                case "job":
                    admin.apply(job(inside, associations=listed))
                case "grant":
                    given = chance.sample(
                        ["read", "run", "run", "edit", "create", "audit"], chance.randrange(3)
                    )
                    set_rights(admin.actor, some, chance.choice(holders), given)
                case "cut":
                    cut = chance.choice(folders)
                    set_inheritance(
                        admin.actor, cut, not cut.inherits_rights, copy_grants=chance.random() < 0.3
                    )
                case "move":
                    move_object(admin.actor, some, inside)
                case "delete":
                    delete_object(admin.actor, some)
        except (Invalid, Conflict):
            pass  # the root, a folder inside itself, or something in use


def walk_up(item):
    return [item.pk, *(walk_up(item.parent) if item.parent and item.inherits_rights else [])]


@pytest.mark.parametrize("seed", range(4))
def test_explanations_and_lineage_agree_with_the_rights_on_random_trees(admin, ann, bob, seed):
    gone = Person("gone")
    groups = {"one": group("one", ann, gone), "both": group("both", ann, bob)}
    shuffle_tree(admin, random.Random(seed), [ann.user, bob.user, gone.user, *groups.values()])
    User.objects.filter(username="gone").update(is_active=False)
    everything = list(Node.objects.all())
    assert set(Lineage.objects.values_list("node", "source")) == {
        (item.pk, source) for item in everything for source in walk_up(item)
    }
    assert all(
        item.path == f"{item.parent.path.rstrip('/')}/{item.name}" for item in everything if item.parent
    )

    def explain(found):
        return {(item.user, item.node): item for item in found.explain(list(found.rows))}

    users, living = list(User.objects.all()), {item.path: item for item in Node.objects.alive()}
    by_object, by_user = {}, {}
    for item in living.values():
        by_object |= explain(ObjectAccess(admin.actor, item))
    for user in users:
        by_user |= explain(UserAccess(admin.actor, user.pk))
    assert by_object.keys() == by_user.keys()
    for user, item in ((user, item) for user in users for item in living.values()):
        one, other = by_object.get((user, item)), by_user.get((user, item))
        assert set(one.rights if one else ()) == rights_on(Actor(user), item) <= RIGHTS.keys()
        if one and not user.is_superuser:
            assert (one.rights, bool(one.indirect)) == (other.rights, bool(other.indirect))
            for reason in one.reasons + other.reasons:
                holder = groups.get(reason.group, user)
                assert set(reason.rights) == granted_here(living[reason.source], holder) | {"view"}


def test_where_used_names_visible_users_and_counts_the_rest(admin, ann, bank):
    admin.grant("/Vault", "ann", "view")
    reply = ann.ok(ann.get(at("/Vault/Bank", "used-by/")))
    assert ([item["path"] for item in reply["results"]], reply["hidden"]) == (["/Vault/List"], 1)
    of_folder = {item["path"] for item in results(admin, at("/Vault", "used-by/"))}
    assert of_folder == {"/Jobs/Direct", "/Jobs/Listed", "/Shared"}
    assert len(results(admin, at("/Queues/Default", "used-by/"))) == 5
