"""SQLite files."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

from jobyard.steps.errors import StepError
from jobyard.steps.language.paths import host_path
from jobyard.steps.library.sql.binding import Statement, float_if_exact
from jobyard.steps.library.sql.session import Rows, Session, enclose, flat
from jobyard.steps.library.sql.tokens import Kind
from jobyard.steps.values import Value, to_text

_MEMORY = ("", ":memory:")
_PROCESS_WIDE_PRAGMAS = ("temp_store_directory", "data_store_directory", "hard_heap_limit", "soft_heap_limit")
_BUSY_SECONDS = 0.05  # SQLite's own wait for a lock cannot be interrupted, so it is short, and repeated


class SqliteSession(Session):
    _refusal = ""  # why the authorizer said no
    _bound_file: str | None = None  # the authorizer is not told a name that is bound

    def connect(self) -> None:
        location = ":memory:"
        if self.url.database not in _MEMORY:
            path = host_path(self.url.database, self.host)
            if self.read_only and not path.exists():
                raise StepError(f"The file {path} does not exist.")
            if not path.parent.is_dir():
                raise StepError(f"The directory {path.parent} does not exist.")
            location = f"{path.as_uri()}?mode={'ro' if self.read_only else 'rwc'}"
        self._connection = sqlite3.connect(
            location,
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=0,  # the authorizer is not asked about a cached one
        )
        self._cursor = self._connection.cursor()
        self._connection.set_authorizer(self._authorize)

    def begin(self, statements: Sequence[Statement]) -> None:
        if self.read_only:
            self._run("PRAGMA query_only = ON")
        # A transaction that has read cannot wait for the write lock, so take that first.
        reads = self.read_only or all(statement.verb in ("SELECT", "VALUES") for statement in statements)
        self._run("BEGIN" if reads else "BEGIN IMMEDIATE")

    def execute(self, statement: Statement) -> Iterator[Rows]:
        values = list(map(_storable, statement.values))
        self._bound_file = _attached_file(statement)
        self._run(statement.with_placeholders("?"), values)
        if self._cursor.description:
            yield Rows([column[0] for column in self._cursor.description], self._cursor)
        elif statement.writes:  # the cursor's own count misses statements that start with WITH
            self.changed = self._cursor.execute("SELECT changes()").fetchone()[0]

    def commit(self) -> None:
        self._run("COMMIT")

    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()

    def cancel(self) -> None:
        self._connection.interrupt()

    def quote(self, name: str) -> str:
        # SQLite reads an unknown name in double quotes as a string.
        return enclose(name, "`")

    def describe(self, error: Exception) -> str:
        return self._refusal or str(error)

    def _run(self, text: str, values: Sequence[Value] = ()) -> None:
        deadline = time.monotonic() + self.url.timeout
        while True:
            try:
                self._cursor.execute(text, values)
                return
            except sqlite3.OperationalError as error:
                busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
                if not busy or self.interrupted or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)  # some refusals come without any wait

    def _authorize(self, action: int, subject: str | None, *_: str | None) -> int:
        try:
            if action == sqlite3.SQLITE_ATTACH:  # VACUUM INTO attaches its file too
                self._check_file(self._bound_file if subject is None else subject)
            elif action == sqlite3.SQLITE_PRAGMA and (subject or "").lower() in _PROCESS_WIDE_PRAGMAS:
                raise StepError(f"PRAGMA {subject} is refused, as it would affect the whole worker.")
        except StepError as error:
            self._refusal = str(error)
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    def _check_file(self, name: str | None) -> None:
        if name is None or name.startswith("file:"):
            raise StepError("Give the file's path as one string or one macro, not as an expression or a URI.")
        if name not in _MEMORY:
            host_path(str(Path(name).absolute()), self.host)


def _attached_file(statement: Statement) -> str | None:
    """The name in ATTACH ... AS, if it is one bound text."""
    match [key for key in statement.opening if key != "DATABASE"], statement.values:
        case ["ATTACH", Kind.HOLE | Kind.STRING, "AS", *_], [str(name), *_] if "\0" not in name:
            return name
    return None


def _storable(value: Value) -> Value:
    """A number stays a number if SQLite can hold it exactly, and otherwise becomes text."""
    if isinstance(value, Decimal) and value.is_finite():
        value = int(value) if value.as_tuple().exponent == 0 else float_if_exact(value)
    if isinstance(value, Decimal) or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        return to_text(value)
    return flat(value)
