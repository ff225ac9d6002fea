"""Suggestions, the macro reference, Conceal, and YAML in and out."""

import html
import re

import pytest
from django.urls import reverse

from jobyard.console.tree.models import Node
from tests.support.forms import Form
from tests.support.local import Person


@pytest.fixture
def ann(admin):
    return Person("ann")


def test_pickers_suggest_only_what_could_be_saved(admin, ann):
    settings = {"type": "sql", "with": {"url": "postgresql://db.example.com/dw"}}
    granted = {"Hidden": (), "Seen": ("view",), "Usable": ("use",), "Shareable": ("use", "grant")}
    for name, rights in granted.items():
        admin.apply({"kind": "connection", "path": f"/Data/{name}", **settings})
        admin.grant(f"/Data/{name}", "ann", *rights)
    job = admin.job("/Team/Job")
    admin.grant("/Team", "ann", "edit", "read")

    def suggested(node_id, control, words=""):
        page = Form(ann, "object_edit", node_id).html
        query = html.unescape(re.search(rf'name="{control}[^"]*"[^>]*data-picks="([^"]+)"', page)[1])
        return [
            path for path, _ in ann.browser.get(f"/editor/suggestions/?{query}&q={words}").json()["objects"]
        ]

    assert suggested(job, "d.queue") == ["/Queues/Default"]
    assert suggested(job, "d.associations") == ["/Data/Shareable", "/Data/Usable", "/Team"]
    assert suggested(job, "d.associations", "usa") == ["/Data/Usable"]
    assert suggested(Node.objects.get(path="/Team").pk, "d.associations") == ["/Data/Shareable"]


def test_the_reference_names_only_variables_that_may_be_read(admin, ann):
    admin.apply({"kind": "folder", "path": "/Team", "variables": {"payroll_host": "x"}})
    job = admin.job(
        "/Team/Job", variables={"inbox": "/srv"}, secrets={"key": "hunter2"}, parameters=[{"name": "day"}]
    )
    url = reverse("editor_reference", args=[job])
    assert ann.browser.get(url).status_code == 404
    admin.grant("/Team/Job", "ann", "edit", "read")
    shown = ann.browser.get(url).json()["html"]
    assert all(text in shown for text in ("${inbox}", "${key}", "${day}", "${business_date}", "upper("))
    assert "payroll_host" not in shown
    assert "hunter2" not in shown
    assert "${payroll_host}" in admin.browser.get(url).json()["html"]


def test_a_new_job_conceals_in_its_folder_if_allowed(admin, ann):
    folder = admin.apply({"kind": "folder", "path": "/Team"})
    url = reverse("editor_conceal", args=[folder])
    admin.grant("/Team", "ann", "create")
    assert "Save this job first" in Form(ann, "object_new", folder, "job").html
    assert ann.browser.post(url, {"value": "hunter2"}).status_code == 403
    admin.grant("/Team", "ann", "create", "edit", "use")
    form = Form(ann, "object_new", folder, "job").add_card("a", "log")
    assert url in form.html
    macro = ann.browser.post(url, {"value": "hunter2"}).json()["macro"]
    assert (
        form.save({"name": "Job", "a.with.message": f"%{{length({macro[2:-1]})}} {macro}"}).status_code == 200
    )
    log = admin.log(admin.run("/Team/Job")["id"])
    assert "7 " in log
    assert "hunter2" not in log


def test_a_preview_changes_nothing_and_an_export_applies_unchanged(admin):
    text = "kind: folder\npath: /Données\nsecrets: {key: hunter2}\n"
    preview = admin.browser.post(reverse("apply"), {"text": text})
    assert "1 would be created" in preview.json()["html"]
    assert not Node.objects.filter(path="/Données").exists()
    assert "1 created" in admin.browser.post(reverse("apply"), {"text": text, "apply": "1"}).json()["html"]
    export = admin.browser.get(reverse("object_export", args=[Node.objects.get(path="/Données").pk]))
    assert export["Content-Disposition"] == "attachment; filename*=utf-8''Donn%C3%A9es.yaml"
    assert "hunter2" not in export.text
    again = admin.browser.post(reverse("apply"), {"text": export.text, "apply": "1"})
    assert "1 unchanged" in again.json()["html"]


def test_applying_names_the_line_or_the_missing_right(admin, ann):
    text = "kind: job\npath: /Job\nsecrets: {key: hunter2}\nsteps:\n  - {name: <b>, type: lgo}\n"
    reply = admin.browser.post(reverse("apply"), {"text": text, "apply": "1"})
    assert reply.status_code == 400
    assert 'data-line="5"' in reply.json()["html"]
    assert "<b>" not in reply.text
    assert "hunter2" not in reply.text
    admin.grant("/", "ann", "view")
    reply = ann.browser.post(reverse("apply"), {"text": "{kind: job, path: /Job}"})
    assert reply.status_code == 403
    assert "create" in reply.json()["html"]
    assert ann.browser.get(reverse("object_export", args=[Node.objects.get(path="/").pk])).status_code == 403
