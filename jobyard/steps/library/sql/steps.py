"""The SQL and For Each Row steps."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from jobyard.steps import blocking
from jobyard.steps.context import Context
from jobyard.steps.contract import Each, Effect, Fixed, Inputs, Multiline, Outputs, Reference, Syntax, step
from jobyard.steps.errors import StepError
from jobyard.steps.fields import ItemName
from jobyard.steps.library.sql.binding import Statement, bind
from jobyard.steps.library.sql.connection import SqlSettings
from jobyard.steps.library.sql.mysql import MysqlSession
from jobyard.steps.library.sql.other import OtherSession
from jobyard.steps.library.sql.postgresql import PostgresqlSession
from jobyard.steps.library.sql.running import read_rows, run_block
from jobyard.steps.library.sql.session import Session
from jobyard.steps.library.sql.sqlite import SqliteSession
from jobyard.steps.library.sql.template import compile_sql
from jobyard.steps.library.sql.url import parse_url
from jobyard.steps.values import Value

SqlText = Annotated[str, Field(min_length=1), Multiline("sql"), Syntax(compile_sql, deferred=True)]

_SESSIONS: dict[str, type[Session]] = {
    "sqlite": SqliteSession,
    "postgresql": PostgresqlSession,
    "mysql": MysqlSession,
}


class DatabaseInputs(Inputs):
    connection: Annotated[str, Reference(("connection",))]
    """The path of a SQL connection."""


class SqlInputs(DatabaseInputs):
    statement: SqlText
    """One or more statements. Macros are bound as values; write %{identifier(x)} for a name."""
    transaction: Annotated[bool, Fixed()] = True
    """Whether the block is one transaction. Turn it off for VACUUM and the like, which cannot be in one."""


class SqlOutputs(Outputs):
    rows: Any
    """The rows of the last statement that returned any, as a list of records."""
    row_count: int
    """The rows that the last statement returned, if it is a query; otherwise those the block changed."""


@step("sql", title="SQL", category="Data", icon="database")
def sql(inputs: SqlInputs, context: Context) -> SqlOutputs:
    """Runs a block of SQL statements in one transaction."""
    with _connected(inputs.connection, context, read_only=False) as session:
        statements = _statements(session, context, "statement")
        rows, count = blocking.call(
            lambda: run_block(session, statements, inputs.transaction),
            lambda: _tick(session, context),
            session.interrupt,
        )
    return SqlOutputs(rows=rows, row_count=count)


class ForEachRowInputs(DatabaseInputs):
    query: SqlText
    """One query that changes nothing. Macros are bound as values."""
    as_: ItemName = "row"


@step(
    "for_each_row",
    title="For Each Row",
    category="Flow",
    icon="table-row",
    effect=Effect.REPEATABLE,
    branches=("steps",),
    loops=True,
)
def for_each_row(inputs: ForEachRowInputs, context: Context) -> Each:
    """Runs its steps once for each row of a query. All rows are read before the first pass."""

    def rows() -> Iterator[Value]:
        with _connected(inputs.connection, context, read_only=True) as session:
            records = read_rows(session, _statements(session, context, "query"))
            yield from blocking.iterate(records, lambda: _tick(session, context), session.interrupt)

    return Each(rows())


@contextlib.contextmanager
def _connected(reference: str, context: Context, read_only: bool) -> Iterator[Session]:
    session = _session(reference, context, read_only)

    def connect() -> Session:
        with session.explaining(f"Could not connect to '{reference}'"):
            session.connect()
        return session

    blocking.call_or_abandon(connect, context.tick, discard=lambda late: late.close())
    try:
        yield session
    finally:
        blocking.clean_up(session.close, session.interrupt)
        _log_messages(session, context)


def _session(reference: str, context: Context, read_only: bool) -> Session:
    connection = context.connection(reference, "sql")
    assert isinstance(connection.settings, SqlSettings)
    url = parse_url(connection.settings.url)
    if url.is_local() and not connection.may_be_local:
        raise StepError(
            f"The connection '{reference}' reaches the worker's own files or addresses. "
            "To allow that, someone with the host right must save it."
        )
    if url.opens_files() and context.host.run_as:
        raise StepError(
            f"This queue runs steps as '{context.host.run_as}', but a database file would be opened with the "
            "worker's own rights. Use another queue, or a Shell step."
        )
    return _SESSIONS.get(url.backend, OtherSession)(url, connection, context.host, read_only)


def _statements(session: Session, context: Context, field: str) -> list[Statement]:
    """All are bound before any runs, so a bad macro in the last leaves nothing half done."""
    statements = []
    for statement in bind(context.render(field), session.grammar, session.quote):
        statements.append(statement)
        context.tick()
    return statements


def _tick(session: Session, context: Context) -> None:
    _log_messages(session, context)
    context.tick()


def _log_messages(session: Session, context: Context) -> None:
    for _ in range(len(session.messages)):
        context.log(session.messages.popleft())
