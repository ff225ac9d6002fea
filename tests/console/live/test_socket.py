import json

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests.steps.shapes import count, say, shell
from tests.support.server import gate


def messages(socket):
    return map(json.loads, socket)


def read_until(socket, text):
    """Gives the log text so far and the offset to resume from."""
    seen = ""
    for message in messages(socket):
        if message["type"] == "log":
            seen += message["text"]
            if text in seen:
                return seen, message["offset"]
    raise AssertionError(f"{text!r} never came")


def test_steps_and_lines_arrive_while_the_run_is_going(server, tmp_path):
    server.admin.job("/Socket/Live", shell("First", f"echo before; {gate(tmp_path)}"), say("Second"))
    with server.admin.socket(server.admin.submit("/Socket/Live")) as socket:
        assert read_until(socket, "before\n") == ("before\n", 7)
        (tmp_path / "open").touch()
        rest = list(messages(socket))
    assert [(m["name"], m["state"]) for m in rest if m["type"] == "step"] == [
        ("First", "succeeded"),
        ("Second", "succeeded"),
    ]
    assert (rest[-1]["type"], rest[-1]["state"], socket.close_code) == ("state", "succeeded", 1000)


def test_a_socket_that_drops_and_resumes_yields_exactly_the_stored_log(server, tmp_path):
    api = server.admin
    burst = shell("Burst", f"seq -f 'é€😀 %{{i}} %g' 20000; echo end %{{i}}; {gate(tmp_path, '%{i}')}")
    api.job("/Socket/Resume", count("L", 3, burst))
    run, text, offset = api.submit("/Socket/Resume"), "", 0
    for number in (1, 2, 3):
        with api.socket(run, offset) as socket:
            seen, offset = read_until(socket, "\n")
            text += seen
            socket.socket.close()  # no goodbye, as when a network fails
        api.until_logged(run, f"end {number}")
        (tmp_path / str(number)).touch()
    with api.socket(run, offset) as socket:
        text += "".join(message["text"] for message in messages(socket) if message["type"] == "log")
    assert text == api.log(run)
    assert text.count("\n") == 60_003


def test_a_watcher_far_behind_gets_the_last_attempt_of_each_step(server):
    server.admin.job("/Socket/Long", count("L", 3000, say("s")))
    with server.admin.socket(server.admin.run("/Socket/Long")["id"]) as socket:
        steps = [(m["name"], m["iteration"]) for m in messages(socket) if m["type"] == "step"]
    assert steps == [("L", []), ("s", [3000])]


@pytest.mark.parametrize("origin", ["http://evil.example", "http://127.0.0.1:1", "null"])
def test_a_page_of_another_origin_is_refused(server, origin):
    server.admin.job("/Socket/Origin", say("a"))
    run = server.admin.submit("/Socket/Origin")
    with pytest.raises(InvalidStatus, match="403"):
        server.admin.socket(run, origin=origin)
    with server.admin.socket(run, origin=server.url) as socket:
        assert read_until(socket, "a")


def test_watching_needs_the_right_to_logs_for_as_long_as_it_lasts(server, tmp_path):
    admin, watcher = server.admin, server.add_user("socket-watcher")
    admin.job("/Socket/Rights", shell("s", f"echo private; {gate(tmp_path)}"))
    run = admin.submit("/Socket/Rights")
    admin.grant("/Socket/Rights", "socket-watcher", "view")
    for refused in ({}, {"additional_headers": {}}):
        with pytest.raises(InvalidStatus, match="403"):
            watcher.socket(run, **refused)
    admin.grant("/Socket/Rights", "socket-watcher", "logs")
    with watcher.socket(run) as socket:
        read_until(socket, "private")
        admin.grant("/Socket/Rights", "socket-watcher", "view")
        with pytest.raises(ConnectionClosedError, match="4403"):
            list(socket)
    (tmp_path / "open").touch()
