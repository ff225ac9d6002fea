"""A parent's run gives nobody more than its author had when saving it."""

import pytest

from tests.support.local import Person
from tests.support.sets import LOG, job_set, member, start_jobs


@pytest.fixture
def author(admin):
    person = Person("author")
    admin.apply({"kind": "folder", "path": "/Own"})
    admin.grant("/Own", "author", "create", "edit", "run", "logs")
    return person


def all_about(person, run):
    return str([run, person.steps(run["id"]), person.log(run["id"])])


@pytest.mark.parametrize("parent", ["/Own/Set", "/Own/Job"])
def test_a_child_that_cannot_start_does_not_give_its_path_away(admin, author, parent):
    admin.job("/Takeover/Load", LOG, enabled=False)
    admin.apply(job_set("/Own/Set", member("a", "/Takeover/Load")))
    admin.job("/Own/Job", start_jobs("/Takeover/Load"))
    run = author.run(parent)
    assert "is disabled" in run["error"]
    assert "Takeover" not in all_about(author, run)


def test_a_narrowed_token_reads_no_results_through_the_job_that_it_saves(admin, author):
    admin.job("/Private", LOG, outputs={"text": "confidential"})
    admin.grant("/Private", "author", "run", "logs")
    author.narrowed(rights=["create", "edit", "run"]).job("/Own/Narrow", start_jobs("/Private"))
    author.job("/Own/Wide", start_jobs("/Private"))
    assert "confidential" not in all_about(author, author.run("/Own/Narrow"))
    assert "confidential" in all_about(author, author.run("/Own/Wide"))


def test_a_macro_cannot_borrow_the_target_of_another_set_variable(admin, author):
    shared = admin.apply({"kind": "folder", "path": "/Shared", "variables": {"free": "", "guarded": "safe"}})
    admin.job("/Shared/Reader", {"name": "Say", "type": "shell", "with": {"command": "echo ${guarded}"}})
    admin.grant("/Shared", "author", "edit")
    named, chosen = (
        {"name": name, "type": "set_variable", "with": {"target": target, "name": name, "value": "changed"}}
        for name, target in (("free", "/Shared"), ("guarded", "${where}"))
    )
    author.job("/Own/J", named, chosen, variables={"where": f"#{shared}"})
    run = author.run("/Own/J")
    assert (run["failed_step"], "Access denied" in run["error"]) == ("guarded", True)


def test_resetting_a_job_found_at_run_time_takes_the_authority_to_save_it(admin, author):
    admin.job("/Load", {"name": "Say", "type": "shell", "with": {"command": "true"}})
    admin.grant("/Load", "author", "run", "edit")
    author.job("/Own/P", start_jobs(jobs=[{"starts_with": "Lo"}], reset_origin=True), associations=["/Load"])
    assert "must be able to save it" in author.run("/Own/P")["error"]
