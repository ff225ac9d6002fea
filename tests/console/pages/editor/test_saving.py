import pytest
from django.urls import reverse

from jobyard.console.tree.models import Node
from jobyard.console.tree.secrets import secrets_of
from tests.support.forms import Form
from tests.support.local import Person

LOG = {"name": "Say", "type": "log", "with": {"message": "hello"}}


def stored(path):
    return Node.objects.get(path=path).definition


def problems(reply, status=400):
    assert reply.status_code == status, reply.text
    return {problem["control"]: problem["message"] for problem in reply.json()["problems"]}


@pytest.fixture
def folder(admin):
    return admin.apply({"kind": "folder", "path": "/Team"})


def test_a_folder_is_made_with_typed_variables_and_a_secret(admin, folder):
    rows = {
        "d.variables~rows": ["a", "b", "blank", "c"],
        "d.variables.a~key": "text",
        "d.variables.a": "1",
        "d.variables.b~key": "number",
        "d.variables.b": "1",
        "d.variables.b~as": "json",
        "d.variables.c~key": "empty",
        "d.secrets~rows": "a",
        "d.secrets.a~key": "key",
        "d.secrets.a": "hunter2",
    }
    reply = Form(admin, "object_new", folder, "folder").save({"name": " Feeds ", "close": "1", **rows})
    node = Node.objects.get(path="/Team/Feeds")
    assert reply.json()["location"] == reverse("object", args=[node.pk])
    assert node.definition == {"variables": {"text": "1", "number": 1, "empty": ""}, "secrets": {"key": None}}
    assert secrets_of(node) == {"key": "hunter2"}


def test_the_outline_alone_decides_order_and_nesting(admin, folder):
    form = (
        Form(admin, "object_new", folder, "job")
        .add_card("a", "log")
        .add_card("b", "if")
        .add_card("c", "for_loop")
    )
    outline = ["c", "steps", "b", "steps", "end", "else", "a", "end", "end"]
    typed = {
        "a.with.message": "one\r\ntwo",
        "b.with.condition": "%{i > 1}",
        "c.with.end": "3",
        "a.retries": "2",
    }
    assert form.save({"name": "Job", "outline": outline, "b.enabled": None, **typed}).status_code == 200
    log = {"name": "Log", "type": "log", "with": {"message": "one\ntwo"}, "retries": 2}
    branch = {"name": "If", "type": "if", "with": {"condition": "%{i > 1}"}, "enabled": False, "else": [log]}
    assert stored("/Team/Job") == {
        "steps": [{"name": "ForLoop", "type": "for_loop", "with": {"end": 3}, "steps": [branch]}]
    }


def test_booleans_choices_lists_and_mappings_take_macros(admin, folder):
    form = Form(admin, "object_new", folder, "job").add_card("a", "for_each_file").add_card("b", "shell")
    typed = {"name": "Job", "a.with.directory": "/tmp", "b.with.command": "true"}
    for name in ("a.with.recursive", "a.with.order", "b.with.success_codes", "b.with.environment"):
        typed |= {f"{name}~is-macro": "on", f"{name}~macro": "${run_id}"}
    assert form.save(typed).status_code == 200
    assert [step["with"] for step in stored("/Team/Job")["steps"]] == [
        {"directory": "/tmp", "recursive": "${run_id}", "order": "${run_id}"},
        {"command": "true", "environment": "${run_id}", "success_codes": "${run_id}"},
    ]
    assert "b.with.substitute~macro" not in form.fields  # it is Fixed


def test_each_problem_names_its_control_even_in_a_card_not_opened(admin):
    loop = {
        "name": "Loop",
        "type": "for_loop",
        "with": {"end": 2},
        "steps": [LOG | {"with": {"message": "%{i}"}}],
    }
    form = Form(admin, "object_edit", admin.job("/Job", loop))
    reply = form.save({"outline": ["s1", "s0"]})
    assert "no variable or earlier step 'i'" in problems(reply)["s1.with.message"]
    assert "Say, Message" in reply.json()["html"]
    assert problems(
        form.open_cards().save({"s0.with.end": "", "s1.timeout": "soon", "s1.name": "LOOP"})
    ).keys() == {
        "s0.with.end",
        "s1.timeout",
        "s1.name",
    }


def test_rows_that_cannot_be_read_are_all_reported(admin, folder):
    rows = {
        "d.variables~rows": ["a", "b", "c", "d"],
        "d.variables.a~key": "x",
        "d.variables.a": "{oops",
        "d.variables.a~as": "json",
        "d.variables.b~key": "x",
        "d.variables.c": "nameless",
        "d.variables.d~key": "huge",
        "d.variables.d": "1e999",
        "d.variables.d~as": "json",
    }
    found = problems(Form(admin, "object_new", folder, "folder").save(rows))
    assert found.pop("d.variables.a").startswith("This is not JSON")
    assert found.pop("d.variables.d").startswith("This is not JSON")
    assert found == {
        "name": "Give it a name.",
        "d.variables.b~key": "'x' is given twice.",
        "d.variables.c~key": "Give this value a name.",
    }


