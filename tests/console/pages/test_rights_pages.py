import pytest
from django.urls import reverse

from jobyard.console.pages.rights import paging
from jobyard.console.tree.secrets import secrets_of
from tests.support.local import Person
from tests.support.rights import AUTHOR, OWNER, at, connection, job, node, query, rights, say, table

TABS = ["rights", "access", "unbacked", "history", "used_by", "audit", "move", "copy", "grant", "inheritance"]


@pytest.fixture
def ann(admin):
    admin.apply(job("/Team/Inner/Load", say("<b>one</b>")), connection("/Team/Db", password="hunter2"))
    owner = Person("ann")
    admin.grant("/Team", "ann", *OWNER)
    return owner


def url(name, path, *more):
    return reverse(f"object_{name}", args=[node(path).pk, *more])


@pytest.mark.parametrize("name", TABS)
def test_pages_open_for_an_owner_and_are_hidden_from_a_stranger(ann, name):
    assert ann.browser.get(url(name, "/Team/Inner")).status_code == 200
    assert Person("bob").browser.get(url(name, "/Team/Inner")).status_code == 404


def test_an_auditor_reads_grants_and_diffs_but_is_offered_no_change(admin, ann):
    bob = Person("bob")
    admin.grant("/Team/Inner", "bob", "audit")
    grants = bob.browser.get(url("rights", "/Team/Inner")).text
    assert "Owner" in grants
    assert "Add grant" not in grants
    diff = url("diff", "/Team/Inner/Load", 1)
    admin.call("DELETE", at("/Team/Inner/Load"))
    assert diff in bob.browser.get(url("audit", "/Team/Inner")).text
    assert "&lt;b&gt;one" in bob.browser.get(diff).text


def test_the_grant_form_keeps_rights_that_the_actor_cannot_change(admin, ann):
    bob = Person("bob")
    admin.grant("/Team/Inner", "bob", "audit")
    admin.grant("/Team", "ann", "grant", "run")
    ann.browser.post(url("grant", "/Team/Inner"), {"to": "user", "name": "bob", "rights": ["run"]})
    assert rights(bob, "/Team/Inner") == {"view", "audit", "run"}
    unknown = ann.browser.post(url("grant", "/Team/Inner"), {"to": "group", "name": "nobody"})
    assert "There is no group" in unknown.text


def test_removing_ones_own_grant_asks_first(ann):
    form = {"to": "user", "name": "ann", "remove": "yes"}
    asked = ann.browser.post(url("grant", "/Team"), form)
    assert asked.status_code == 409
    assert 'name="allow_lockout"' in asked.text
    assert ann.browser.post(url("grant", "/Team"), form | {"allow_lockout": "on"}).url == "/"


def test_taking_a_right_leads_to_the_jobs_saved_under_it(admin, ann):
    bob = Person("bob")
    admin.grant("/Team", "bob", *AUTHOR)
    number = bob.apply(job("/Team/Uses", query("Db")))
    taken = ann.browser.post(url("grant", "/Team"), {"to": "user", "name": "bob", "rights": ["read"]})
    for address in (taken.url, reverse("user_access", args=[bob.user.pk])):
        assert f'name="jobs" value="{number}"' in ann.browser.get(address).text
    assert ann.browser.post(reverse("disable_jobs"), {"jobs": [number], "next": "//example.com"}).url == "/"
    assert node("/Team/Uses").definition["enabled"] is False


def test_the_trail_is_paged_and_downloaded_under_the_same_filter(ann, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)
    first = ann.browser.get("/audit/?action=object").context["page"]
    second = ann.browser.get(f"/audit/?action=object&cursor={first.next_cursor}").context["page"]
    assert (len(first.rows), len(second.rows), second.next_cursor) == (3, 1, None)
    download = b"".join(ann.browser.get("/audit/?action=object&format=csv").streaming_content).decode()
    assert [int(row["id"]) for row in table(download)] == [entry.pk for entry in first.rows + second.rows]


def test_the_copy_form_takes_secrets_and_never_shows_them(ann):
    form = {"folder": "/Team", "name": "Inner", f"secret.{node('/Team/Db').pk}.password": "fresh secret"}
    refused = ann.browser.post(url("copy", "/Team/Db"), form)
    assert "is taken" in refused.text
    assert "fresh secret" not in refused.text
    ann.browser.post(url("copy", "/Team/Db"), form | {"name": "Second"})
    assert secrets_of(node("/Team/Second")) == {"password": "fresh secret"}


def test_a_mistyped_folder_is_shown_beside_its_field(ann):
    refused = ann.browser.post(url("move", "/Team/Db"), {"folder": "/Taem", "name": "Db"})
    assert refused.context["form"].errors == {"folder": ["There is no object /Taem, or you may not see it."]}
