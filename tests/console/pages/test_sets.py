"""Job sets and families of runs in the browser."""

import itertools
import json
import re

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from jobyard.console.pages.sets.layout import OUTCOMES, Link, lay_out
from jobyard.console.runs.models import Run
from jobyard.console.tree.models import Node
from tests.support.forms import Controls, Form
from tests.support.local import Person, work
from tests.support.pages import links, markup, words

SAY = {"name": "Say", "type": "log", "with": {"message": "done"}}
MEMBERS = [
    {"name": "load", "target": "/Vault/Breaks", "on_error": "mend", "select_state": False},
    {"name": "report", "target": "Fine", "parameters": {"region": "de"}, "on_success": "stop"},
    {"name": "mend", "target": "Both", "on_warning": "next"},
]


def job_set(path, members, **more):
    return {"kind": "job_set", "path": path, "steps": members, **more}


def id_of(path):
    return Node.objects.get(path=path).pk


@pytest.fixture
def nightly(admin):
    admin.job("/Vault/Breaks", {"name": "Fail", "type": "fail", "with": {"message": "out of paper"}})
    admin.job("/Sets/Fine", SAY, parameters=[{"name": "region", "default": "uk"}])
    both = [{"name": name, "target": "Fine"} for name in ("left", "right")]
    return admin.apply(job_set("/Sets/Both", both, mode="parallel"), job_set("/Sets/Nightly", MEMBERS))


@pytest.fixture
def finished(admin, nightly):
    return admin.run("/Sets/Nightly")["id"]


def allowed(admin, *rights):
    person = Person("viewer")
    admin.grant("/Sets", "viewer", *rights)
    return person


def sketch(person, node_id, *members):
    steps = [{"id": str(row), **member} for row, member in enumerate(members)]
    return person.browser.post(reverse("set_sketch", args=[node_id]), {"set": json.dumps({"steps": steps})})


def test_the_page_of_a_set_says_where_each_link_leads(admin, nightly):
    page = markup(admin, "object", nightly)
    said = words(page)
    assert "load /Vault/Breaks does not count On success: report. On warning: stop. On error: mend." in said
    assert "report /Sets/Fine On success: stop." in said
    assert f'class="step-name" href="{reverse("object", args=[id_of("/Sets/Both")])}"' in page
    assert "On success" not in markup(admin, "object", id_of("/Sets/Both"))


def test_a_set_is_started_from_its_page_and_listed_with_its_last_run(admin, nightly):
    start = reverse("object_run", args=[nightly])
    assert start in links(markup(admin, "object", nightly))
    run_page = admin.browser.post(start, {"key": "once"}).url
    work()
    for page, node_id in (("object", nightly), ("object_runs", nightly), ("object", id_of("/Sets"))):
        assert run_page in links(markup(admin, page, node_id))


def test_a_run_shows_the_branch_taken_and_leads_to_each_child(admin, finished):
    page = markup(admin, "run", finished)
    said = words(page)
    assert "Failed does not count On success: report. On warning: stop. On error (taken): mend." in said
    assert "report /Sets/Fine Not run" in said
    assert "mend /Sets/Both Succeeded On success (taken): stop." in said
    children = Run.objects.filter(parent=finished)
    assert len(children) == 2
    assert all(f'class="step-name" href="{reverse("run", args=[child.pk])}"' in page for child in children)


def test_a_hidden_target_is_never_named(admin, nightly, finished):
    viewer = allowed(admin, "read", "logs", "edit")
    hidden = reverse("run", args=[Run.objects.get(path="/Vault/Breaks").pk])
    pages = [markup(viewer, name, nightly) for name in ("object", "object_edit")]
    pages += [markup(viewer, "run", finished), markup(viewer, "runs", parent=finished)]
    pages.append(sketch(viewer, nightly, {"target": f"#{id_of('/Vault/Breaks')}"}).json()["html"])
    for page in pages:
        assert not re.search("Vault|Breaks|out of paper", page)
        assert hidden not in links(page)


def test_without_read_only_the_members_that_ran_are_shown(admin, nightly, finished):
    viewer = allowed(admin, "view")
    said = words(markup(viewer, "run", finished))
    assert "load Failed" in said
    assert not re.search("report|Diagram|does not count", said)
    assert "set-diagram" not in markup(viewer, "object", nightly)


def test_a_run_names_the_runs_above_it_that_the_viewer_may_see(admin, finished):
    leaf = Run.objects.filter(path="/Sets/Fine").first()
    said = words(markup(admin, "run", leaf.pk))
    assert re.search(rf"Part of Nightly #{finished} . \w+ #{leaf.parent_id}", said)
    viewer = Person("viewer")
    admin.grant("/Sets/Fine", "viewer", "view")
    page = markup(viewer, "run", leaf.pk)
    assert page.count("a run that you may not see") == 2
    assert "part of" not in markup(viewer, "runs")


def test_the_list_of_runs_filters_by_parent_and_by_number(admin, finished):
    def listed(**query):
        return set(map(int, re.findall(r'id="run-(\d+)"', markup(admin, "runs", **query))))

    assert listed(parent=finished) == set(Run.objects.filter(parent=finished).values_list("pk", flat=True))
    assert listed(number=f" #{finished}") == {finished}
    assert f"part of #{finished}" in markup(admin, "runs")
    assert admin.browser.get(reverse("runs"), {"number": "twelve"}).status_code == 400


