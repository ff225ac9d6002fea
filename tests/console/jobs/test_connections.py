import pytest

from jobyard.console.tree.models import Node
from jobyard.console.tree.secrets import secrets_of
from tests.steps.harness import step
from tests.steps.shapes import say

DENIED = "Access denied (UseAssociation)"


def database(path, url, **settings):
    return {"kind": "connection", "path": path, "type": "sql", "with": {"url": url, **settings}}


@pytest.fixture
def databases(admin, tmp_path):
    admin.apply(*(database(f"/Data/{name}", f"sqlite:///{tmp_path}/{name}.db") for name in ("One", "Two")))


def choosing(admin, **definition):
    query = step("Query", "sql", connection="${db}", statement="select 1 as n")
    admin.job("/Work/Job", query, parameters=[{"name": "db"}], **definition)
    return lambda chosen: admin.run("/Work/Job", parameters={"db": chosen})["error"]


def test_rows_go_from_one_database_to_another(admin, databases):
    admin.job(
        "/Data/Copy",
        step(
            "Fill",
            "sql",
            connection="One",
            statement="create table t (name); insert into t values ('O''Brien'), ('b')",
        ),
        step("Make", "sql", connection="Two", statement="create table t (name)"),
        step(
            "Rows",
            "for_each_row",
            {"steps": [step("Put", "sql", connection="Two", statement="insert into t values (%{row.name})")]},
            connection="One",
            query="select name as Name from t",
        ),
        step("Read", "sql", connection="Two", statement="select name from t"),
        outputs={"rows": "=%{Read.rows}"},
    )
    assert admin.run("/Data/Copy")["outputs"] == {"rows": [{"name": "O'Brien"}, {"name": "b"}]}


def test_what_a_run_chooses_must_be_associated(admin, databases):
    error_with = choosing(admin, associations=["/Data/One"])
    assert error_with("/Data/One") is error_with("../data/one") is None
    two = Node.objects.get(key="/data/two").pk
    for chosen in ("/Data/Two", f"#{two}", "/Data/Missing", "/../..", ""):
        assert DENIED in error_with(chosen)


def test_associations_come_from_folders_and_object_lists_too(admin, databases):
    error_with = choosing(admin)
    admin.apply({"kind": "object_list", "path": "/List", "members": ["/Data/Two"]})
    assert DENIED in error_with("/Data/Two")
    admin.apply({"kind": "folder", "path": "/Work", "associations": ["/List"]})
    assert error_with("/Data/Two") is None
    assert DENIED in error_with("/Data/One")
    assert "not a connection" in error_with("/List")


def test_an_omitted_secret_is_kept_unless_the_destination_changes(admin):
    url = "postgresql://loader@db.example.com/dw"
    node = Node.objects.get(pk=admin.apply(database("/Db", url, password="first secret")))
    admin.apply(database("/Db", url) | {"description": "edited"})
    assert admin.ok(admin.get(f"objects/{node.pk}/"))["with"] == {"url": url, "password": None}
    assert secrets_of(node) == {"password": "first secret"}

    elsewhere = url.replace("db.", "other.")
    assert "give this secret again" in admin.post("apply/", json=database("/Db", elsewhere)).text
    admin.apply(database("/Db", elsewhere, password=""))
    assert secrets_of(node) == {}


def test_a_password_in_the_url_is_refused_without_being_echoed(admin):
    reply = admin.post("apply/", json=database("/Db", "postgresql://loader:hunter2@db.example.com/dw"))
    assert reply.status_code == 400
    assert "hunter2" not in reply.text


def test_the_secrets_of_a_jobs_connections_are_masked_from_its_first_step(admin):
    admin.apply(database("/Db", "postgresql://loader@db.example.com/dw", password="first secret"))
    unused = step("Query", "sql", {"enabled": False}, connection="/Db", statement="select 1")
    admin.job("/Job", say("s", "it is ${word}"), unused, parameters=[{"name": "word"}])
    assert admin.log(admin.run("/Job", parameters={"word": "first secret"})["id"]) == "it is ********\n"
