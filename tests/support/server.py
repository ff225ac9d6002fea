"""A real `jobyard serve`, on loopback."""

import hashlib
import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import psutil
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from websockets.sync.client import connect

COMMAND = Path(sys.executable).with_name("jobyard")
PASSWORD = "a long test password"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=30):
    """Polls until `check` gives something true, and gives that."""
    until = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < until, f"never came true: {check}"
        time.sleep(0.02)
    return value


def gate(directory, name="open"):
    """Shell code that waits until the test creates this file."""
    return f"until [ -e {directory}/{name} ]; do sleep 0.02; done"


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Calls:
    """REST shortcuts, for any client that has `get` and `post` under /api/v1/."""

    def ok(self, reply):
        assert reply.status_code < 300, f"{reply.status_code}: {reply.text}"
        return reply.json()

    def apply(self, *documents):
        """Gives the id of the last object."""
        return self.ok(self.post("apply/", json=list(documents)))["results"][-1]["id"]

    def job(self, path, *steps, **definition):
        return self.apply({"kind": "job", "path": path, "steps": list(steps), **definition})

    def grant(self, path, user, *rights):
        self.ok(self.post("grants/", json={"path": path, "user": user, "rights": list(rights)}))

    def submit(self, target, **body):
        return self.ok(self.post("runs/", json={"target": target, **body}))["id"]

    def read(self, run_id):
        return self.ok(self.get(f"runs/{run_id}/"))

    def steps(self, run_id):
        return self.ok(self.get(f"runs/{run_id}/steps/"))["results"]

    def log(self, run_id):
        reply = self.get(f"runs/{run_id}/log/")
        assert reply.status_code == 200, reply.text
        return reply.text


class Api(Calls, httpx2.Client):
    def __init__(self, url, token):
        self.url, self.token = url, token
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=f"{url}/api/v1/", headers=headers, timeout=90, trust_env=False)

    def finish(self, run_id):
        run = self.ok(self.get(f"runs/{run_id}/?wait=60"))
        assert run["finished_at"], run
        return run

    def run(self, target, **body):
        return self.finish(self.submit(target, **body))

    def until_state(self, run_id, state):
        eventually(lambda: self.read(run_id)["state"] == state)

    def until_logged(self, run_id, text):
        eventually(lambda: text in self.log(run_id))

    def socket(self, run_id, offset=0, **options):
        options.setdefault("additional_headers", {"Authorization": f"Bearer {self.token}"})
        url = f"{self.url.replace('http', 'ws', 1)}/ws/runs/{run_id}/?offset={offset}"
        return connect(url, proxy=None, max_size=None, **options)


class Server:
    """`admin` is the administrator's REST client. Every account has the password PASSWORD."""

    def __init__(self, home, *arguments, command=COMMAND, **environment):
        self.home, self.arguments, self.command = home, arguments, command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.output_file = home.with_name(f"{home.name}.log")
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home.parent),
            "JOBYARD_HOME": str(home),
            "JOBYARD_ADMIN_PASSWORD": PASSWORD,
            "JOBYARD_TIME_ZONE": "UTC",
            **environment,
        }
        self.process = self.admin = None

    def start(self):
        with self.output_file.open("ab") as output:
            self.process = subprocess.Popen(
                [self.command, "serve", "--port", str(self.port), *self.arguments],
                env=self.environment,
                cwd=self.home.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            eventually(self._is_healthy, 60)
        except BaseException:
            self.stop()
            raise
        self.admin = Api(self.url, self.admin.token if self.admin else self.token_for("admin"))
        return self

    def stop(self):
        """Does not wait for running steps."""
        while self.process.poll() is None:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(0.5)

    @property
    def output(self):
        return self.output_file.read_text()

    def cli(self, *arguments):
        options = {"env": self.environment, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run([self.command, *arguments], **options)

    def sql(self, statement, *parameters):
        with closing(sqlite3.connect(self.home / "jobyard.sqlite3", timeout=30)) as database, database:
            return database.execute(statement, parameters).fetchall()

    def add_user(self, name):
        """Straight into the database, which is much quicker than the command. Gives their REST client."""
        self.sql(
            "INSERT INTO accounts_user (username, password, is_superuser, is_staff, is_active, first_name, "
            "last_name, email, date_joined) VALUES (?, ?, 0, 0, 1, '', '', '', datetime())",
            name,
            PBKDF2PasswordHasher().encode(PASSWORD, secrets.token_hex(16), iterations=1),
        )
        return Api(self.url, self.token_for(name))

    def token_for(self, name):
        token = secrets.token_hex(16)
        self.sql(
            "INSERT INTO accounts_token (user_id, name, digest, created_at) "
            "SELECT id, 'test', ?, datetime() FROM accounts_user WHERE username = ?",
            hashlib.sha256(token.encode()).hexdigest(),
            name,
        )
        return token

    def _is_healthy(self):
        assert self.process.poll() is None, self.output
        try:
            return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code == 200
        except httpx2.TransportError:
            return False
