import pytest
from django.db import connection as database
from django.test.utils import CaptureQueriesContext

from jobyard.console.tree.models import Node
from tests.support.rights import OWNER, at, connection, folder, job, node, query, refusal, rights, say, shell


@pytest.fixture(autouse=True)
def tree(admin, ann):
    admin.apply(job("/From/Box/Load", say("x")), connection("/From/Box/Db"), folder("/To"))
    admin.grant("/From", "ann", *OWNER)
    admin.grant("/To", "ann", *OWNER)


def move(person, path, to):
    return person.post(at(path, "move/"), json={"path": to})


def test_a_subtree_moves_with_its_references_and_takes_the_new_rights(admin, ann, bob):
    admin.apply(job("/From/User", query("Box/Db")))
    admin.grant("/From", "bob", "edit")
    admin.grant("/To", "bob", "run")
    reply = ann.ok(move(ann, "/From/Box", "/to/Straße"))
    assert reply["path"] == "/To/Straße"
    assert "variable" in reply["warnings"][0]
    assert node("/to/strasse/load").path == "/To/Straße/Load"
    assert rights(bob, "/To/Straße/Load") == {"view", "run"}
    assert ann.ok(ann.get(at("/From/User")))["steps"] == [query("/To/Straße/Db")]


def test_deleted_contents_move_along_but_those_of_a_deleted_namesake_stay(admin, ann, bob):
    earlier = node("/From/Box/Load").pk
    admin.call("DELETE", at("/From/Box"))
    later = admin.apply(job("/From/Box/Load"))
    admin.call("DELETE", at("/From/Box/Load"))
    admin.grant("/To", "bob", "read")
    ann.ok(move(ann, "/From/Box", "/To/Box"))
    assert [Node.objects.get(pk=pk).path for pk in (earlier, later)] == ["/From/Box/Load", "/To/Box/Load"]
    assert [bob.get(f"objects/{pk}/revisions/").status_code for pk in (earlier, later)] == [404, 200]


def test_a_rename_needs_only_edit_and_may_change_just_the_case(admin, bob):
    admin.grant("/From/Box", "bob", "edit")
    assert bob.ok(move(bob, "/From/Box", "/From/BOX"))["name"] == "BOX"
    assert node("/from/box/load").path == "/From/BOX/Load"
    assert "'grant'" in refusal(move(bob, "/From/Box", "/To/Box"), 403)


@pytest.mark.parametrize(
    ("path", "to", "status", "words"),
    [
        ("/From", "/From/Box/From", 400, "inside itself"),
        ("/From/Box/Db", "/From/Box/load", 400, "taken"),
        ("/From/Box/Db", "/From/Box/Load/Db", 400, "not a folder"),
        ("/From/Box", "/", 400, "whole new path"),
        ("/From/Box", "/Nowhere/Box", 404, "no object"),
        ("/Queues", "/To/Queues", 409, "built in"),
        ("/Queues/Default", "/Queues/Main", 409, "built in"),
        ("/", "/Root", 409, "built in"),
    ],
)
def test_impossible_moves_are_refused(admin, path, to, status, words):
    assert words in refusal(move(admin, path, to), status)


@pytest.mark.parametrize(("deep", "words"), [("/d" * 31, "deep"), (("/" + "n" * 198) * 5, "characters")])
def test_limits_hold_for_all_that_moves(admin, deep, words):
    admin.apply(folder(deep))
    assert words in refusal(move(admin, "/From/Box", f"{deep}/Box"), 400)


def test_a_move_needs_create_there_and_grant_throughout(admin, ann):
    admin.grant("/To", "ann", "view")
    assert "'create'" in refusal(move(ann, "/From/Box", "/To/Box"), 403)
    admin.ok(admin.post(at("/From/Box", "inheritance/"), json={"inherits": False, "copy_grants": False}))
    assert "everything in /From" in refusal(move(ann, "/From", "/To/From"), 403)


