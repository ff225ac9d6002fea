"""Long loops and large output, on a real server."""

import sqlite3
import time
from contextlib import closing

from tests.benchmarks.measuring import WorkerMemory, fresh_server
from tests.steps.harness import step
from tests.steps.shapes import if_, say, shell


def timed(server, path):
    with WorkerMemory(server) as memory:
        start = time.perf_counter()
        run = server.admin.submit(path)
        while not (read := server.admin.get(f"runs/{run}/?wait=60").json())["finished_at"]:
            pass
        seconds = time.perf_counter() - start
    assert read["state"] == "succeeded", read
    return seconds, memory


def for_each_row(server, rows, label, body):
    file = server.home.with_name("rows.db")
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript("DROP TABLE IF EXISTS orders; CREATE TABLE orders (id, name, total)")
        database.executemany(
            "INSERT INTO orders VALUES (?, ?, ?)", ((n, f"name {n}", n / 4) for n in range(rows))
        )
    server.admin.apply(
        {"kind": "connection", "path": "/Rows", "type": "sql", "with": {"url": f"sqlite:///{file}"}}
    )
    loop = step("Loop", "for_each_row", {"steps": [body]}, connection="/Rows", query="SELECT * FROM orders")
    server.admin.job("/Loop", loop)
    seconds, memory = timed(server, "/Loop")
    print(
        f"For Each Row, {rows:,} rows, {label}: {rows / seconds:,.0f} a second, "
        f"worker at most {memory.peak:.0f} MiB"
    )


def main():
    line = say("Say", "%{row.id} %{row.name}")
    for rows in (100_000, 1_000_000):
        with fresh_server() as server:
            for_each_row(server, rows, "Log", line)
    with fresh_server() as server:
        for_each_row(server, 100_000, "Log inside If", if_("If", "%{row.total >= 0}", line))
    with fresh_server() as server:
        server.admin.job(
            "/Print",
            shell("Print", "yes 'a line of output, as a chatty program prints it' | head -c 500000000"),
        )
        seconds, memory = timed(server, "/Print")
        print(f"A step that prints 500 MB: {seconds:.1f} s, worker grew by {memory.growth:.0f} MiB")
