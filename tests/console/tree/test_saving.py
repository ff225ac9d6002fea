import pytest

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.tree.models import Node, Revision
from tests.steps.shapes import count, group, say


def refusal(reply, status=400):
    assert reply.status_code == status, reply.text
    return reply.json()


def test_missing_folders_are_created_and_paths_ignore_case(admin):
    first = admin.job("/Feeds/Acme/Load", say("a"))
    assert admin.job("/feeds/ACME/load", say("b")) == first
    listed = admin.ok(admin.get("objects/?path=/feeds"))["results"]
    assert [(item["kind"], item["path"]) for item in listed] == [
        ("folder", "/Feeds"),
        ("folder", "/Feeds/Acme"),
        ("job", "/Feeds/Acme/Load"),
    ]


def test_only_a_change_makes_a_revision(admin):
    for value in (1, 1, True, True):
        job = admin.job("/Job", say("a"), variables={"x": value})
    revisions = Revision.objects.filter(node=job).order_by("number")
    assert [repr(revision.definition["variables"]["x"]) for revision in revisions] == ["1", "True"]
    assert [entry.action for entry in AuditEntry.objects.filter(object_id=job).order_by("id")] == [
        "object.create",
        "object.change",
    ]


def test_a_batch_is_all_or_nothing(admin):
    good = {"kind": "job", "path": "/New/Good", "steps": [say("a")]}
    bad = {"kind": "job", "path": "/New/Bad", "steps": [count("L", 2, say("Inner", "${nope}"))]}
    [error] = refusal(admin.post("apply/", json=[good, bad]))["errors"]
    assert (error["object"], error["step"], error["field"]) == (
        "/New/Bad",
        "Inner",
        "steps.0.steps.0.with.message",
    )
    assert not Node.objects.filter(key__startswith="/new").exists()


def test_a_dry_run_reports_and_changes_nothing(admin):
    reply = admin.ok(admin.post("apply/?dry_run=true", json={"kind": "folder", "path": "/A"}))
    assert [(item["path"], item["outcome"], item["id"]) for item in reply["results"]] == [
        ("/A", "created", None)
    ]
    assert not Node.objects.filter(key="/a").exists()


def test_documents_may_refer_to_later_ones_and_references_are_shown_as_paths(admin):
    admin.apply(
        {"kind": "job", "path": "/A/Job", "associations": ["../B/List"], "steps": [say("a", "${x}")]},
        {"kind": "object_list", "path": "/B/List"},
        {"kind": "folder", "path": "/A", "variables": {"x": 1}},
    )
    job, listing = Node.objects.get(key="/a/job"), Node.objects.get(key="/b/list")
    assert job.definition["associations"] == [f"#{listing.pk}"]
    assert admin.ok(admin.get(f"objects/{job.pk}/"))["associations"] == ["/B/List"]


def test_a_second_author_cannot_overwrite_unawares(admin):
    job = admin.job("/Job", say("a"))
    opened = admin.ok(admin.get(f"objects/{job}/"))
    assert (
        admin.ok(admin.call("PUT", f"objects/{job}/", json=opened | {"description": "mine"}))["revision"] == 2
    )
    assert "revision 2" in refusal(admin.call("PUT", f"objects/{job}/", json=opened), 409)["detail"]


def test_creating_does_not_replace(admin):
    document = {"kind": "folder", "path": "/A"}
    assert admin.post("objects/", json=document).status_code == 201
    assert "exists already" in refusal(admin.post("objects/", json=document))["detail"]


def nested(depth):
    return group(f"g{depth}", nested(depth - 1)) if depth else say("innermost")


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ({"kind": "jbo", "path": "/X"}, "Did you mean 'job'?"),
        ({"kind": "job"}, "path: This is required"),
        ({"kind": "job", "path": "/X", "stpes": []}, "Did you mean 'steps'?"),
        ({"kind": "job", "path": "/X", "steps": "ls"}, "steps"),
        ({"kind": "job", "path": "/X", "steps": [None]}, "steps.0"),
        ({"kind": "job", "path": "/../X"}, "above the root"),
        ({"kind": "job", "path": "/#1"}, "does not start with #"),
        ({"kind": "job", "path": "/a" * 33}, "at most 32 deep"),
        ({"kind": "job", "path": "/Queues"}, "cannot change its kind"),
        ({"kind": "job", "path": "/Queues/Default/X"}, "not a folder"),
        ({"kind": "job", "path": "/X", "queue": "/Queues"}, "is not a queue"),
        ({"kind": "job", "path": "/X", "associations": ["Gone"]}, "no object Gone"),
        ({"kind": "job", "path": "/X", "steps": [nested(32)]}, "nest more than 32"),
        ({"kind": "job", "path": "/X", "steps": [say("a")] * 5001}, "at most 5,000 steps"),
        (
            {"kind": "job", "path": "/X", "variables": {"a": 1}, "parameters": [{"name": "A"}]},
            "declared twice",
        ),
        ({"kind": "folder", "path": "/X", "variables": {"a": "${b}", "b": "${a}"}}, "in a circle"),
        ({"kind": "folder", "path": "/X", "secrets": {"a": None}}, "no value yet"),
    ],
)
def test_bad_documents_are_refused_with_the_cause(admin, document, words):
    assert words in refusal(admin.post("apply/", json=document))["detail"]


def test_steps_nest_as_deep_as_stated(admin):
    admin.job("/Deep", nested(31))
    assert admin.log(admin.run("/Deep")["id"]) == "innermost\n"


def test_what_is_in_use_cannot_be_deleted(admin):
    listing = admin.apply({"kind": "object_list", "path": "/Shared/List"})
    admin.job("/Job", say("a"), associations=["/Shared/List"])
    assert "still used by /Job" in refusal(admin.call("DELETE", f"objects/{listing}/"), 409)["detail"]
    assert (
        "built in"
        in refusal(admin.call("DELETE", f"objects/{Node.objects.get(key='/queues').pk}/"), 409)["detail"]
    )


def test_history_outlives_its_job_and_the_path_is_free_again(admin):
    job = admin.job("/Old/Job", say("a"))
    run = admin.submit("/Old/Job")
    folder = f"objects/{Node.objects.get(key='/old').pk}/"
    assert "not finished" in refusal(admin.call("DELETE", folder), 409)["detail"]
    admin.finish(run)
    assert admin.call("DELETE", folder).status_code == 204
    assert admin.get(f"objects/{job}/").status_code == 404
    assert (admin.read(run)["target"], admin.log(run)) == ("/Old/Job", "a\n")
    assert admin.job("/Old/Job", say("a")) != job
