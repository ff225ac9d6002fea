import re
import socket
import stat

import psutil

from tests.steps.shapes import pause, shell
from tests.support.server import Api, Server


def one_line(result):
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    return line


def test_a_first_start_is_private_and_shows_a_made_up_password_once(tmp_path):
    server = Server(tmp_path / "home", JOBYARD_ADMIN_PASSWORD="").start()
    try:
        listening = psutil.Process(server.process.pid).net_connections()
        assert [c.laddr.ip for c in listening if c.status == "LISTEN"] == ["127.0.0.1"]
        for path in (server.home, *server.home.iterdir()):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
        server.stop()
        server.start()
    finally:
        server.stop()
    assert len(re.findall(r"with the password \S{20}\n", server.output)) == 1


def test_a_taken_port_gets_one_clear_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = one_line(Server(tmp_path / "home").cli("serve", "--port", str(port)))
    assert f"port {port}: Address already in use" in line


def test_an_unusable_home_gets_one_clear_line(tmp_path):
    (tmp_path / "file").touch()
    assert "as JOBYARD_HOME: Not a directory" in one_line(Server(tmp_path / "file" / "home").cli("serve"))


def test_a_home_that_lost_its_key_is_not_given_a_new_one(tmp_path):
    (tmp_path / "jobyard.sqlite3").touch()
    assert "secrets.key is missing" in one_line(Server(tmp_path).cli("serve"))


def test_two_servers_cannot_share_a_home(server):
    assert "Another Jobyard is using" in one_line(server.cli("serve", "--port", "0"))


def test_users_and_tokens_can_be_made_beside_a_running_server(server):
    assert server.cli("user", "add", "cli-admin", "--admin").returncode == 0
    assert "already" in one_line(server.cli("user", "add", "CLI-admin"))
    assert "no user 'nobody'" in one_line(server.cli("token", "create", "nobody"))
    [token] = server.cli("token", "create", "cli-admin").stdout.splitlines()
    api = Api(server.url, token)
    api.job("/Cli/Job", shell("s", "echo $PPID; env"))
    log = api.log(api.run("/Cli/Job")["id"])
    assert int(log.split()[0]) in {child.pid for child in psutil.Process(server.process.pid).children()}
    assert "JOBYARD_HOME" not in log
    assert "PASSWORD" not in log


def test_parked_runs_hold_no_slot(start_server):
    api = start_server("--slots", "1").admin
    api.job("/Long", pause("p", "1h"))
    api.job("/Short", pause("p", 1.1), shell("s", "echo woke"))
    parked = [api.submit("/Long") for _ in range(3)]
    assert api.log(api.run("/Short")["id"]) == "woke\n"
    assert {api.read(run)["state"] for run in parked} == {"waiting"}
