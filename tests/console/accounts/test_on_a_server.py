"""What only the real server can show: sockets, proxies, races and commands."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.server import Api
from tests.support.signing_in import Visitor, turn_on_totp

WAIT = {"name": "Wait", "type": "wait", "with": {"duration": "1h"}}


@pytest.mark.parametrize(
    ("cause", "holding"),
    [
        ("deactivated", "token"),
        ("deactivated", "cookie"),
        ("revoked", "token"),
        ("ungranted", "token"),
        ("signed-out", "cookie"),
    ],
)
def test_a_socket_closes_when_its_authority_ends(server, cause, holding):
    name, admin = f"{cause}-{holding}", server.admin
    watcher = server.add_user(name)
    me = watcher.ok(watcher.get("me/"))
    admin.job(f"/Sockets ending/{name}", WAIT)
    admin.grant(f"/Sockets ending/{name}", name, "logs")
    visitor, options = Visitor(server), {}
    if holding == "cookie":
        visitor.sign_in(name)
        options["additional_headers"] = {"Cookie": f"jobyard_session={visitor.cookies['jobyard_session']}"}
    with watcher.socket(admin.submit(f"/Sockets ending/{name}"), **options) as socket:
        socket.recv(30)
        {
            "deactivated": lambda: admin.patch(f"users/{me['id']}/", json={"active": False}),
            "revoked": lambda: admin.delete(f"tokens/{me['token']['id']}/"),
            "ungranted": lambda: admin.grant(f"/Sockets ending/{name}", name),
            "signed-out": lambda: visitor.post("/sign-out/"),
        }[cause]()
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                socket.recv(30)
    assert closed.value.rcvd.code == 4403


def address_seen(server, forwarded):
    Visitor(server).sign_in("no-such-user", headers={"X-Forwarded-For": forwarded})
    newest = "FROM accounts_auditentry WHERE action = 'user.sign_in_failed' ORDER BY id DESC LIMIT 1"
    return server.sql(f"SELECT details ->> 'address' {newest}")[0][0]


def test_a_forwarded_address_is_believed_only_from_a_trusted_proxy(server, start_server):
    assert address_seen(server, "192.0.2.1") == "127.0.0.1"
    proxied = start_server(JOBYARD_TRUSTED_PROXIES="127.0.0.1, 10.0.0.0/8")
    assert address_seen(proxied, "192.0.2.1, 192.0.2.2, 10.1.1.1") == "192.0.2.2"


def test_administrators_who_all_step_down_at_once_leave_one(start_server):
    server = start_server()
    admins = [server.admin, *(server.add_user(f"admin{number}") for number in range(7))]
    server.sql("UPDATE accounts_user SET is_superuser = 1")
    paths = [f"users/{admin.get('me/').json()['id']}/" for admin in admins]
    bodies = [{"admin": False}, {"active": False}] * 4
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda admin, path, body: admin.patch(path, json=body), admins, paths, bodies)
    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [409]
    assert server.sql("SELECT count(*) FROM accounts_user WHERE is_superuser AND is_active") == [(1,)]


def test_one_command_mends_every_kind_of_lock_out(server):
    user = server.add_user("locked-out").get("me/").json()
    visitor = Visitor(server)
    visitor.sign_in("locked-out")
    turn_on_totp(visitor)
    server.admin.patch(f"users/{user['id']}/", json={"active": False})
    for number in range(6):
        reply = visitor.sign_in("locked-out", "wrong", headers={"X-Forwarded-For": f"192.0.2.{number}"})
    assert "Too many failed attempts" in reply.text

    command = [server.command, "user", "password", "locked-out", "--reactivate", "--reset-totp"]
    subprocess.run(command, input=b"a better password\n", env=server.environment, check=True)
    visitor.sign_in("locked-out", "a better password")
    assert visitor.is_signed_in


def test_user_add_asks_twice_on_a_terminal_and_echoes_nothing(server):
    ours, theirs = os.openpty()
    command = [server.command, "user", "add", "typed-in"]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    shown = b""
    with subprocess.Popen(command, env=server.environment, start_new_session=True, **streams) as process:
        os.close(theirs)
        for prompt in (b"Password:", b"confirmation:", b"Added typed-in."):
            while prompt not in shown:
                shown += os.read(ours, 1024)
            if prompt.endswith(b":"):
                os.write(ours, b"typed at a terminal\n")
    os.close(ours)
    assert process.returncode == 0
    assert b"at a terminal" not in shown
    assert Visitor(server).sign_in("typed-in", "typed at a terminal").status_code == 302


def test_commands_make_a_system_account_with_a_narrowed_token(server):
    server.admin.job("/Narrowed by command/Job", WAIT)
    assert "without a password" in server.cli("user", "add", "a-system").stdout
    limits = [
        "--path",
        "/Narrowed by command",
        "--right",
        "run",
        "--right",
        "logs",
        "--expires",
        "2999-01-31",
    ]
    [text] = server.cli("token", "create", "a-system", *limits).stdout.splitlines()
    token = Api(server.url, text).get("me/").json()["token"]
    assert (token["rights"], token["expires_at"]) == (["logs", "run"], "2999-01-31T00:00:00.000000Z")
    refused = server.cli("token", "create", "a-system", "--right", "rnu")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "There is no right 'rnu'" in refused.stderr


def test_heavy_sign_in_libraries_are_not_loaded_at_start():
    load = "import sys, django; django.setup(); import jobyard.console.urls; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", load], text=True).split()
    assert not {"jwt", "fido2", "oauthlib", "allauth.socialaccount.providers.oauth2"} & set(loaded)
