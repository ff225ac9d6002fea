from datetime import datetime, timedelta
from itertools import pairwise

import psutil

from tests.support.rights import results, say, shell
from tests.support.server import eventually, gate
from tests.support.triggers import EVERY_SECOND, runs, schedule, trigger


def test_each_second_fires_once_while_every_slot_is_busy_and_workers_are_replaced(start_server, tmp_path):
    server = start_server("--slots", "2")
    admin = server.admin
    admin.job("/Busy", shell(gate(tmp_path)))
    for _ in range(2):
        admin.until_state(admin.submit("/Busy"), "running")
    admin.job("/Job", say("hello"))
    number = admin.apply(schedule(EVERY_SECOND), trigger(missed="all"))
    eventually(lambda: len(runs(admin)) >= 2)
    assert not any(run["started_at"] for run in runs(admin))
    for worker in [child for child in psutil.Process(server.process.pid).children() if child.children()]:
        worker.kill()
    before = len(runs(admin))
    eventually(lambda: len(runs(admin)) >= before + 2)
    admin.ok(admin.post(f"triggers/{number}/pause/"))
    eventually(lambda: all(run["state"] == "succeeded" for run in runs(admin)))
    times = [datetime.fromisoformat(tick["at"]) for tick in results(admin, f"triggers/{number}/ticks/")]
    assert {later - earlier for later, earlier in pairwise(times)} == {timedelta(seconds=1)}
    assert len(times) == len(runs(admin))
    assert "Traceback" not in server.output
