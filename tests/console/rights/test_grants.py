import pytest

from jobyard.console.tree.models import Revision
from tests.support.rights import (
    AUTHOR,
    OWNER,
    at,
    connection,
    folder,
    group,
    job,
    node,
    query,
    refusal,
    results,
    rights,
    say,
    shell,
)


@pytest.fixture(autouse=True)
def tree(admin, ann):
    admin.apply(job("/Team/Inner/Load", say("x")), connection("/Team/Db"), folder("/Other"))
    admin.grant("/Team", "ann", *OWNER)


def inherit(person, path, inherits, **options):
    return person.post(at(path, "inheritance/"), json={"inherits": inherits, **options})


def test_a_folders_owner_grants_a_role_with_extra_rights(ann, bob):
    ann.ok(
        ann.post("grants/", json={"path": "/Team/Inner", "user": "bob", "role": "viewer", "rights": ["run"]})
    )
    assert rights(bob, "/Team/Inner/Load") == {"view", "read", "run"}


@pytest.mark.parametrize(("body", "field"), [({"role": "boss"}, "role"), ({}, "rights")])
def test_a_grant_needs_a_known_role_or_rights(ann, bob, body, field):
    assert refusal(ann.post("grants/", json={"path": "/Team", "user": "bob", **body}), 400).startswith(field)


def test_grants_are_listed_with_their_source_for_grantors_and_auditors(admin, bob):
    group("ops")
    admin.ok(admin.post("grants/", json={"path": "/Team/Inner", "group": "ops", "role": "operator"}))
    admin.grant("/Team/Inner", "bob", "read")
    assert "'grant' or 'audit'" in refusal(bob.get("grants/?path=/Team/Inner"), 403)
    assert bob.get("grants/?path=/Other").status_code == 404
    admin.grant("/Team/Inner", "bob", "audit")
    listed = results(bob, "grants/?path=/Team/Inner")
    assert [
        (item["user"], item["group"], item["path"], item["inherited"], item["role"]) for item in listed
    ] == [
        ("bob", None, "/Team/Inner", False, None),
        (None, "ops", "/Team/Inner", False, "operator"),
        ("ann", None, "/Team", True, "owner"),
    ]


def test_cutting_copies_the_grants_and_keeps_later_ones_out_until_restored(admin, ann, bob):
    admin.grant("/Team", "bob", "run")
    ann.ok(inherit(ann, "/Team/Inner", False))
    admin.grant("/Team", "bob", "edit")
    assert rights(bob, "/Team/Inner/Load") == {"view", "run"}
    ann.ok(inherit(ann, "/Team/Inner", True))
    assert rights(bob, "/Team/Inner/Load") == {"view", "run", "edit"}


def test_cutting_does_not_lock_the_actor_out_unawares(ann):
    assert "would lose" in refusal(inherit(ann, "/Team/Inner", False, copy_grants=False), 409)
    assert node("/Team/Inner").inherits_rights
    ann.ok(inherit(ann, "/Team/Inner", False, copy_grants=False, allow_lockout=True))
    assert rights(ann, "/Team/Inner/Load") == set()


def test_cutting_and_restoring_need_the_rights_that_change_hands(admin, bob):
    admin.grant("/Team/Inner", "bob", "grant")
    assert "you lack approve" in refusal(inherit(bob, "/Team/Inner", False), 403)
    admin.ok(inherit(admin, "/Team/Inner", False, copy_grants=False))
    assert "you lack approve" in refusal(inherit(bob, "/Team/Inner", True), 403)


@pytest.mark.parametrize("path", ["/", "/Team/Db"])
def test_only_a_folder_below_the_root_cuts_inheritance(admin, path):
    assert "Only a folder" in refusal(inherit(admin, path, False), 400)


def take(person, path, user, *left):
    return person.ok(person.post("grants/", json={"path": path, "user": user, "rights": list(left)}))


def test_taking_a_right_lists_what_was_saved_under_it_and_counts_the_hidden(admin, ann, bob):
    admin.grant("/Team", "bob", *AUTHOR)
    admin.grant("/Other", "bob", *AUTHOR)
    bob.apply(
        job("/Team/Uses", query("Db")), job("/Team/Plain", say("x")), job("/Other/Far", query("/Team/Db"))
    )
    assert take(ann, "/Team", "bob", "use")["unbacked"] == []
    reply = take(ann, "/Team", "bob")
    assert [(item["path"], item["author"], item["lacks"]) for item in reply["unbacked"]] == [
        ("/Team/Uses", "bob", "'use' on /Team/Db")
    ]
    assert reply["unbacked_hidden"] == 1


def test_cutting_inheritance_and_leaving_a_group_leave_definitions_unbacked(admin, bob):
    authors = group("authors", bob)
    admin.ok(admin.post("grants/", json={"path": "/", "group": "authors", "role": "author"}))
    bob.apply(job("/Other/Far", query("/Team/Db")))
    cut = admin.ok(inherit(admin, "/Team", False, copy_grants=False))
    assert [item["path"] for item in cut["unbacked"]] == ["/Other/Far"]
    admin.ok(inherit(admin, "/Team", True))
    assert results(admin, f"users/{bob.user.pk}/unbacked/") == []
    authors.user_set.clear()
    assert [item["path"] for item in results(admin, f"users/{bob.user.pk}/unbacked/")] == ["/Other/Far"]


def test_the_list_does_not_name_a_hidden_reference(admin, ann, bob):
    admin.apply(connection("/Other/Payroll"))
    admin.grant("/Other", "bob", "use")
    admin.grant("/Team", "bob", "create")
    bob.apply(job("/Team/Uses", query("/Other/Payroll")))
    take(admin, "/Other", "bob", "view")
    assert results(ann, at("/Team", "unbacked/"))[0]["lacks"] == "'use' on an object that you cannot see"


def test_disabling_needs_no_authority_to_save_and_vouches_for_nothing(admin, ann, bob):
    admin.grant("/Team", "bob", *AUTHOR)
    admin.grant("/Queues/Default", "bob", "host")
    bob.apply(job("/Team/Script", shell("true")))
    assert "'host'" in take(admin, "/Queues/Default", "bob")["unbacked"][0]["lacks"]
    for _ in range(2):
        ann.ok(ann.post(at("/Team/Script", "disable/")))
    saved = node("/Team/Script").revision
    assert (saved.number, saved.author, saved.author_name) == (2, bob.user, "ann")
    assert results(ann, at("/Team", "unbacked/"))[0]["enabled"] is False
    assert "disabled" in refusal(bob.post("runs/", json={"target": "/Team/Script"}), 409)


def test_an_administrator_who_disables_a_job_does_not_lend_it_host(admin, ann):
    ann.apply(job("/Team/Uses", query("Db")))
    admin.ok(admin.post(at("/Team/Uses", "disable/")))
    assert not Revision.objects.filter(node=node("/Team/Uses"), author_had_host=True).exists()


def test_disabling_needs_grant_or_edit_and_a_job(admin, ann, bob):
    admin.grant("/Team", "bob", "run", "operate")
    assert "'grant' or 'edit'" in refusal(bob.post(at("/Team/Inner/Load", "disable/")), 403)
    assert "not a job" in refusal(ann.post(at("/Team/Db", "disable/")), 400)


def test_what_a_deleted_user_saved_is_listed(admin, ann, bob):
    admin.grant("/Team", "bob", *AUTHOR)
    bob.apply(job("/Team/Uses", query("Db")))
    bob.user.delete()
    listed = results(ann, at("/Team", "unbacked/"))
    assert [(item["path"], item["author"]) for item in listed] == [("/Team/Uses", "(a deleted user)")]
