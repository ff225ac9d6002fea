import pytest

from jobyard.console.jobs.moving import move_object
from jobyard.console.refusals import Conflict
from jobyard.console.tree import access
from jobyard.console.tree.nodes import delete_object
from jobyard.steps.problems import Invalid
from tests.support.local import Person
from tests.support.sets import LOG, job_set, member, refusal, start_jobs

A, B = member("a", "/Takes"), member("b", "/Takes")
SECRET = {"parameters": [{"name": "key", "type": "secret"}]}


@pytest.fixture(autouse=True)
def takes(admin):
    admin.job("/Takes", LOG, parameters=[{"name": "x", "default": ""}], outputs={"rows": 3})


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (job_set("/S", A | {"on_error": "b"}, B, mode="parallel"), "A parallel set has no links"),
        (job_set("/S", A, B | {"on_error": "a"}), "The links form a loop"),
        (job_set("/S", A | {"on_error": "c"}, B), "no member 'c'"),
        (job_set("/S", A, A), "Another member has this name"),
        (job_set("/S", member("a", "/S")), "would contain itself"),
        (job_set("/S", A | {"parameters": {"y": 1}}), "no such parameter"),
        (job_set("/S", A | {"parameters": {"x": "${typo}"}}), "no variable 'typo'"),
        (job_set("/S", A | {"parameters": {"x": "%{b.state}"}}, B), "no link leads from it"),
        (job_set("/S", A, B | {"parameters": {"x": "%{a.state}"}}, mode="parallel"), "no link leads from it"),
        (job_set("/S", A | {"parameters": {"x": "%{upper(key)}"}}, **SECRET), "not of type secret"),
        (job_set("/S", A, parameters=[{"name": "x", "type": "secret"}]), "not of type secret"),
    ],
)
def test_a_set_that_cannot_work_is_refused(admin, document, cause):
    assert cause in refusal(admin, document)


def test_a_set_cannot_contain_itself_through_start_jobs(admin):
    admin.apply(job_set("/Inner", A), job_set("/Outer", member("inner", "/Inner")))
    looping = {"kind": "job", "path": "/Takes", "steps": [start_jobs("/Outer")]}
    assert "would contain itself" in refusal(admin, looping)


def test_wrapping_takes_run_and_reading_outputs_takes_logs(admin):
    author = Person("author")
    admin.apply({"kind": "folder", "path": "/Own"})
    admin.grant("/Own", "author", "create", "edit", "run", "logs")
    admin.grant("/Takes", "author", "view")
    assert "'run'" in refusal(author, job_set("/Own/S", A), status=403)
    wrapper = {"kind": "job", "path": "/Own/J", "steps": [start_jobs("/Takes")]}
    assert "'run'" in refusal(author, wrapper, status=403)
    admin.grant("/Takes", "author", "run")
    author.apply(job_set("/Own/S", A, outputs={"how": "%{a.state}"}))
    for macro in ("%{a.outputs.rows}", "%{a}", "%{steps['a'].error}", "%{a['outputs']}"):
        assert "'logs'" in refusal(author, job_set("/Own/S", A, outputs={"x": macro}), status=403)


def test_changing_a_variable_takes_the_authority_to_save_the_sets_that_read_it(admin):
    folder = {"kind": "folder", "path": "/F", "variables": {"v": 1}}
    admin.apply(folder, job_set("/F/S", A | {"parameters": {"x": "${v}"}}))
    editor = Person("editor")
    admin.grant("/F", "editor", "edit")
    assert "is read by /F/S" in refusal(editor, folder | {"variables": {"v": 2}}, status=403)


def test_a_set_is_not_moved_away_from_its_variables_and_keeps_its_members(admin):
    folder = {"kind": "folder", "path": "/F", "variables": {"v": 1}}
    admin.apply(folder, job_set("/F/S", A | {"parameters": {"x": "${v}"}}))
    with pytest.raises(Invalid, match="would break"):
        move_object(admin.actor, access.named("/F/S").get(), "/S")
    with pytest.raises(Conflict, match="still used by /F/S"):
        delete_object(admin.actor, access.named("/Takes").get())
    admin.submit("/F/S")
    with pytest.raises(Conflict, match="not finished"):
        delete_object(admin.actor, access.named("/F/S").get())
