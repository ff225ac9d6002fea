"""What idle triggers cost, and how late a due run starts among them, on a real server."""

import sqlite3
import statistics
import time
from contextlib import closing
from datetime import UTC, datetime

import psutil

from tests.benchmarks.measuring import fresh_server
from tests.steps.shapes import say

SAVED = 100
# For each table: the column that names the trigger, and what differs in a copy.
COPIED = {
    "tree_node": (
        "id",
        {name: f"{name} || '.' || :shift" for name in ("name", "path", "key")}
        | {name: f"{name} + :shift" for name in ("id", "revision_id")},
    ),
    "tree_revision": ("node_id", {"id": "id + :shift"}),
    "tree_lineage": ("node_id", {"source_id": "iif(source_id = node_id, source_id + :shift, source_id)"}),
    "tree_link": ("source_id", {"id": "NULL"}),
    "schedules_plan": ("trigger_id", {}),
}


def scheduled(name, cron):
    return [
        {"kind": "schedule", "path": f"/Schedules/{name}", "cron": cron},
        {"kind": "trigger", "path": f"/Triggers/{name}", "target": "/Job", "schedule": f"/Schedules/{name}"},
    ]


def plant(server, count):
    """A hundred are saved and the rest copied by SQL, as saving them is not what is measured here."""
    hour = (datetime.now(UTC).hour + 12) % 24
    server.admin.job("/Job", say("Say", "hello"))
    last = server.admin.apply(
        *(item for n in range(SAVED) for item in scheduled(n, f"{n % 60} {hour} * * *"))
    )
    saved = f"SELECT id FROM tree_node WHERE kind = 'trigger' AND id <= {last}"
    shifts = [{"shift": 1_000 * copy} for copy in range(1, count // SAVED)]
    with closing(sqlite3.connect(server.home / "jobyard.sqlite3", timeout=30)) as database, database:
        for table, (own, changes) in COPIED.items():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = {column: f'"{column}"' for column in columns} | {own: f"{own} + :shift"} | changes
            copying = f"SELECT {', '.join(values.values())} FROM {table} WHERE {own} IN ({saved})"
            database.executemany(f"INSERT INTO {table} {copying}", shifts)
    assert server.sql("SELECT count(next_at) FROM schedules_plan") == [(count,)]


def percent_of_a_core(server, seconds):
    top = psutil.Process(server.process.pid)
    processes = [top, *top.children(recursive=True)]

    def used():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


def lateness_in_milliseconds(admin, seconds):
    number = admin.apply(*scheduled("Every second", "* * * * * *"))
    time.sleep(seconds + 0.5)
    admin.ok(admin.post(f"triggers/{number}/pause/"))
    ticks = admin.ok(admin.get(f"triggers/{number}/ticks/"))["results"]
    pairs = [(tick["at"], admin.finish(tick["run"])["started_at"]) for tick in ticks]
    return [1000 * (datetime.fromisoformat(b) - datetime.fromisoformat(a)).total_seconds() for a, b in pairs]


def main(count=10_000, seconds=15):
    with fresh_server() as server:
        plant(server, count)
        print(f"{count:,} triggers, idle: {percent_of_a_core(server, seconds):.1f}% of a core (target: 2%)")
        late = lateness_in_milliseconds(server.admin, seconds)
        print(
            f"A due run starts {statistics.median(late):.0f} ms late (median of {len(late)}), "
            f"and {max(late):.0f} ms at worst (target: 100 ms)"
        )
