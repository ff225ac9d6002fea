import pytest
from django.urls import reverse

from jobyard.console.pages.objects import paging
from jobyard.console.tree.models import RIGHTS, Node
from tests.support.local import Person
from tests.support.pages import HTMX, links, markup, words

MARKUP = "<img src=x onerror=\"alert('x')\">"
CONNECTION = {
    "kind": "connection",
    "path": "/Feeds/Warehouse",
    "type": "sql",
    "with": {"url": "postgresql://loader@db.example.com/dw", "password": "hunter2hunter2"},
}


def say(name, message):
    return {"name": name, "type": "log", "with": {"message": message}}


@pytest.fixture
def job(admin):
    admin.apply({"kind": "folder", "path": "/Feeds", "variables": {"inbox": "/srv/inbox"}}, CONNECTION)
    return admin.job(
        "/Feeds/Load",
        {"name": "Twice", "type": "for_loop", "with": {"end": 2}, "steps": [say("Greet", "good day")]},
        description="Loads the orders",
        parameters=[{"name": "region", "default": "uk"}],
        secrets={"api_key": "hunter3hunter3"},
        associations=["Warehouse"],
        outputs={"place": "${region}"},
    )


def test_a_job_shows_its_definition_but_no_secret(admin, job):
    page = markup(admin, "object", job)
    for part in (
        "Loads the orders",
        "Twice For 2 Greet Log good day",
        "region uk",
        "place ${region}",
        "api_key Secret",
        "inbox /srv/inbox From /Feeds",
        "Associations /Feeds/Warehouse",
    ):
        assert part in words(page)
    yaml = markup(admin, "object_yaml", job)
    assert "message: good day" in yaml
    assert "hunter3" not in page + yaml


@pytest.mark.parametrize("right", ["view", "run", "logs"])
def test_the_definition_takes_the_right_to_read(admin, job, right):
    viewer = Person("viewer")
    admin.grant("/Feeds", "viewer", right)
    page = words(markup(viewer, "object", job))
    assert not [part for part in ("Loads the orders", "Greet", "region", "api_key", "inbox") if part in page]
    assert ("Run…" in page) == (right == "run")
    assert viewer.browser.get(reverse("object_yaml", args=[job])).status_code == 403


def test_a_reader_of_a_job_learns_nothing_of_what_is_around_it(admin, job):
    reader = Person("reader")
    admin.grant("/Feeds/Load", "reader", "read")
    page = markup(reader, "object", job)
    assert "An object that you cannot see" in page
    assert "/srv/inbox" not in page
    assert "Warehouse" not in page + markup(reader, "object_yaml", job)


@pytest.mark.parametrize("right", [right for right in RIGHTS if right != "host"])
def test_no_page_offers_what_would_be_refused(admin, job, right):
    viewer = Person("viewer")
    admin.job("/Feeds/Broken", {"name": "Stop", "type": "fail", "with": {"message": "no"}})
    runs = admin.run("/Feeds/Broken")["id"], admin.submit("/Feeds/Load")
    admin.grant("/", "viewer", right)
    pages = [markup(viewer, "home"), *(markup(viewer, "run", run) for run in runs)]
    pages += [markup(viewer, "object", node.pk) for node in Node.objects.all()]
    statuses = {url: viewer.browser.get(url).status_code for url in links("".join(pages))}
    assert {url: status for url, status in statuses.items() if status >= 400} == {}


def test_a_variable_shows_what_a_run_set_it_to(admin):
    folder = admin.apply({"kind": "folder", "path": "/Feeds", "variables": {"mark": "first"}})
    setter = {
        "name": "Set",
        "type": "set_variable",
        "with": {"target": "/Feeds", "name": "mark", "value": "next"},
    }
    admin.job("/Feeds/Advance", setter)
    run = admin.run("/Feeds/Advance")["id"]
    page = words(markup(admin, "object", folder))
    assert f"mark next Set by run {run}" in page
    assert "Declared as “first”" in page


def test_a_folder_is_paged_with_each_jobs_last_run(admin, monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 2)
    folder = admin.apply({"kind": "folder", "path": "/Feeds"}, {"kind": "folder", "path": "/Feeds/z"}) - 1
    for name in "ab":
        admin.job(f"/Feeds/{name}", say("Greet", "hello"))
    admin.run("/Feeds/a")
    admin.submit("/Feeds/a")
    assert "Last run z Folder a Job Queued" in words(markup(admin, "object", folder))
    assert "Last run b Job Never Previous" in words(markup(admin, "object", folder, page=2))


def test_connections_queues_and_lists_have_pages(admin):
    connection = markup(admin, "object", admin.apply(CONNECTION))
    assert "db.example.com/dw password Stored, and never shown" in words(connection)
    assert "hunter2" not in connection
    queue = admin.apply({"kind": "queue", "path": "/Queues/Batch", "run_as": "batch"})
    assert "Commands run as batch" in words(markup(admin, "object", queue))
    listed = admin.apply({"kind": "object_list", "path": "/Feeds/Shared", "members": ["Warehouse"]})
    assert "Members /Feeds/Warehouse" in words(markup(admin, "object", listed))


def test_deleting_asks_first_and_says_why_it_is_refused(admin, job):
    connection = Node.objects.get(path="/Feeds/Warehouse")
    address = reverse("object_delete", args=[connection.pk])
    refused = admin.browser.post(address, headers=HTMX)
    assert refused.status_code == 409
    assert "is still used by /Feeds/Load" in refused.text
    assert "Delete /Feeds/Load?" in markup(admin, "object_delete", job)
    assert "/Feeds/Load has been deleted" in admin.browser.post(f"/objects/{job}/delete/", follow=True).text
    assert admin.browser.post(address, headers=HTMX)["HX-Redirect"] == f"/objects/{connection.parent_id}/"
    assert admin.browser.get(reverse("object", args=[connection.pk])).status_code == 404


def test_users_text_stays_text(admin):
    path = f"/{MARKUP}/{MARKUP}"
    job = admin.job(
        path,
        say("Say", MARKUP),
        {"name": MARKUP, "type": "fail", "with": {"message": MARKUP}},
        description=MARKUP,
        variables={"text": MARKUP},
        parameters=[
            {"name": "p", "type": "choice", "choices": [MARKUP], "default": MARKUP, "description": MARKUP}
        ],
    )
    run = admin.run(path)["id"]
    pages = [markup(admin, name, job) for name in ("object", "object_yaml", "object_run", "object_delete")]
    pages += [markup(admin, name, run) for name in ("run", "run_restart", "run_cancel")]
    pages += [admin.browser.get(f"/runs/{run}/step/", {"name": name}).text for name in ("Say", MARKUP)]
    pages += [markup(admin, "home"), markup(admin, "search", q=MARKUP), markup(admin, "runs", job=MARKUP)]
    again = admin.ok(admin.post(f"runs/{run}/restart/", json={"failed_step": "skip", "reason": MARKUP}))
    pages.append(markup(admin, "run", admin.finish(again["id"])["id"]))
    for page in pages:
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page
