"""Locks, limits and deadlines on a real server."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from tests.steps.shapes import say, shell
from tests.support.admission import REGION, alone, rule
from tests.support.server import eventually, gate


def test_racing_runs_overlap_only_across_values(server, tmp_path):
    api, record = server.admin, tmp_path / "record"
    # Nothing ends until all four values are in at once.
    work = f"""
        echo in ${{region}} >> {record}
        until [ "$(wc -l < {record})" -ge 4 ]; do sleep 0.02; done
        echo out ${{region}} >> {record}
    """
    paths = ["/Race/One", "/Race/Two"]
    for path in paths:
        api.job(path, shell("Work", work), parameters=REGION)
    api.apply(rule("/Race/Rule", *(alone(path, property="region") for path in paths)))
    with ThreadPoolExecutor(8) as pool:
        runs = list(
            pool.map(lambda n: api.submit(paths[n // 4 % 2], parameters={"region": n % 4}), range(200))
        )
    assert {api.finish(run)["state"] for run in runs} == {"succeeded"}
    inside, most = Counter(), 0
    for event, value in map(str.split, record.read_text().splitlines()):
        inside[value] += 1 if event == "in" else -1
        assert inside[value] in (0, 1)
        most = max(most, inside.total())
    assert most == 4 and len(record.read_text().splitlines()) == 400


def test_a_machine_that_dies_mid_run_loses_it_and_frees_its_lock_and_room(start_server, tmp_path):
    server = start_server()
    server.admin.apply({"kind": "queue", "path": "/Queues/One", "limit": 1})
    server.admin.job("/Hang", shell("Hang", f"echo begun; {gate(tmp_path)}"), queue="/Queues/One")
    server.admin.job("/Same queue", say("Say", "hello"), queue="/Queues/One")
    server.admin.job("/Same rule", say("Say", "hello"))
    server.admin.apply(rule("/Rule", "/Hang", "/Same rule"))
    hanging = server.admin.submit("/Hang")
    server.admin.until_logged(hanging, "begun")
    queued, blocked = server.admin.submit("/Same queue"), server.admin.submit("/Same rule")
    server.admin.until_state(blocked, "blocked")
    with server.admin.socket(blocked) as socket:
        assert json.loads(socket.recv(30))["blocked_by"]["run"] == hanging
    supervisor = psutil.Process(server.process.pid)
    for process in [supervisor, *supervisor.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    server.process.wait()
    server.start()
    lost, *others = (server.admin.finish(run) for run in (hanging, queued, blocked))
    assert lost["state"] == "lost"
    assert all(run["state"] == "succeeded" and run["started_at"] >= lost["finished_at"] for run in others)


def test_on_one_slot_a_run_expires_while_it_is_busy_and_a_set_passes_its_own_lock(start_server, tmp_path):
    api = start_server("--slots", "1").admin
    api.job("/Hang", shell("Hang", gate(tmp_path)))
    hanging = api.submit("/Hang")
    api.until_state(hanging, "running")
    late = api.submit("/Hang", expires_after="100ms")
    eventually(lambda: api.read(late)["state"] == "expired")
    (tmp_path / "open").touch()
    members = [{"name": "one", "target": "/Hang"}]
    api.apply({"kind": "job_set", "path": "/Set", "steps": members}, rule("/Rule", alone("/Set"), "/Hang"))
    runs = [api.submit(path) for path in ("/Set", "/Hang", "/Set")]
    assert [api.finish(run)["state"] for run in runs] == ["succeeded"] * 3
