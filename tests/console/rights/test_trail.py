from datetime import UTC, datetime

import pytest

from jobyard.console.accounts import audit
from jobyard.console.exchange import spreadsheets
from tests.support.rights import at, job, refusal, results, say, table


@pytest.fixture(autouse=True)
def tree(admin, ann):
    admin.apply(job("/Team/Load", say("x")), job("/Teams/Other", say("x")))
    admin.grant("/Team", "ann", "audit")


def trail(person, query=""):
    return [(item["action"], item["subject"]) for item in results(person, f"audit/?{query}")]


def test_auditors_see_only_what_they_audit_and_administrators_everything(admin, ann, bob):
    assert trail(ann) == [
        ("rights.set", "/Team"),
        ("object.create", "/Team/Load"),
        ("object.create", "/Team"),
    ]
    assert trail(ann, "path=/Teams") == []
    assert "token.create" in dict(trail(admin))
    assert "'audit'" in refusal(bob.get("audit/"), 403)


def test_entries_survive_a_rename_and_a_deletion(admin, ann):
    admin.ok(admin.post(at("/Team/Load", "move/"), json={"path": "/Team/Fill"}))
    admin.call("DELETE", at("/Team/Fill"))
    assert trail(ann, "path=/team/fill") == [
        ("object.delete", "/Team/Fill"),
        ("object.rename", "/Team/Fill"),
        ("object.create", "/Team/Load"),
    ]
    assert trail(ann, "path=/Team/Load") == [("object.create", "/Team/Load")]


def test_a_folders_auditor_learns_that_something_left_but_not_where_to(admin, ann):
    admin.ok(admin.post(at("/Team/Load", "move/"), json={"path": "/Teams/Load"}))
    assert trail(ann)[0] == ("object.move_out", "/Team")
    assert "/Teams" not in ann.get("audit/").text


def test_filters_by_user_action_family_and_day(admin, ann):
    entry = audit.entry(ann.actor, "run.cancel", "/Old")
    entry.at = datetime(2020, 3, 1, 23, 59, tzinfo=UTC)
    entry.save()
    for query in ("user=ANN", "action=run", "action=run.cancel", "since=2020-03-01&until=2020-03-01"):
        assert trail(admin, query) == [("run.cancel", "/Old")]
    for query in ("action=ru", "until=2020-02-29", "user=ann&since=2020-03-02"):
        assert trail(admin, query) == []
    assert refusal(admin.get("audit/?since=yesterday"), 400).startswith("since")


def test_one_filter_finds_forced_and_skipped_runs(admin):
    admin.job("/Team/Fails", say("%{1 / 0}"))
    for how in ("retry", "skip", "succeed"):
        failed = admin.run("/Team/Fails")["id"]
        admin.ok(admin.post(f"runs/{failed}/restart/", json={"failed_step": how, "reason": "agreed"}))
    forced = results(admin, "audit/?forced=true")
    assert [item["details"]["failed_step"] for item in forced] == ["succeed", "skip"]


def test_csv_holds_every_matching_entry_with_formulas_as_text(admin, monkeypatch):
    monkeypatch.setattr(spreadsheets, "BATCH", 2)
    for subject in ("=1+1", "\t+1", 'a,"b"\nc'):
        audit.record(admin.actor, "group.add", subject, after={"é": 1})
    rows = table(admin.get("audit/?format=csv&action=group").text)
    assert [row["subject"] for row in rows] == ['a,"b"\nc', "'\t+1", "'=1+1"]
    assert rows[0]["after"] == '{"é": 1}'
