import subprocess
import sys

import pytest
from pydantic import ValidationError

from jobyard.steps.library.sql.connection import SqlSettings
from jobyard.steps.library.sql.url import Server, parse_url


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hush@db.example.com/dw",
        "postgresql://u:hush/x@db.example.com/dw",
        "postgresql://u:hush?x@db.example.com/dw",
        "postgresql://u:hush#@x@db.example.com/dw",
        "postgresql://u@db.example.com/dw?password=hush",
        "postgresql://u@db.example.com/dw?ssl%70assword=hush",
        "mysql://u@db.example.com/dw?passwd=hush",
        "mssql+pyodbc:///?odbc_connect=Server%3Ddb%3BPWD%3Dhush",
    ],
)
def test_a_password_in_the_url_is_refused_and_not_shown(url):
    with pytest.raises(ValidationError, match="password field") as refusal:
        SqlSettings(url=url)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "problem"),
    [
        ("db.example.com", "Write the URL as"),
        ("postgresql://u@db.example.com/dw%00", "Write the URL as"),
        ("postgresql://u@db example/dw", "not a name"),
        ("postgresql://u@db.example.com:99999/dw", "port"),
        ("postgresql://u@a,b/dw?port=1,2,3", "differ in length"),
        ("postgresql://u@db.example.com/dw?connect_timeout=0", "timeout"),
        ("postgresql+asyncpg://u@db.example.com/dw", "postgresql://"),
        ("mysql://u@db.example.com/dw?charset=sjis", "UTF-8"),
        ("sqlite://data.db", "sqlite:////path"),
        ("sqlite:///file:/data.db?uri=true", "only option"),
    ],
)
def test_a_bad_url_is_refused_with_the_cause(url, problem):
    with pytest.raises(ValidationError, match=problem):
        SqlSettings(url=url)


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:////srv/data.db",
        "postgresql:///dw",
        "postgres://u@LOCALHOST./dw",
        "postgresql://u@127.1/dw",
        "postgresql://u@[::1]:5432/dw",
        "postgresql://u@%2Frun%2Fpostgresql/dw",
        "postgresql://u@db.example.com,localhost/dw",
        "postgresql://u@db.example.com%2C127.0.0.1/dw",
        "postgresql://u@db.example.com,/dw",
        "postgresql://u@db.example.com/dw?host=/run/postgresql",
        "postgresql://u@db.example.com/dw?host=@abstract",
        "postgresql://u@db.example.com/dw?host=::1",
        "postgresql://u@/dw?host=db.example.com:5432&host=0.0.0.0:5432",
        "postgresql://u@db.example.com/dw?hostaddr=169.254.0.1",
        "postgresql://u@db.example.com/dw?passfile=/x",
        "postgresql://u@db.example.com/dw?service=x",
        "postgresql://u@db.example.com/dw?sslkey=/x",
        "postgresql://u@db.example.com/dw?sslrootcert=/x",
        "mysql://u@db.example.com/dw?unix_socket=/x",
        "mysql://u@db.example.com/dw?host=localhost",
        "mariadb://u@db.example.com/dw?local_infile=1",
        "mysql://u@db.example.com/dw?read_default_file=/x",
        "mssql+pyodbc://some_dsn",
    ],
)
def test_local_urls(url):
    assert SqlSettings(url=url).is_local()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u@db.example.com/dw?sslmode=verify-full&sslrootcert=system",
        "postgresql+psycopg://u@corp@a.example.com:5432,[2001:db8::1]:5433/dw?target_session_attrs=primary",
        "postgresql://db.example.com:5432/dw?user=me@corp",
        "mariadb://u@10.0.0.5/dw?charset=utf8mb4&ssl_verify_identity=true",
    ],
)
def test_remote_urls(url):
    settings = SqlSettings(url=url)
    assert not settings.is_local()
    assert not settings.opens_files()


def test_only_databases_without_a_server_open_files():
    urls = ["sqlite:////srv/a.db", "duckdb:////srv/a.db", "postgresql:///dw", "mssql://u@db.example.com/dw"]
    assert [SqlSettings(url=url).opens_files() for url in urls] == [True, True, False, False]


@pytest.mark.parametrize("place", ["a:1,b:2/dw", "/dw?host=a,b&port=1,2", "/dw?host=a:1&host=b:2"])
@pytest.mark.parametrize("backend", ["postgresql", "mysql"])
def test_several_hosts(backend, place):
    assert parse_url(f"{backend}://u@{place}").servers == (Server("a", 1), Server("b", 2))


def test_the_destination_changes_with_the_options_but_not_the_password():
    url = "postgresql://u@db.example.com/dw"
    assert SqlSettings(url=url, password="a").destination() == SqlSettings(url=url).destination()
    assert SqlSettings(url=f"{url}?host=other").destination() != SqlSettings(url=url).destination()


def test_checking_a_definition_imports_no_driver():
    script = """
import sys
from jobyard.steps.library.sql.template import compile_sql
from jobyard.steps.registry import connection_types
connection_types()["sql"].settings(url="postgresql://u@db.example.com/dw").is_local()
compile_sql("SELECT ${x}", {})
print(sorted({"sqlalchemy", "psycopg", "pymysql"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
