import tracemalloc

import pytest

from jobyard.steps.interpreter.journal import Journal
from tests.steps.library.sql.database import row_loop, sql_step


def test_children_run_for_each_row_in_order(database):
    database.result("CREATE TABLE t (n int)")
    run = database.prepare(
        [row_loop(f"SELECT n, 0 AS n FROM ({database.numbers(3)}) s WHERE n > ${{x}};")], x=1
    )
    assert run.advance().lines == ['{"n": 2, "n_2": 0}', '{"n": 3, "n_2": 0}']


def test_no_rows_means_no_passes(database):
    database.result("CREATE TABLE t (n int)")
    run = database.prepare([row_loop("SELECT * FROM t")]).advance()
    assert (run.state, run.lines) == ("succeeded", [])


def test_children_may_change_the_table_that_was_read(database):
    database.result("CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)")
    database.prepare([row_loop("SELECT n FROM t", sql_step("INSERT INTO t VALUES (%{row.n + 2})"))]).advance()
    assert database.column("SELECT n FROM t ORDER BY n") == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("backend", "query"),
    [
        ("sqlite", "DELETE FROM t RETURNING n"),
        ("sqlite", "WITH s AS (SELECT 1) DELETE FROM t RETURNING n"),
        ("sqlite", "PRAGMA user_version = 3"),
        ("postgresql", "WITH gone AS (DELETE FROM t RETURNING n) SELECT * FROM gone"),
        ("postgresql", "SELECT wipe()"),
        ("postgresql", "SELECT * INTO u FROM t"),
        ("mysql", "SELECT wipe()"),
        ("mysql", "CALL drop_it()"),
        ("mysql", "DROP TABLE t"),
    ],
)
def test_a_query_that_writes_is_refused(request, backend, query):
    database = request.getfixturevalue(backend)
    routines = {
        "postgresql": "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM t RETURNING 1'",
        "mysql": "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END;"
        "CREATE PROCEDURE drop_it() DROP TABLE t",
    }
    database.result(f"CREATE TABLE t (n int); INSERT INTO t VALUES (1); {routines.get(backend, '')}")
    assert "only reads" in database.prepare([row_loop(query)]).advance().error
    assert database.column("SELECT n FROM t") == [1]


def test_several_statements_are_refused(served):
    assert "one query" in served.prepare([row_loop("SELECT 1; SELECT 2")]).advance().error


def test_an_error_among_the_rows_fails_the_step_before_any_pass(database):
    database.result("CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)")
    failing = {
        "sqlite": "abs(-9223372036854775708 - n)",
        "postgresql": "1 / (100 - n)",
        "mysql": "(SELECT t.n FROM t WHERE s.n = 100)",
    }[database.backend]
    run = database.prepare([row_loop(f"SELECT {failing} AS a FROM ({database.numbers(100)}) s")]).advance()
    assert "The query failed" in run.error
    assert '"a"' not in run.log


def test_rows_are_streamed(database, monkeypatch):
    """A billion rows are asked for, so the first arrive only if nothing waits for the last."""
    database.result("SELECT 1")
    peaks = []

    def read_some(journal, loop, items, tick):
        tracemalloc.start()
        for _ in zip(range(2_000), items, strict=False):
            pass
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        return 0

    monkeypatch.setattr(Journal, "store_items", read_some)
    query = f"SELECT n, ${{wide}} AS wide FROM ({database.numbers(10**9)}) t"
    assert database.prepare([row_loop(query)], wide="x" * 50_000).advance().state == "succeeded"
    assert peaks[0] < 60_000_000  # of the 100 MB that were read
    if database.server:
        assert database.running() == []