def test_only_administrators_move_queues(admin, ann):
    admin.apply({"kind": "queue", "path": "/From/Box/Night"})
    assert "administrator" in refusal(move(ann, "/From/Box", "/To/Box"), 403)
    admin.ok(move(admin, "/From/Box", "/To/Box"))


def test_a_move_gives_nobody_a_right_that_the_actor_lacks(admin, ann, bob):
    admin.grant("/From", "ann", "grant")
    assert "use" in refusal(move(ann, "/From/Box/Db", "/To/Db"), 403)
    admin.grant("/To", "ann", "create")
    admin.grant("/To", "bob", "use")
    assert "you lack use" in refusal(move(ann, "/From/Box/Db", "/To/Db"), 403)
    admin.grant("/To", "bob")
    ann.ok(move(ann, "/From/Box/Db", "/To/Db"))


def test_grants_brought_along_do_not_open_shared_associations(admin, ann):
    admin.apply(connection("/Bank"), folder("/To", associations=["/Bank"]))
    admin.grant("/To", "ann", "create")
    ann.grant("/From/Box/Load", "ann", "run")
    assert "come along" in refusal(move(ann, "/From/Box/Load", "/To/Load"), 403)


def test_a_job_does_not_move_within_reach_of_a_secret_that_the_actor_may_not_use(admin, ann):
    admin.apply(folder("/To", secrets={"key": "hunter2"}))
    admin.grant("/To", "ann", "create")
    ann.apply(folder("/From", variables={"key": "mine"}), job("/From/Reads", say("${key}")))
    assert "'use' on /To" in refusal(move(ann, "/From/Reads", "/To/Reads"), 403)
    ann.submit("/From/Reads", at="2099-01-01T00:00:00Z")
    ann.apply(job("/From/Reads", say("harmless")))
    assert "earlier revision" in refusal(move(ann, "/From/Reads", "/To/Reads"), 409)


def test_moving_a_job_takes_the_authority_to_save_it(admin, ann):
    admin.apply(job("/From/Script", shell("true")))
    assert "'host'" in refusal(move(ann, "/From/Script", "/To/Script"), 403)
    for path in ("/From", "/To"):
        admin.grant(path, "ann", "grant", "create")
    assert "'edit'" in refusal(move(ann, "/From/Box", "/To/Box"), 403)


@pytest.mark.parametrize("step", [say("${inbox}"), shell("ls ${inbox}")])
def test_a_move_that_would_break_a_job_changes_nothing(admin, step):
    admin.apply(folder("/From", variables={"inbox": "/srv"}), job("/From/Box/Reads", step))
    message = refusal(move(admin, "/From/Box", "/To/Box"), 400)
    assert "would break" in message
    assert "inbox" in message
    assert node("/From/Box/Reads")


def test_a_rename_does_not_steer_a_job_that_the_actor_could_not_save(admin, ann):
    admin.apply(job("/From/Box/Script", shell("echo ${job_path}")))
    assert "job_path" in refusal(move(ann, "/From/Box", "/From/Crate"), 403)


def test_a_narrowed_token_stays_within_its_folder(ann):
    token = ann.narrowed(within=node("/From/Box").pk)
    assert "confined" in refusal(move(token, "/From/Box", "/From/Crate"), 403)
    assert move(token, "/From/Box/Load", "/To/Load").status_code == 404
    token.ok(move(token, "/From/Box/Load", "/From/Box/Fill"))


def test_paths_and_lineage_are_rewritten_without_a_query_for_each_object(admin):
    def count(path, to):
        with CaptureQueriesContext(database) as queries:
            admin.ok(move(admin, path, to))
        return len(queries)

    few = count("/From/Box", "/To/Box")
    admin.apply(*(connection(f"/To/Box/{number}/Db") for number in range(20)))
    assert count("/To/Box", "/From/Box") == few
