"""Throwaway PostgreSQL and MariaDB servers on loopback. Import the fixtures into a conftest."""

import contextlib
import functools
import itertools
import os
import pwd
import signal
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.programs import require

USER = "tester"
PASSWORD = "s3cret pä:ss/@"
_database_numbers = itertools.count(1)


@dataclass(frozen=True)
class DatabaseServer:
    scheme: str
    port: int
    directory: Path  # holds its socket
    user: str = USER
    password: str = PASSWORD

    @property
    def certificate(self):
        """Self-signed, for the name db.test."""
        return self.directory / "certificate"

    def url(self, database, host="127.0.0.1"):
        """Without the password."""
        return f"{self.scheme}://{self.user}@{host}:{self.port}/{database}"

    def connect(self, database=None):
        """A DB-API connection that commits each statement."""
        options = {"host": "127.0.0.1", "port": self.port, "user": self.user, "autocommit": True}
        if self.scheme == "postgresql":
            import psycopg

            return psycopg.connect(dbname=database or "postgres", password=self.password, **options)
        import pymysql

        return pymysql.connect(
            database=database, password=self.password.encode(), ssl_disabled=True, **options
        )

    def create_database(self):
        name = f"test_{next(_database_numbers)}"
        with self.connect() as connection:
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return name


@pytest.fixture(scope="session")
def postgresql_server():
    psycopg = pytest.importorskip("psycopg")
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    initdb, postgres = require("initdb", *versions), require("postgres", *versions)
    with _workplace() as (directory, start):
        data = directory / "data"
        (directory / "password").write_text(PASSWORD, encoding="utf-8")
        (directory / "password").chmod(0o644)
        options = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
        _finish(start([initdb, data, f"--username={USER}", "--pwfile=password", *options]), directory)
        server = DatabaseServer("postgresql", _free_port(), directory)
        settings = ["--listen_addresses=127.0.0.1", "--timezone=UTC", "--shared_buffers=32MB"]
        settings += ["--ssl=on", f"--ssl_cert_file={server.certificate}", f"--ssl_key_file={directory}/key"]
        process = start([postgres, "-D", data, "-p", str(server.port), "-k", directory, "-F", *settings])
        with _serving(server, process, psycopg.OperationalError, signal.SIGINT):
            yield server


@pytest.fixture(scope="session")
def mariadb_server():
    pymysql = pytest.importorskip("pymysql")
    install, mariadbd = require("mariadb-install-db"), require("mariadbd", "/usr/sbin")
    with _workplace() as (directory, start):
        options = ["--no-defaults", f"--datadir={directory}/data", "--innodb-log-file-size=8M"]
        _finish(start([install, *options, "--skip-test-db", "--skip-name-resolve"]), directory)
        (directory / "users.sql").write_text(
            f"SET NAMES utf8mb4;\nGRANT ALL ON *.* TO {USER} IDENTIFIED BY '{PASSWORD}';\n",
            encoding="utf-8",
        )
        (directory / "users.sql").chmod(0o644)
        server = DatabaseServer("mysql", _free_port(), directory)
        options += [f"--port={server.port}", "--bind-address=127.0.0.1", f"--socket={directory}/socket"]
        options += [f"--init-file={directory}/users.sql", "--character-set-server=utf8mb4"]
        options += [f"--ssl-cert={server.certificate}", f"--ssl-key={directory}/key"]
        process = start([mariadbd, *options, "--skip-name-resolve", "--innodb-flush-log-at-trx-commit=0"])
        with _serving(server, process, pymysql.OperationalError, signal.SIGTERM):
            yield server


@contextlib.contextmanager
def _workplace():
    """A directory, and a way to start programs in it. Neither server will run as root."""
    with tempfile.TemporaryDirectory(prefix="jobyard-db-") as name, Path(name, "log").open("w") as log:
        account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(name, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        options = {"cwd": name, "env": {"PATH": os.defpath, "HOME": name, "TMPDIR": name}, **account}
        start = functools.partial(subprocess.Popen, stdout=log, stderr=log, **options)
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
        names = ["-subj", "/CN=db.test", "-addext", "subjectAltName=DNS:db.test"]
        _finish(start([require("openssl"), *request.split(), *names]), Path(name))
        yield Path(name), start


def _finish(process, directory):
    assert process.wait() == 0, (directory / "log").read_text()


@contextlib.contextmanager
def _serving(server, process, not_ready, stop_signal):
    try:
        deadline = time.monotonic() + 60
        while True:
            try:
                server.connect().close()
                break
            except not_ready:
                alive = process.poll() is None and time.monotonic() < deadline
                assert alive, (server.directory / "log").read_text()
                time.sleep(0.05)
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
