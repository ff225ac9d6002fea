"""What idle triggers cost, and how late a due run starts among them, on a real server."""

import statistics
import time
from datetime import UTC, datetime

import psutil

from tests.benchmarks.measuring import fresh_server
from tests.support.rights import results, say
from tests.support.triggers import EVERY_SECOND, runs, schedule, trigger

SCHEDULES, PER_APPLY = 100, 1_000


def plant(admin, count):
    hour = (datetime.now(UTC).hour + 12) % 24
    admin.job("/Job", say("hello"))
    admin.apply(*(schedule(f"{n % 60} {hour} * * *", f"/Schedules/{n}") for n in range(SCHEDULES)))
    idle = [trigger(f"/Idle/{n}", schedule=f"/Schedules/{n % SCHEDULES}") for n in range(count)]
    for first in range(0, count, PER_APPLY):
        admin.apply(*idle[first : first + PER_APPLY])


def percent_of_a_core(server, seconds):
    top = psutil.Process(server.process.pid)
    processes = [top, *top.children(recursive=True)]

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


def lateness_in_milliseconds(admin, seconds):
    number = admin.apply(schedule(EVERY_SECOND), trigger())
    time.sleep(seconds + 0.5)
    admin.ok(admin.post(f"triggers/{number}/pause/"))
    due = {tick["run"]: tick["at"] for tick in results(admin, f"triggers/{number}/ticks/")}
    pairs = [(due[run["id"]], admin.finish(run["id"])["started_at"]) for run in runs(admin)]
    return [1000 * (datetime.fromisoformat(b) - datetime.fromisoformat(a)).total_seconds() for a, b in pairs]


def main(count=10_000, seconds=10):
    with fresh_server() as server:
        plant(server.admin, count)
        print(f"{count:,} triggers, idle: {percent_of_a_core(server, seconds):.1f}% of a core (target: 2%)")
        late = lateness_in_milliseconds(server.admin, seconds)
        print(
            f"A due run starts {statistics.median(late):.0f} ms late (median of {len(late)}), "
            f"and {max(late):.0f} ms at worst (target: 100 ms)"
        )
