"""Runs that are parked or blocked cost nothing, and a long line drains at a steady rate."""

import statistics
import time

import psutil

from tests.benchmarks.measuring import MIB, fresh_server
from tests.steps.harness import step
from tests.steps.shapes import say
from tests.support.admission import alone, rule
from tests.support.server import eventually

SAMPLES = 50


def submit_many(server, path, count, state):
    """The first goes through REST. The rest are copies of it, which the workers then take up as any other."""
    model = server.admin.submit(path, at="2999-01-01T00:00:00Z")
    columns = ", ".join(f'"{row[1]}"' for row in server.sql("PRAGMA table_info(runs_run)") if row[1] != "id")
    server.sql(
        "WITH RECURSIVE counter(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM counter WHERE n < ?) "
        f"INSERT INTO runs_run ({columns}) SELECT {columns} FROM runs_run, counter WHERE id = ?",
        count,
        model,
    )
    server.sql("UPDATE runs_run SET state = 'queued', wake_at = NULL WHERE id >= ?", model)
    server.admin.submit("/Quick")  # wakes a worker
    until_count(server, path, state, count)


def until_count(server, path, state, count):
    def reached():
        time.sleep(0.1)
        return server.sql("SELECT count(*) FROM runs_run WHERE state = ? AND path = ?", state, path) == [
            (count,)
        ]

    eventually(reached, 300)


def report(server, label, idle_seconds):
    supervisor = psutil.Process(server.process.pid)
    processes = [supervisor, *supervisor.children(recursive=True)]

    def cpu():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def latency():
        start = time.perf_counter()
        assert server.admin.run("/Quick")["state"] == "succeeded"
        return 1000 * (time.perf_counter() - start)

    median = statistics.median(latency() for _ in range(SAMPLES))
    before = cpu()
    time.sleep(idle_seconds)
    idle = (cpu() - before) / idle_seconds
    threads = sum(process.num_threads() for process in processes)
    memory = sum(process.memory_full_info().pss for process in processes) / MIB
    print(
        f"{label}: {threads} threads, {memory:.0f} MiB, idle CPU {idle:.1%}, a new run takes {median:.1f} ms"
    )


def main(parked=10_000, blocked=2_000, idle_seconds=3):
    with fresh_server() as server:
        api = server.admin
        api.job("/Quick", say("Say", "hello"))
        api.job("/Turn", say("Say", "hello"))
        api.job("/Nap", step("Nap", "wait", duration="1d"))
        api.job("/Holder", step("Nap", "wait", duration="1d"))
        report(server, "No waiting runs", idle_seconds)
        api.apply(rule("/Rule", alone("/Turn"), "/Holder"))
        holder = api.submit("/Holder")
        api.until_state(holder, "waiting")
        submit_many(server, "/Nap", parked, "waiting")
        submit_many(server, "/Turn", blocked, "blocked")
        report(server, f"{parked:,} parked and {blocked:,} blocked runs", idle_seconds)
        start = time.perf_counter()
        api.ok(api.post(f"runs/{holder}/cancel/"))
        until_count(server, "/Turn", "succeeded", blocked)
        seconds = time.perf_counter() - start
        print(f"Draining {blocked:,} blocked runs: {seconds:.1f} s, {blocked / seconds:,.0f} a second")
