"""Runs a block or a query on an open session. All here runs on a helper thread."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from jobyard.steps import limits
from jobyard.steps.errors import StepError
from jobyard.steps.library.sql.binding import Statement
from jobyard.steps.library.sql.session import Rows, Session
from jobyard.steps.values import CutOff, Value, decode, encode

_ROWS_BYTES = limits.VALUE_BYTES - 1024  # leaves room for the rest of the result
_READING_VERBS = frozenset(
    {"SELECT", "VALUES", "TABLE", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "PRAGMA", "CALL", "EXEC", "EXECUTE"}
)
# SQLite ignores or refuses these inside a transaction.
_BEFORE_BEGIN = (("PRAGMA", "FOREIGN_KEYS"), ("PRAGMA", "JOURNAL_MODE"), ("PRAGMA", "SYNCHRONOUS"))
_TOO_MANY_ROWS = CutOff(
    f"The rows came to more than {limits.VALUE_BYTES // limits.MIB} MiB, so they were not kept. "
    "Use a For Each Row step to work through a large result."
)


def run_block(session: Session, statements: list[Statement], transaction: bool) -> tuple[Value, int]:
    """Gives the last rows that a statement returned, and the row count."""
    managed = transaction and not _is_one_explicit_transaction(statements, session.url.backend)
    first_inside = next((item for item in statements if item.opening[:2] not in _BEFORE_BEGIN), None)
    kept, returned, changed = None, None, 0
    for statement in statements:
        session.check_interrupted()
        if managed and statement is first_inside:
            with session.explaining("The transaction could not start"):
                session.begin(statements)
        returned, session.changed = None, 0
        with _blaming(session, statement):
            for rows in session.execute(statement):
                kept = _KeptRows(rows)
                returned = kept.count
        if returned is None and (statement.writes or session.url.backend == "mssql"):
            changed += session.changed
        elif returned and statement.writes and statement.verb != "CALL":
            changed += returned
    session.check_interrupted()
    with session.explaining("The block was not committed"):
        if managed and first_inside:
            session.commit()
        elif session.in_transaction():
            raise StepError("It left a transaction open, which is rolled back. End it with COMMIT.")
    return kept.records() if kept else [], changed if returned is None else returned


def read_rows(session: Session, statements: list[Statement]) -> Iterator[dict[str, Value]]:
    if len(statements) != 1:
        raise StepError(f"For Each Row takes one query, and this has {len(statements)} statements.")
    (query,) = statements
    read_only = "For Each Row only reads, as it may be repeated after a crash. Make changes in a SQL step."
    if query.verb not in _READING_VERBS or query.selects_into:
        raise StepError(read_only)
    sets = 0
    try:
        with session.explaining("The query failed", query):
            session.begin(statements)
            for columns, rows in session.execute(query):
                if (sets := sets + 1) > 1:
                    raise StepError("It returned more than one set of rows.")
                names = distinct_names(columns)
                yield from map(dict, map(zip, itertools.repeat(names), rows))
            if not sets:
                raise StepError("It is not a statement that returns rows.")
    except StepError as error:
        refused_to_write = "readonly" in str(error).lower().replace("-", "").replace(" ", "")
        raise StepError(f"{error}. {read_only}") if refused_to_write else error from None


def distinct_names(columns: Sequence[str]) -> list[str]:
    """A repeated name gets a number: id, id_2."""
    taken = set(columns)
    repeats: dict[str, int] = {}
    names = []
    for column in columns:
        name = column
        while column in repeats and name in taken:
            repeats[column] += 1
            name = f"{column}_{repeats[column]}"
        repeats.setdefault(column, 1)
        taken.add(name)
        names.append(name)
    return names


class _KeptRows:
    """Reads all the rows. They are held encoded, which is their measure, and far smaller than records."""

    def __init__(self, result: Rows) -> None:
        self._names = distinct_names(result.columns)
        self._batches: list[bytes] | None = []
        self.count = 0
        names_size = sum(len(encode(name)) for name in self._names)
        size = 0
        while size <= _ROWS_BYTES:
            batch = list(itertools.islice(result.rows, 32))
            if not batch:
                return
            self.count += len(batch)
            self._batches.append(encode(batch))
            size += len(self._batches[-1]) + names_size * len(batch)
        self._batches = None
        self.count += sum(1 for _ in result.rows)

    def records(self) -> Value:
        if self._batches is None:
            return _TOO_MANY_ROWS
        return [dict(zip(self._names, row, strict=True)) for batch in self._batches for row in decode(batch)]


def _blaming(session: Session, statement: Statement) -> AbstractContextManager[None]:
    return session.explaining(f"Statement {statement.number} (line {statement.line}) failed", statement)


def _is_one_explicit_transaction(statements: list[Statement], backend: str) -> bool:
    """Whether the block wraps itself in BEGIN and COMMIT. Any other use of them would break it in two."""
    if backend in ("mssql", "oracle"):  # there BEGIN opens a block of code
        return False
    controls = [statement for statement in statements if _begins(statement) or _ends(statement)]
    if not controls:
        return False
    inside = [statement for statement in statements if statement.opening[:2] not in _BEFORE_BEGIN]
    if controls == [inside[0], inside[-1]] and _begins(inside[0]) and _ends(inside[-1]):
        return True
    raise StepError(
        f"Statement {controls[0].number} (line {controls[0].line}) starts or ends a transaction, but the "
        "whole block is one. Remove it, or set transaction to false and manage them yourself."
    )


def _begins(statement: Statement) -> bool:
    first_two = statement.opening[:2]
    return first_two == ("START", "TRANSACTION") or (statement.verb == "BEGIN" and first_two[-1] != "NOT")


def _ends(statement: Statement) -> bool:
    return statement.verb in ("COMMIT", "END", "ABORT", "ROLLBACK") and "TO" not in statement.opening
