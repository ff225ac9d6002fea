"""Rotating the key. It lives in this layer because runs are the highest that seal values."""

from collections.abc import Iterator

from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet, InvalidToken
from django.db import connection
from django.db.models import Model

from jobyard.console import home, sealing
from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import execute, write_transaction
from jobyard.console.refusals import Conflict
from jobyard.console.runs.models import Callback, LoopItems, RunValue, StepAttempt
from jobyard.console.tree.models import StoredValue

SEALED_COLUMNS: dict[type[Model], str] = {
    StoredValue: "data",
    RunValue: "data",
    StepAttempt: "private",
    LoopItems: "data",
    Callback: "answer",
}
BATCH = 500


def rotate_key(actor: Actor) -> int:
    """Gives the number of values. No other process may be using the keys.

    Until the very end the key file holds every key, so it can stop anywhere.
    """
    actor.require_admin("rotate the key")
    new = Fernet.generate_key()
    sealing.set_keys([new, *sealing.keys()])
    count = sum(_reseal_column(model, column) for model, column in SEALED_COLUMNS.items())
    count += _reseal_authenticators()
    _wipe_free_space()
    with write_transaction():
        audit.record(actor, "key.rotate", home.SECRETS_KEY, values=count)
    sealing.set_keys([new])
    return count


def _reseal_column(model: type[Model], column: str) -> int:
    table = model._meta.db_table
    key = ", ".join(connection.ops.quote_name(str(field.column)) for field in model._meta.pk_fields)
    places = ", ".join(["%s"] * len(model._meta.pk_fields))
    sealed = f"SELECT {key} FROM {table} WHERE substr({column}, 1, 1) = %s"
    order, this = f"ORDER BY {key} LIMIT {BATCH}", f"({key}) = ({places})"

    def batches() -> Iterator[list[tuple[object, ...]]]:
        rows = execute(f"{sealed} {order}", sealing.SEALED)
        while rows:
            yield rows
            rows = execute(f"{sealed} AND ({key}) > ({places}) {order}", sealing.SEALED, *rows[-1])

    count = 0
    for rows in batches():
        with write_transaction():
            for row in rows:  # one value in memory at a time, as each may be large
                [(stored,)] = execute(f"SELECT {column} FROM {table} WHERE {this}", *row)
                fresh = _reseal(stored, f"{table} {row}")
                execute(f"UPDATE {table} SET {column} = %s WHERE {this}", fresh, *row)
        count += len(rows)
    return count


def _reseal_authenticators() -> int:
    with write_transaction():
        authenticators = list(Authenticator.objects.select_related("user"))
        for each in authenticators:
            name = "secret" if each.type == Authenticator.Type.TOTP else "seed"
            place = f"the two-step sign-in of {each.user}"
            each.data[name] = _reseal(each.data[name].encode("ascii"), place).decode("ascii")
        Authenticator.objects.bulk_update(authenticators, ["data"], batch_size=BATCH)
    return len(authenticators)


def _reseal(stored: bytes | memoryview, place: str) -> bytes:
    try:
        return sealing.reseal(stored)
    except InvalidToken:
        raise Conflict(f"No key in {home.SECRETS_KEY} opens {place}. Every key has been kept.") from None


def _wipe_free_space() -> None:
    """Replaced and deleted values linger in free pages and the write-ahead log."""
    if connection.vendor != "sqlite":
        for model in (*SEALED_COLUMNS, Authenticator):
            execute(f"VACUUM FULL {model._meta.db_table}")
        return
    execute("VACUUM")
    [(busy, _, _)] = execute("PRAGMA wal_checkpoint(TRUNCATE)")
    if busy:
        raise Conflict("Another program is reading the database. Close it, and rotate the key again.")
