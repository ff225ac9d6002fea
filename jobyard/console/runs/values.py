"""A run's true parameters, variables, values and outputs."""

from jobyard.console import sealing
from jobyard.console.database import execute
from jobyard.steps.values import Value


def store_value(run_id: int, name: str, value: Value, *, sealed: bool) -> None:
    execute(
        "INSERT INTO runs_runvalue (run_id, name, data) VALUES (%s, %s, %s) "
        "ON CONFLICT (run_id, name) DO UPDATE SET data = excluded.data",
        run_id,
        name,
        sealing.pack(value, sealed=sealed),
    )


def load_values(run_id: int) -> dict[str, Value]:
    rows = execute("SELECT name, data FROM runs_runvalue WHERE run_id = %s", run_id)
    return {name: sealing.unpack(data) for name, data in rows}
