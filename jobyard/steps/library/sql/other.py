"""Any other database that SQLAlchemy has a dialect for, through the plain DB-API."""

import contextlib
import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from jobyard.steps.language.paths import host_path
from jobyard.steps.library.sql.binding import Statement
from jobyard.steps.library.sql.session import Rows, Session, flat
from jobyard.steps.values import Value

_PLACEHOLDERS = {
    "qmark": "?", "format": "%s", "numeric": ":{}", "numeric_dollar": "${}",
    "named": ":p{}", "pyformat": "%(p{})s",
}  # fmt: skip
_ALREADY_VALUES = frozenset({type(None), bool, int, float, Decimal, str, bytes})


class OtherSession(Session):
    def connect(self) -> None:
        database = self.url.database
        if self.url.opens_files() and database not in ("", ":memory:"):
            database = str(host_path(database, self.host))
        engine = self.engine(self.url.servers[0], database, self.url.options)
        self._dialect = engine.dialect
        self._connection = engine.raw_connection()
        self._driver: Any = self._connection.dbapi_connection
        self._cursor = self._connection.cursor()
        self._began = False

    def begin(self, statements: Sequence[Statement]) -> None:
        self._dialect.do_begin(self._connection)
        self._began = True

    def execute(self, statement: Statement) -> Iterator[Rows]:
        if not self._began:
            self._dialect.set_isolation_level(self._driver, "AUTOCOMMIT")
        cursor, style = self._cursor, self._dialect.paramstyle
        values = tuple(str(value) if isinstance(value, str) else flat(value) for value in statement.values)
        if values:
            named = {f"p{number}": value for number, value in enumerate(values, 1)}
            text = statement.with_placeholders(_PLACEHOLDERS[style])
            if self._dialect.driver == "pymssql":  # it finds its placeholders without reading %% as %
                text = text.replace("%%", "%")
            cursor.execute(text, named if style in ("named", "pyformat") else values)
        else:
            cursor.execute(statement.text)
        while True:
            if cursor.description:
                rows = (list(map(as_value, row)) for row in iter(cursor.fetchone, None))
                yield Rows([column[0] for column in cursor.description], rows)
            else:
                self.changed += max(cursor.rowcount, 0)
            if self.url.backend != "mssql" or not cursor.nextset():
                break

    def commit(self) -> None:
        self._connection.commit()

    def in_transaction(self) -> bool:
        return False  # the DB-API cannot tell

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self._connection.close()  # SQLAlchemy rolls back first

    def cancel(self) -> None:
        """The DB-API has no way to do this. Without one of these, the statement runs to its end."""
        for owner, name in ((self._cursor, "cancel"), (self._driver, "cancel"), (self._driver, "interrupt")):
            if method := getattr(owner, name, None):
                method()
                return

    def quote(self, name: str) -> str:
        # The preparer doubles percent signs for some drivers; that is done later, for the whole text.
        preparer = self._dialect.identifier_preparer
        doubles = "%%" in preparer.quote_identifier("%")
        return preparer.quote(name).replace("%%", "%") if doubles else preparer.quote(name)

    def describe(self, error: Exception) -> str:
        return str(getattr(error, "orig", None) or error) or f"Its driver raised {type(error).__name__}."


def as_value(item: Any) -> Value:
    if type(item) in _ALREADY_VALUES:
        return item
    if isinstance(item, datetime.date | datetime.time):
        return item.isoformat()
    if isinstance(item, bytearray | memoryview):
        return bytes(item)
    if isinstance(item, dict):
        return {str(key): as_value(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return list(map(as_value, item))
    return item.read() if hasattr(item, "read") else str(item)  # large objects are read like files
