"""What happens to runs when they are cancelled, and when workers or the whole server stop or die."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.steps.shapes import count, pause, shell
from tests.support.server import eventually, gate, is_alive


class Hanging:
    """A job whose second step hangs, with children, until its gate opens."""

    def __init__(self, server, directory, path="/Job", **options):
        self.directory, self.api = directory, server.admin
        middle = f"""
            echo middle >> {directory}/effects
            ({gate(directory)}) & first=$!
            timeout 600 sh {directory}/gate.sh &
            echo pids $PPID $$ $first $!
            wait
        """
        (directory / "gate.sh").write_text(gate(directory))
        first, last = (shell(name, f"echo {name} >> {directory}/effects") for name in ("first", "last"))
        self.api.job(path, first, shell("middle", middle, **options), last)
        self.run = self.api.submit(path)
        self.api.until_logged(self.run, "pids")
        self.worker, *self.processes = map(int, self.api.log(self.run).split()[1:])

    def open_gate(self):
        (self.directory / "open").touch()

    @property
    def effects(self):
        return (self.directory / "effects").read_text().split()

    def nothing_survives(self):
        return not any(map(is_alive, self.processes))


def test_cancel_ends_every_process_of_the_step(server, tmp_path):
    job = Hanging(server, tmp_path, "/Faults/Cancel")
    server.admin.ok(server.admin.post(f"runs/{job.run}/cancel/"))
    assert server.admin.finish(job.run)["state"] == "cancelled"
    assert job.nothing_survives()
    assert [step["state"] for step in server.admin.steps(job.run)] == ["succeeded", "cancelled"]


def test_a_killed_worker_loses_the_run_and_a_restart_repeats_only_that_step(start_server, tmp_path):
    server = start_server()
    job = Hanging(server, tmp_path)
    os.kill(job.worker, signal.SIGKILL)
    lost = server.admin.finish(job.run)
    assert (lost["state"], lost["failed_step"], job.effects) == ("lost", "middle", ["first", "middle"])
    assert job.nothing_survives()
    job.open_gate()
    again = server.admin.ok(server.admin.post(f"runs/{job.run}/restart/"))
    assert server.admin.finish(again["id"])["state"] == "succeeded"
    assert job.effects == ["first", "middle", "middle", "last"]


def test_a_frozen_worker_is_replaced_and_an_idempotent_step_repeated(start_server, tmp_path):
    server = start_server(JOBYARD_HEARTBEAT_TIMEOUT="3")
    job = Hanging(server, tmp_path, idempotent=True)
    os.kill(job.worker, signal.SIGSTOP)
    eventually(lambda: job.effects.count("middle") == 2)
    assert job.nothing_survives()
    assert not is_alive(job.worker)
    job.open_gate()
    assert server.admin.finish(job.run)["state"] == "succeeded"
    assert job.effects == ["first", "middle", "middle", "last"]


@pytest.mark.parametrize("victims", ["supervisor", "process group", "reapers too"])
def test_killing_the_whole_server_leaves_nothing_running(start_server, tmp_path, victims):
    server = start_server()
    job = Hanging(server, tmp_path)
    supervisor = psutil.Process(server.process.pid)
    children = supervisor.children()
    in_steps = set(job.processes)
    own = [
        *children,
        *(reaper for child in children for reaper in child.children() if reaper.pid not in in_steps),
    ]
    if victims == "reapers too":
        for sent in (signal.SIGSTOP, signal.SIGKILL):
            for process in (supervisor, *own):
                process.send_signal(sent)
    else:
        (os.kill if victims == "supervisor" else os.killpg)(supervisor.pid, signal.SIGKILL)
        eventually(job.nothing_survives)
    server.process.wait()
    eventually(lambda: not any(is_alive(process.pid) for process in own))
    server.start()
    assert server.admin.finish(job.run)["state"] == "lost"
    assert job.nothing_survives()
    assert job.effects == ["first", "middle"]


def test_a_normal_shutdown_lets_the_step_end_and_the_run_carry_on_later(start_server, tmp_path):
    server = start_server()
    server.admin.job("/Parked", pause("p", "1h"))
    parked = server.admin.submit("/Parked")
    job = Hanging(server, tmp_path)
    os.killpg(server.process.pid, signal.SIGINT)  # as Ctrl-C does
    eventually(lambda: f"current step of run {job.run}." in server.output)
    assert server.admin.read(job.run)["state"] == "running"
    job.open_gate()
    assert server.process.wait() == 0
    assert job.effects == ["first", "middle"]
    server.start()
    assert server.admin.finish(job.run)["state"] == "succeeded"
    assert job.effects == ["first", "middle", "last"]
    assert server.admin.read(parked)["state"] == "waiting"
    assert "Traceback" not in server.output


def test_a_killed_web_process_is_replaced_and_runs_do_not_notice(start_server, tmp_path):
    server = start_server()
    job = Hanging(server, tmp_path)
    children = psutil.Process(server.process.pid).children()
    [web] = [child for child in children if not child.children()]  # each worker has a reaper
    web.kill()
    eventually(lambda: "is replaced" in server.output)
    job.open_gate()
    assert server.admin.finish(job.run)["state"] == "succeeded"


def test_in_a_burst_each_step_runs_exactly_once(server, tmp_path):
    api = server.admin
    api.job("/Faults/Burst", count("L", 2, shell("s", f"echo ${{run_id}}.%{{i}} >> {tmp_path}/effects")))
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(api.run, ["/Faults/Burst"] * 60))
    assert sorted((tmp_path / "effects").read_text().split()) == sorted(
        f"{run['id']}.{i}" for run in runs for i in (1, 2)
    )