@pytest.mark.parametrize("link", [None, "stop", "STOP", "next", " Two "])
def test_an_untouched_set_is_unchanged(admin, nightly, link):
    first = {"name": "one", "target": "Fine", "on_success": link, "on_warning": link, "on_error": link}
    node_id = admin.apply(job_set("/Sets/Linked", [first, {"name": "two", "target": "Both"}]))
    for each in (node_id, nightly, id_of("/Sets/Both")):
        assert Form(admin, "object_edit", each).save().json()["outcome"] == "unchanged"


@pytest.mark.parametrize(
    ("typed", "control"),
    [
        ({"d.steps.0.on_error": "gone"}, "d.steps.0.on_error"),
        ({"d.steps.1.target": "Nowhere"}, "d.steps.1.target"),
        ({"d.steps.1.name": "LOAD"}, "d.steps.1.name"),
        ({"d.steps.1.parameters.0~key": "regoin"}, "d.steps.1.parameters.0"),
        ({"d.steps.2.on_error": "load"}, "d.steps"),
    ],
)
def test_a_problem_names_its_control(admin, nightly, typed, control):
    reply = Form(admin, "object_edit", nightly).save(typed)
    assert [problem["control"] for problem in reply.json()["problems"]] == [control]


def test_an_unfinished_form_is_drawn_and_its_text_stays_text(admin, nightly):
    reply = sketch(admin, nightly, {"name": "<b>", "target": "../../..", "on_error": "gone"}, {}).json()
    assert "<b>" not in reply["html"]
    assert words(reply["html"]).count("Choose a target") == 2
    assert sketch(admin, nightly, *[{}] * 1001).status_code == 400


def test_parameters_are_offered_to_those_who_may_run_the_target(admin, nightly):
    offer = {"name": "region", "required": False, "about": "Text; by default uk."}
    assert sketch(admin, nightly, {"target": "Fine"}).json()["parameters"] == {"0": [offer]}
    assert sketch(allowed(admin, "view"), nightly, {"target": "Fine"}).json()["parameters"] == {"0": []}


@given(st.lists(st.tuples(*[st.none() | st.integers(0, 7)] * 3), min_size=8, max_size=8))
def test_links_share_a_lane_only_if_they_end_alike(ends):
    wanted = [
        [Link(source, outcome, end) for outcome, end in zip(OUTCOMES, own, strict=True)]
        for source, own in enumerate(ends)
    ]
    gutter, stretches = lay_out(wanted), []
    for route in gutter.routes:
        if found := re.search(r"V(\d+)H(\d+)V(\d+)", route.line):
            start, lane, end = map(int, found.groups())
            assert lane < gutter.width
            stretches.append((lane, route.head, min(start, end), max(start, end)))
    for one, other in itertools.combinations(stretches, 2):
        assert one[0] != other[0] or one[1] == other[1] or one[3] < other[2] or other[3] < one[2]


def fan_out(admin, count):
    inputs = {"template": "/Sets/Fine", "instances": [{"region": f"r{n}"} for n in range(count)]}
    return admin.job("/Sets/Fan", {"name": "Go", "type": "start_jobs", "with": inputs})


def test_the_children_of_start_jobs_are_listed_on_their_parent(admin, nightly):
    fan_out(admin, 9)
    parent = admin.run("/Sets/Fan")["id"]
    page = markup(admin, "run", parent)
    assert len(re.findall(r'id="run-\d+"', page)) == 8
    assert f"{reverse('runs')}?parent={parent}" in links(page)
    viewer = Person("viewer")
    admin.grant("/Sets/Fan", "viewer", "view")
    assert "Child runs" not in markup(viewer, "run", parent)


def test_a_long_list_of_instances_opens_as_json(admin, nightly):
    form = Form(admin, "object_edit", fan_out(admin, 21)).open_cards()
    assert len(json.loads(form.fields["s0.with.instances~json"][0])) == 21
    assert form.save().json()["outcome"] == "unchanged"


def test_a_list_goes_from_json_to_rows_and_back_unchanged(admin):
    def switched(fields):
        about = {"list": "a.with.instances", "type": "start_jobs"}
        return admin.browser.post(reverse("editor_bulk"), dict(fields) | about).json()

    instances = [{"n": 1, "text": "1"}]
    rows = Controls(switched({"a.with.instances~json": json.dumps(instances)})["html"]).pairs
    grouped = {name: [value for other, value in rows if other == name] for name, _ in rows}
    [(_, text)] = Controls(switched(grouped)["html"]).pairs
    assert json.loads(text) == instances
    assert "not JSON" in switched({"a.with.instances~json": "[{"})["error"]
    assert "Only a list" in switched({"a.with.instances~json": "{}"})["error"]


def test_a_restarted_set_shows_the_members_that_it_took_over(admin, nightly):
    targets = {"first": "Fine", "second": "/Vault/Breaks", "third": "Fine"}
    admin.apply(job_set("/Sets/Strict", [{"name": name, "target": path} for name, path in targets.items()]))
    failed = admin.run("/Sets/Strict")["id"]
    assert "Failed in member second" in words(markup(admin, "run", failed))
    choices = {"failed_step": "skip", "revision": "original", "reason": "done by hand"}
    address = admin.browser.post(reverse("run_restart", args=[failed]), choices).url
    work()
    said = words(admin.browser.get(address).text)
    assert "first Succeeded reused" in said
    assert "second /Vault/Breaks Skipped by hand On success (taken): third." in said