@pytest.mark.parametrize(("name", "message"), [("team", "exists already"), ("a/b", "no / in it")])
def test_a_bad_name_is_refused_beside_the_name(admin, folder, name, message):
    form = Form(admin, "object_new", Node.objects.get(path="/").pk, "job")
    assert message in problems(form.save({"name": name}))["name"]


@pytest.mark.parametrize(
    "changes",
    [
        {"outline": ["s0", "s0"]},
        {"outline": ["end"]},
        {"outline": ["s0", "steps"]},
        {"outline": ["nobody"]},
        {"s0~kept": "[1]"},
        {"based_on": None},
        {"d.variables~rows": ["a.b"]},
    ],
)
def test_a_damaged_form_saves_nothing(admin, changes):
    assert "incomplete" in problems(Form(admin, "object_edit", admin.job("/Job", LOG)).save(changes))[""]
    assert stored("/Job") == {"steps": [LOG]}


def test_steps_nested_too_deep_are_refused(admin):
    cards = [f"g{number}" for number in range(2_000)]
    outline = [mark for card in cards for mark in (card, "steps")] + ["end"] * len(cards)
    fields = {f"{card}.type": "group" for card in cards} | {"outline": outline}
    assert "nest more than" in problems(Form(admin, "object_edit", admin.job("/Job")).save(fields))["d.steps"]


def test_after_a_conflict_only_the_named_revision_is_overwritten(admin):
    form = Form(admin, "object_edit", admin.job("/Job", LOG))
    admin.job("/Job", LOG, description="second")
    reply = form.save({"d.description": "mine"})
    assert "saved revision 2" in problems(reply, 409)[""]
    assert 'name="overwrite" value="2"' in reply.json()["html"]
    admin.job("/Job", LOG, description="third")
    assert form.save({"d.description": "mine", "overwrite": "2"}).status_code == 409
    assert form.save({"d.description": "mine", "overwrite": "3"}).json()["revision"] == 4
    assert stored("/Job")["description"] == "mine"


def test_a_secret_is_kept_replaced_or_removed_and_never_sent(admin, folder):
    url = "postgresql://loader@db.example.com/dw"
    typed = {"name": "Database", "d.type": "sql", "d.with.sql.url": url, "d.with.sql.password": "hunter2"}
    assert Form(admin, "object_new", folder, "connection").save(typed).status_code == 200
    node = Node.objects.get(path="/Team/Database")
    form = Form(admin, "object_edit", node.pk)
    assert "hunter2" not in form.html
    assert (
        "give this secret again" in problems(form.save({"d.with.sql.url": f"{url}2"}))["d.with.sql.password"]
    )
    refused = form.save({"d.with.sql.url": "nonsense", "d.with.sql.password": "swordfish"})
    assert "d.with.sql.url" in problems(refused)
    assert "swordfish" not in refused.text
    assert form.save({"d.description": "x"}).json()["revision"] == 2
    assert secrets_of(node) == {"password": "hunter2"}
    form.save({"based_on": "2", "d.with.sql.password": "swordfish"})
    assert secrets_of(node) == {"password": "swordfish"}
    form.save({"based_on": "3", "d.with.sql.password~remove": "on"})
    assert secrets_of(node) == {}


def test_closing_a_job_with_no_enabled_step_warns(admin):
    reply = Form(admin, "object_edit", admin.job("/Job", LOG)).save({"s0.enabled": None, "close": "1"})
    assert "No step is enabled" in admin.browser.get(reply.json()["location"]).text


@pytest.mark.parametrize(("rights", "status"), [((), 404), (("read",), 403), (("edit",), 403)])
def test_the_form_needs_both_edit_and_read(admin, rights, status):
    ann, job = Person("ann"), admin.job("/Job", LOG)
    admin.grant("/Job", "ann", *rights)
    page = ann.browser.get(reverse("object_edit", args=[job]))
    assert page.status_code == status
    assert "hello" not in page.text
    assert ann.browser.post(reverse("object_edit", args=[job]), {"based_on": "1"}).status_code == status
    assert stored("/Job") == {"steps": [LOG]}


def test_creating_needs_create_and_a_queue_an_administrator(admin, folder):
    ann = Person("ann")

    def status(kind):
        return ann.browser.get(reverse("object_new", args=[folder, kind])).status_code

    assert status("job") == 404
    admin.grant("/Team", "ann", "edit", "read")
    assert status("job") == 403
    admin.grant("/Team", "ann", "create")
    assert (status("job"), status("queue"), status("nonsense")) == (200, 403, 404)
    form = Form(ann, "object_new", folder, "job")
    assert "edit" not in form.save({"name": "Blind"}).json()["location"]
    reply = form.add_card("a", "shell").save({"name": "Job", "a.with.command": "id"})
    assert "needs the right 'host'" in problems(reply, 403)[""]
