import socket
import sys

import pytest
from sqlalchemy.dialects import registry

from jobyard.steps import network
from tests.steps.library.sql.database import Database, row_loop


@pytest.fixture
def look_ups(monkeypatch):
    """Makes db.test lead to loopback, and lists the times that it was looked up."""
    real, asked = socket.getaddrinfo, []

    def getaddrinfo(host, *arguments, **options):
        if host == "db.test":
            asked.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


def test_a_local_url_needs_the_host_right(database):
    database.may_be_local = False
    assert "host right" in database.error("SELECT 1")


def test_a_name_that_leads_to_loopback_needs_the_host_right(served, look_ups):
    served.url = served.server.url(served.name, "db.test")
    assert served.value("SELECT 1") == 1
    served.may_be_local = False
    assert "loopback" in served.error("SELECT 1")


def test_the_address_that_was_checked_is_the_one_used(served, look_ups, monkeypatch):
    monkeypatch.setattr(network, "is_local_address", lambda address: False)
    served.url, served.may_be_local = served.server.url(served.name, "db.test"), False
    assert served.value("SELECT 1") == 1
    assert look_ups == ["db.test"]


def test_the_workers_own_credentials_are_not_used(postgresql, monkeypatch, tmp_path):
    passfile = tmp_path / ".pgpass"
    passfile.write_text("*:*:*:*:" + postgresql.password.replace(":", r"\:"), encoding="utf-8")
    passfile.chmod(0o600)
    (tmp_path / "services").write_text(f"[own]\npassword={postgresql.password}\n", encoding="utf-8")
    ambient = {"HOME": tmp_path, "PGPASSFILE": passfile, "PGPASSWORD": postgresql.password}
    for name, value in (ambient | {"PGSERVICE": "own", "PGSERVICEFILE": tmp_path / "services"}).items():
        monkeypatch.setenv(name, str(value))
    postgresql.password = None
    assert "no password supplied" in postgresql.error("SELECT 1")
    postgresql.url += f"?passfile={passfile}"
    assert postgresql.value("SELECT 1") == 1


def test_a_wrong_password_is_reported_and_not_shown(served):
    served.password = "hush"
    error = served.error("SELECT 1")
    assert error.startswith("Could not connect to 'Db'")
    assert "password" in error
    assert "hush" not in error


def test_a_socket(served):
    directory = served.server.directory
    option = f"host={directory}" if served.backend == "postgresql" else f"unix_socket={directory}/socket"
    served.url = f"{served.server.url(served.name, '')}?{option}"
    assert served.value("SELECT 1") == 1


def test_the_next_host_is_tried(postgresql):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        postgresql.url = postgresql.url.replace("@", f"@127.0.0.1:{closed.getsockname()[1]},")
        assert postgresql.value("SELECT 1") == 1


def test_tls_is_used_when_the_server_offers_it(served):
    query = {
        "postgresql": "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()",
        "mysql": "SHOW STATUS LIKE 'Ssl_version'",
    }[served.backend]
    assert "TLS" in str(served.rows(query))


def test_tls_checks_the_certificate_and_the_name(served, look_ups):
    verify, authority, plain = {
        "postgresql": ("sslmode=verify-full", "sslrootcert", "sslmode=disable"),
        "mysql": ("ssl_verify_identity=true", "ssl_ca", "ssl_disabled=true"),
    }[served.backend]
    trusting = f"{verify}&{authority}={served.server.certificate}"

    def attempt(host, options):
        served.url = f"{served.server.url(served.name, host)}?{options}"
        return served.run("SELECT 1")

    assert attempt("db.test", trusting).state == "succeeded"
    assert attempt("db.test", plain).state == "succeeded"
    assert "certificate" in attempt("127.0.0.1", trusting).error
    assert "certificate" in attempt("db.test", verify).error


def test_mysql_sends_no_local_file_unless_the_url_allows_it(mysql, tmp_path):
    (tmp_path / "numbers").write_text("1\n2\n")
    mysql.result("CREATE TABLE t (n int)")
    load = f"LOAD DATA LOCAL INFILE '{tmp_path}/numbers' INTO TABLE t"
    assert "local infile" in mysql.error(load)
    mysql.url += "?local_infile=1"
    assert mysql.result(load)["row_count"] == 2


@pytest.mark.parametrize(
    ("backend", "driver", "extra"),
    [
        ("postgresql", "psycopg", "postgresql"),
        ("mysql", "pymysql", "mysql"),
        ("mssql", "pymssql", "sqlserver"),
    ],
)
def test_a_missing_driver_names_the_extra(monkeypatch, backend, driver, extra):
    monkeypatch.setitem(sys.modules, driver, None)
    assert f"jobyard[{extra}]" in Database(backend, f"{backend}://u@db.test/dw").error("SELECT 1")


def test_an_unknown_dialect_is_named():
    assert "no dialect 'postgress'" in Database("", "postgress://u@db.test/dw").error("SELECT 1")


@pytest.mark.parametrize(
    ("backend", "module", "dialect"),
    [("sqlite", "pysqlite", "SQLiteDialect_pysqlite"), ("postgresql", "psycopg", "PGDialect_psycopg")],
)
def test_any_other_sqlalchemy_dialect_works(request, backend, module, dialect):
    registry.register(f"other{backend}", f"sqlalchemy.dialects.{backend}.{module}", dialect)
    database = request.getfixturevalue(backend)
    database.url = f"other{database.url}"
    database.result("CREATE TABLE t (%{identifier(name)} text, d date)", name="5%", transaction=False)
    assert database.result("INSERT INTO t VALUES ('%${x}', '2024-01-02')", x="'")["row_count"] == 1
    assert "nope" in database.error("DELETE FROM t; SELECT nope")
    run = database.prepare([row_loop("SELECT * FROM t WHERE \"5%\" LIKE '%' AND 1 = ${n}")], n=1).advance()
    assert run.lines == ['{"5%": "%\'", "d": "2024-01-02"}']
