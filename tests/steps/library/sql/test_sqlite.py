import pytest

from tests.steps.harness import make_host
from tests.steps.library.sql.database import row_loop


@pytest.fixture
def home(sqlite, tmp_path):
    directory = tmp_path / "home"
    directory.mkdir()
    (tmp_path / "link").symlink_to(directory)
    sqlite.host = make_host(directory)
    return directory


def test_only_the_sql_step_creates_the_file(sqlite, tmp_path):
    sqlite.url = f"sqlite:///{tmp_path}/a%20b%3F.db"
    assert "does not exist" in sqlite.prepare([row_loop("SELECT 1")]).advance().error
    assert list(tmp_path.iterdir()) == []
    sqlite.result("CREATE TABLE t (n int)")
    assert [path.name for path in tmp_path.iterdir()] == ["a b?.db"]


def test_the_file_cannot_lie_in_jobyards_home(sqlite, home, tmp_path):
    sqlite.url = f"sqlite:///{tmp_path}/link/a.db"
    assert "Jobyard's own directory" in sqlite.error("SELECT 1")


@pytest.mark.parametrize(
    ("statement", "refusal"),
    [
        ("ATTACH '{home}/a.db' AS a", "own directory"),
        ("ATTACH DATABASE '${{outside}}/link/a.db' AS a", "own directory"),
        ("ATTACH 'home/a.db' AS a", "own directory"),
        ("ATTACH 'file:{home}/a.db' AS a", "URI"),
        ("ATTACH ${{outside}} || '/home/a.db' AS a", "expression"),
        (
            "ATTACH '${{outside}}/b.db' AS a; DETACH a; ATTACH '${{outside}}/home/a.db' AS a",
            "own directory",
        ),
        ("VACUUM INTO '{home}/a.db'", "own directory"),
        ("VACUUM INTO ${{outside}} || '/home/a.db'", "own directory"),
        ("PRAGMA temp_store_directory = '{home}'", "whole worker"),
    ],
)
def test_no_statement_reaches_jobyards_home(sqlite, home, tmp_path, monkeypatch, statement, refusal):
    monkeypatch.chdir(tmp_path)
    assert refusal in sqlite.error(statement.format(home=home), transaction=False, outside=str(tmp_path))
    assert list(home.iterdir()) == []


def test_other_files_can_be_written_and_attached(sqlite, home, tmp_path):
    copy = str(tmp_path / "copy.db")
    sqlite.result("CREATE TABLE t AS SELECT 5 AS n; VACUUM INTO ${copy}", transaction=False, copy=copy)
    assert sqlite.value("ATTACH '${copy}' AS c; SELECT n FROM c.t", copy=copy) == 5


def test_a_queue_with_its_own_user_is_refused(sqlite):
    sqlite.host = make_host(run_as="batch")
    assert "worker's own rights" in sqlite.error("SELECT 1")


def test_foreign_keys_can_be_turned_on_at_the_top_of_a_block(sqlite):
    sqlite.result("CREATE TABLE a (n int PRIMARY KEY); CREATE TABLE b (n int REFERENCES a)")
    assert "FOREIGN KEY" in sqlite.error("PRAGMA foreign_keys = ON; INSERT INTO b VALUES (1)")
