"""Pages and lists with 50,000 objects ten folders deep and 5,000 grants."""

import json
import os
import random
import sqlite3
from contextlib import closing

from tests.benchmarks.measuring import fresh_server, p95_milliseconds, signed_in

FOLDERS, JOBS, GRANTS, DEPTH, RUNS, SAMPLES = 5_000, 45_000, 5_000, 10, 20_000, 100
WORDS = ["load", "export", "billing", "ledger", "orders", "payroll", "report", "sync", "archive", "feed"]
JOB = json.dumps({"steps": [{"name": "s", "type": "log", "with": {"message": "."}}]})


def fill_tree(database, chance):
    """By SQL, as the time to apply so many objects is not what is measured here."""
    chains = {1: ("", (1,))}
    folders, jobs = [1], []
    for number in range(10, 10 + FOLDERS + JOBS):
        is_folder = number < 10 + FOLDERS
        parent = 1 if number < 30 else chance.choice(folders[1:])
        while is_folder and len(chains[parent][1]) > DEPTH:
            parent = chance.choice(folders[1:])
        name = f"{chance.choice(WORDS)} {number}"
        path, above = f"{chains[parent][0]}/{name}", chains[parent][1]
        chains[number] = path, (*above, number)
        (folders if is_folder else jobs).append(number)
        database.execute(
            "INSERT INTO tree_node (id, kind, parent_id, name, path, key, inherits_rights, revision_id) "
            "VALUES (?, ?, ?, ?, ?, ?, 1, ?)",
            (
                number,
                "folder" if is_folder else "job",
                parent,
                name,
                path,
                path,
                None if is_folder else number,
            ),
        )
        database.executemany(
            "INSERT INTO tree_lineage VALUES (?, ?)", [(number, source) for source in (*above, number)]
        )
    assert max(len(chains[folder][1]) for folder in folders) == DEPTH + 1
    database.execute(
        "INSERT INTO tree_revision "
        "(id, node_id, number, definition, author_name, author_had_host, created_at) "
        "SELECT id, id, 1, ?, 'admin', 1, datetime() FROM tree_node WHERE kind = 'job'",
        [JOB],
    )
    return folders[1:], jobs


def add_runs(server, database, chance, jobs):
    model = server.admin.run(f"#{jobs[0]}")["id"]
    columns = [row[1] for row in database.execute("PRAGMA table_info(runs_run)") if row[1] != "id"]
    copied = ", ".join(":job" if column in ("node_id", "revision_id") else column for column in columns)
    database.executemany(
        f"INSERT INTO runs_run ({', '.join(columns)}) SELECT {copied} FROM runs_run WHERE id = {model}",
        [{"job": chance.choice(jobs)} for _ in range(RUNS)],
    )


def grant(database, user, nodes):
    database.executemany(
        "INSERT INTO tree_usergrant (user_id, content_object_id, permission_id) SELECT u.id, ?, p.id "
        "FROM accounts_user u, auth_permission p WHERE u.username = ? AND p.codename = 'read'",
        [(node, user) for node in nodes],
    )


def requests_of(server, name, api, chance):
    browser = signed_in(server, name)
    folders = [item["id"] for item in api.get("objects/?kind=folder&limit=1000").json()["results"]]
    some = [chance.choice(folders) for _ in range(SAMPLES)]
    words = [f"{chance.choice(WORDS)} {chance.randrange(10, 100)}" for _ in range(SAMPLES)]
    return {
        "home page": (browser, ["/"] * SAMPLES),
        "folder page, with the tree": (browser, [f"/objects/{folder}/" for folder in some]),
        "opening a branch": (browser, [f"/objects/{folder}/branches/" for folder in some]),
        "search page": (browser, [f"/search/?q={word}" for word in words]),
        "run list": (browser, ["/runs/"] * SAMPLES),
        "REST objects": (api, ["objects/"] * SAMPLES),
        "REST search": (api, [f"objects/?q={word}" for word in words]),
        "REST runs": (api, ["runs/"] * SAMPLES),
    }


def main():
    chance = random.Random(os.environ.get("SEED", "1"))
    with fresh_server() as server:
        people = {name: server.add_user(name) for name in ("one-folder", "team", "everything", "scattered")}
        with closing(sqlite3.connect(server.home / "jobyard.sqlite3", timeout=60)) as database:
            with database:
                folders, jobs = fill_tree(database, chance)
                grant(database, "one-folder", [chance.choice(folders[200:400])])
                grant(database, "team", chance.sample(folders[20:], 50))
                grant(database, "everything", [1])
                grant(database, "scattered", chance.sample(folders + jobs, GRANTS - 52))
            with database:
                add_runs(server, database, chance, jobs)
        people = {"admin": server.admin, **people}
        requests = [requests_of(server, name, api, chance) for name, api in people.items()]
        print(f"{'p95 in ms':28}" + "".join(f"{name:>12}" for name in people))
        for what in requests[0]:
            times = p95_milliseconds([own[what] for own in requests])
            print(f"{what:28}" + "".join(f"{time:12.0f}" for time in times))
