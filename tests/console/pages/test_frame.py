import pytest
from django.test import Client
from django.urls import reverse

from jobyard.console.pages.objects import tree
from jobyard.console.pages.templatetags.jobyard import STATE_LOOKS, icon, state_badge
from jobyard.console.runs.models import Run, State
from jobyard.steps.registry import step_types
from tests.support.local import Person
from tests.support.pages import HTMX, markup, words


def side_tree(page):
    return page.split('aria-label="Objects"')[1].split("</nav>")[0]


def test_the_tree_is_open_only_along_the_current_path(admin):
    other = admin.apply({"kind": "folder", "path": "/Other"})
    admin.job("/Other/Unseen")
    job = admin.job("/Feeds/Daily/Load")
    shown = side_tree(markup(admin, "object", job))
    assert words(shown.split("</p>")[1]) == "Feeds Daily Load Other Queues"
    assert 'title="/Feeds/Daily/Load" aria-current="true"' in shown
    assert words(markup(admin, "object_branches", other)) == "Unseen"


def test_a_big_folder_is_capped_in_the_tree_but_keeps_the_current_object(admin, monkeypatch):
    monkeypatch.setattr(tree, "MOST_BRANCHES", 2)
    last = [admin.job(f"/Big/{name}") for name in "abcd"][-1]
    assert "Big a b d Show all" in words(side_tree(markup(admin, "object", last)))


def test_a_job_shared_alone_is_found_and_its_neighbours_are_not(admin):
    viewer = Person("viewer")
    folder = admin.apply({"kind": "folder", "path": "/Feeds"})
    shared = admin.job("/Feeds/Load shared")
    admin.job("/Feeds/Load hidden")
    admin.grant("/Feeds/Load shared", "viewer", "view")
    suggestions = viewer.browser.get("/search/?q=LOAD", headers=HTMX).text
    pages = [
        markup(viewer, "home"),
        markup(viewer, "search", q="feeds load"),
        markup(viewer, "object", shared),
    ]
    for page in (*pages, suggestions):
        assert "Load shared" in page
        assert "Load hidden" not in page
        assert f"/objects/{folder}/" not in page
    assert "<html" not in suggestions
    assert viewer.browser.get(reverse("object_branches", args=[folder])).status_code == 404


def test_an_empty_home_says_what_to_do(admin):
    assert "Make your first job" in markup(admin, "home")
    assert "Nothing is shared with you yet" in markup(Person("new"), "home")


@pytest.mark.parametrize(
    ("zone", "named", "shown"), [("Asia/Tokyo", "Asia/Tokyo", "21:00:00"), ("No/Where", "UTC", "12:00:00")]
)
def test_times_are_in_the_viewers_zone(admin, zone, named, shown):
    admin.job("/Job")
    run = admin.submit("/Job")
    Run.objects.update(created_at="2026-06-01T12:00:00Z")
    admin.browser.cookies["jobyard_zone"] = zone
    page = words(markup(admin, "run", run))
    assert f"Submitted 2026-06-01 {shown}" in page
    assert f"Times are in {named}" in page


def test_htmx_leaves_the_page_when_the_sign_in_has_expired(admin):
    reply = Client().get(
        "/runs/rows/", headers={**HTMX, "HX-Current-URL": "http://testserver/runs/?state=lost"}
    )
    assert (reply.status_code, reply.text) == (204, "")
    assert reply["HX-Redirect"] == f"{reverse('account_login')}?next=/runs/%3Fstate%3Dlost"


@pytest.mark.parametrize(
    ("address", "status", "says"),
    [
        ("/nowhere/", 404, "There is no such page"),
        (f"/runs/{10**30}/", 404, "There is no run"),
        ("/runs/?state=fine", 400, "state: Input should be"),
        (f"/runs/?before={10**30}", 400, "before: Input should be less"),
    ],
)
def test_a_refusal_is_a_page_or_for_htmx_a_notice(admin, address, status, says):
    page, notice = admin.browser.get(address), admin.browser.get(address, headers=HTMX)
    assert page.status_code == notice.status_code == status
    assert says in page.text and "<html" in page.text
    assert says in notice.text and "<html" not in notice.text
    assert notice["HX-Retarget"] == "#notices"


def test_a_form_without_its_token_changes_nothing(admin):
    job = admin.job("/Job")
    admin.browser.handler.enforce_csrf_checks = True
    reply = admin.browser.post(reverse("object_run", args=[job]), {"key": "k"})
    assert (reply.status_code, Run.objects.count()) == (403, 0)
    assert "That form has expired" in reply.text


def test_a_crash_gives_a_page_that_tells_nothing_of_it(admin, monkeypatch):
    monkeypatch.setattr(tree, "contents", lambda *_: 1 / 0)
    admin.browser.raise_request_exception = False
    reply = admin.browser.get("/")
    assert reply.status_code == 500
    assert "Something went wrong" in reply.text
    assert "division" not in reply.text


def test_every_state_and_step_type_has_its_icon():
    assert set(State.values) <= set(STATE_LOOKS)
    drawn = [*map(state_badge, STATE_LOOKS), *(icon(kind.icon) for kind in step_types().values())]
    assert all("<path" in drawing for drawing in drawn)
