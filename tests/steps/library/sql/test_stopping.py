import contextlib
import gc
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobyard.steps.library.sql import session
from jobyard.steps.library.sql.postgresql import PostgresqlSession
from tests.steps.library.sql.database import Database, row_loop, sql_step

SLEEP = {"postgresql": "SELECT pg_sleep(900)", "mysql": "SELECT SLEEP(900)"}


def cancel_when(run, condition):
    with ThreadPoolExecutor() as pool:
        advancing = pool.submit(run.advance)
        while not (advancing.done() or condition()):
            time.sleep(0.01)
        run.cancel_requests = 1
        return advancing.result()


def cancel_in_sleep(database, steps):
    return cancel_when(database.prepare(steps), lambda: SLEEP[database.backend] in database.running())


@pytest.mark.parametrize("transaction", [True, False])
def test_cancel_stops_the_statement_and_all_after_it(served, transaction):
    served.result("CREATE TABLE t (n int)")
    block = f"INSERT INTO t VALUES (1); {SLEEP[served.backend]}; INSERT INTO t VALUES (2)"
    assert cancel_in_sleep(served, [sql_step(block, transaction=transaction)]).state == "cancelled"
    assert served.running() == []
    assert served.column("SELECT n FROM t") == ([] if transaction else [1])


def test_cancel_stops_a_query_before_its_first_row(served):
    assert cancel_in_sleep(served, [row_loop(SLEEP[served.backend])]).state == "cancelled"
    assert served.running() == []


def test_cancel_stops_a_query_among_its_rows(database):
    database.result("SELECT 1")
    run = database.prepare([row_loop(database.numbers(10**9))])
    assert cancel_when(run, lambda: run.items).state == "cancelled"
    assert not database.server or database.running() == []


def test_a_timeout_rolls_back(database):
    database.result("CREATE TABLE t (n int)")
    block = f"INSERT INTO t VALUES (1); {database.numbers(10**12)}"
    assert "timeout" in database.prepare([sql_step(block, options={"timeout": 0.3})]).advance().error
    assert database.rows("SELECT n FROM t") == []


def test_a_server_that_takes_no_cancel_is_cut_off(postgresql, monkeypatch):
    def unreachable(self):
        raise OSError

    monkeypatch.setattr(session, "CANCEL_SECONDS", 0)
    monkeypatch.setattr(PostgresqlSession, "cancel", unreachable)
    run = cancel_in_sleep(postgresql, [sql_step(SLEEP["postgresql"])])
    assert run.state == "cancelled"
    assert run.log.count("may still be running") == 1


def test_a_lost_connection_is_an_error(served):
    leave = {"postgresql": "SELECT pg_terminate_backend(pg_backend_pid())", "mysql": "KILL CONNECTION_ID()"}
    assert served.error(leave[served.backend]).startswith("Statement 1")


@pytest.mark.filterwarnings("error")
def test_a_connection_lost_among_the_rows_is_an_error(served, monkeypatch):
    sessions = []
    check = session.ServerSession.checked_servers
    monkeypatch.setattr(
        session.ServerSession, "checked_servers", lambda self: sessions.append(self) or check(self)
    )
    run = served.prepare([row_loop(served.numbers(10**9))])
    run.on_commit = lambda run: run.items and sessions[0].cut()
    assert "The query failed" in run.advance().error
    sessions.clear()
    gc.collect()


def test_waiting_for_a_sqlite_lock_can_be_stopped_and_has_an_end(sqlite, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "data.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        sqlite.url += "?timeout=900"
        assert (
            "timeout"
            in sqlite.prepare([sql_step("SELECT * FROM t", options={"timeout": 0.1})]).advance().error
        )
        sqlite.url = sqlite.url.replace("=900", "=1")
        assert "database is locked" in sqlite.error("CREATE TABLE t (n int)")


@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_a_silent_server_times_out_and_does_not_hold_up_a_stop(backend):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{backend}://u@127.0.0.1:{silent.getsockname()[1]}/db?connect_timeout="
        assert "connection timeout expired" in Database(backend, url + "1").error("SELECT 1")
        run = Database(backend, url + "900").prepare([sql_step("SELECT 1", options={"timeout": 0.1})])
        assert "within its timeout" in run.advance().error
