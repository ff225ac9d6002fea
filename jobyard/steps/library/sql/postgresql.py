"""PostgreSQL, through psycopg's libpq interface: its cursors cannot stream a statement of unknown kind."""

import contextlib
import os
import re
import selectors
import socket
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from jobyard.steps.errors import StepError
from jobyard.steps.library.sql import postgresql_values as types
from jobyard.steps.library.sql.binding import Statement
from jobyard.steps.library.sql.session import CANCEL_SECONDS, Rows, ServerSession, enclose
from jobyard.steps.library.sql.tokens import Grammar
from jobyard.steps.library.sql.url import Server
from jobyard.steps.values import Value

if TYPE_CHECKING:
    from psycopg.pq.abc import PGconn, PGresult

_ROWS_AT_ONCE = 32
_NO_FILE = "/dev/null/none"
# Whatever is not given, libpq takes from the worker's environment and home directory.
_NOTHING_AMBIENT = {
    "user": "", "password": "", "dbname": "", "options": "", "gssencmode": "disable",
    "passfile": _NO_FILE, "sslcert": _NO_FILE, "sslkey": _NO_FILE,
}  # fmt: skip
_UNTYPED_PARAMETER, _WRONG_TYPE = "42P18", "42804"
_DATA_ERRORS = ("22", "23")  # their detail repeats the row
_TYPE_QUERY = "SELECT typbasetype, typelem FROM pg_catalog.pg_type WHERE oid = {:d}"


class PostgresqlSession(ServerSession):
    def connect(self) -> None:
        engine = self.engine(Server("", None), self.url.database, self.url.options)
        import psycopg

        options: dict[str, Any] = {"application_name": "Jobyard", "keepalives_idle": "60"}
        if "service" not in self.url.options:  # a service names the server and the credentials itself
            given = engine.dialect.create_connect_args(engine.url)[1]
            options |= {name: value for name, value in _NOTHING_AMBIENT.items() if name not in given}
            if psycopg.pq.version() >= 160000:
                options["require_auth"] = "!gss,!sspi"
        if "service" not in self.url.options or self.url.servers[0].host:
            servers = self.checked_servers()
            options["host"] = ",".join(server.host for server in servers)
            options["hostaddr"] = ",".join(server.address for server in servers)
            options["port"] = ",".join(str(server.port or 5432) for server in servers)
        options |= self.url.options
        options |= {"connect_timeout": self.url.timeout, "client_encoding": "utf8", "autocommit": True}
        self._connection: psycopg.Connection[Any] = self.open(engine, context=types.adapters(), **options)
        self._libpq: PGconn = self._connection.pgconn
        self._connection.add_notice_handler(
            lambda notice: self.messages.append(f"{notice.severity}: {notice.message_primary}")
        )
        self.wire = socket.socket(fileno=os.dup(self._libpq.socket))
        self._selector = selectors.PollSelector()
        self._selector.register(self.wire, selectors.EVENT_READ)
        self._copying = False
        setting = self._connection.info.parameter_status
        self.grammar = Grammar("postgresql", backslashes=setting("standard_conforming_strings") == "off")

    def begin(self, statements: Sequence[Statement]) -> None:
        self._run("BEGIN READ ONLY" if self.read_only else "BEGIN")

    def execute(self, statement: Statement) -> Iterator[Rows]:
        import psycopg
        from psycopg.pq import ExecStatus

        if not (self._connection.info.parameter_status("DateStyle") or "ISO").startswith("ISO"):
            self._run("SET DateStyle = ISO")
        text = statement.with_placeholders("${}").encode()
        oids = self._settle_types(text, statement.values)
        parameters = [
            types.dump(value, self._underlying_type(oid))
            for value, oid in zip(statement.values, oids, strict=True)
        ]
        self.check_interrupted()
        self._libpq.send_query_params(text, parameters, oids)
        if psycopg.capabilities.has_stream_chunked():
            self._libpq.set_chunked_rows_mode(_ROWS_AT_ONCE)
        else:
            self._libpq.set_single_row_mode()
        results = self._results()
        first = next(results)
        if first.status in (ExecStatus.COMMAND_OK, ExecStatus.EMPTY_QUERY):
            self.changed = first.command_tuples or 0
            list(results)  # outside a transaction, the commit can still fail
        else:
            columns = [(first.fname(column) or b"").decode() for column in range(first.nfields)]
            yield Rows(columns, self._rows(first, results))

    def commit(self) -> None:
        self._run("COMMIT")

    def in_transaction(self) -> bool:
        return self._connection.info.transaction_status.name in ("INTRANS", "INERROR")

    def close(self) -> None:
        import psycopg

        with self.wire, contextlib.closing(self._connection), contextlib.suppress(psycopg.Error):
            if self._copying:
                return
            if self._connection.info.transaction_status.name == "ACTIVE":
                self.interrupt()
                while self._receive() is not None:
                    pass
            if self.in_transaction():
                self._run("ROLLBACK")

    def cancel(self) -> None:
        self._connection.cancel_safe(timeout=CANCEL_SECONDS)

    def quote(self, name: str) -> str:
        return enclose(name, '"')

    def describe(self, error: Exception) -> str:
        report = getattr(error, "diag", None)
        if not report or not report.message_primary:
            return " ".join(str(error).split())
        detail = None if (report.sqlstate or "").startswith(_DATA_ERRORS) else report.message_detail
        sentences = (report.message_primary, detail, report.message_hint)
        return ". ".join(sentence.removesuffix(".") for sentence in sentences if sentence)

    def _settle_types(self, text: bytes, values: Sequence[Value]) -> list[int]:
        """Asks the server what each parameter must be: a list may be meant as an array or as JSON."""
        import psycopg

        oids = list(map(types.natural_type, values))
        while True:
            try:
                return self._describe_types(text, oids)
            except psycopg.Error as error:
                number = re.search(r"\$(\d+)", error.diag.message_primary or "")
                if error.sqlstate == _UNTYPED_PARAMETER and number and oids[int(number[1]) - 1 :][:1] == [0]:
                    oids[int(number[1]) - 1] = types.TEXT  # as in `$1 IS NULL`, or concat($1)
                elif error.sqlstate != _WRONG_TYPE or not self._let_numbers_be_json(text, oids):
                    raise

    def _let_numbers_be_json(self, text: bytes, oids: list[int]) -> bool:
        import psycopg

        before = oids.copy()
        with contextlib.suppress(psycopg.Error):
            wanted = self._describe_types(text, [oid if oid == types.TEXT else 0 for oid in oids])
            oids[:] = [new if new in types.JSON else old for old, new in zip(oids, wanted, strict=False)]
        return oids != before

    def _describe_types(self, text: bytes, oids: list[int]) -> list[int]:
        with self._trial() if oids or not self.in_transaction() else contextlib.nullcontext():
            self._libpq.send_prepare(b"", text, oids)
            list(self._results())
            self._libpq.send_describe_prepared(b"")
            (described,) = self._results()
        for oid in {described.ftype(column) for column in range(described.nfields)}:
            if oid >= types.FIRST_CUSTOM_OID and (item := self._catalogue(oid)[1]):
                types.read_as_array(self._connection, oid, self._underlying_type(item))
        return [described.param_type(position) for position in range(min(len(oids), described.nparams))]

    @contextlib.contextmanager
    def _trial(self) -> Iterator[None]:
        """An error inside leaves the block's transaction alive, and a pooler keeps us on one server."""
        nested = self.in_transaction()
        self._run("SAVEPOINT jobyard_types" if nested else "BEGIN")
        try:
            yield
        finally:
            if self.in_transaction():
                self._run("ROLLBACK TO jobyard_types; RELEASE jobyard_types" if nested else "ROLLBACK")

    def _underlying_type(self, oid: int) -> int:
        while oid >= types.FIRST_CUSTOM_OID and (base := self._catalogue(oid)[0]):
            oid = base
        return oid

    def _catalogue(self, oid: int) -> tuple[int, int]:
        """What a type is a domain over, and what it is an array of; 0 for neither."""
        base, item = self._connection.execute(_TYPE_QUERY.format(oid), prepare=False).fetchall()[0]
        return int(base), int(item)

    def _run(self, command: str) -> None:
        self._libpq.send_query(command.encode())
        list(self._results())

    def _rows(self, first: "PGresult", others: Iterator["PGresult"]) -> Iterator[Sequence[Value]]:
        from psycopg.adapt import Transformer

        reader = Transformer(self._connection)
        reader.set_pgresult(first)
        yield from reader.load_rows(0, first.ntuples, tuple)
        for result in others:
            reader.set_pgresult(result, set_loaders=False)
            yield from reader.load_rows(0, result.ntuples, tuple)

    def _results(self) -> Iterator["PGresult"]:
        from psycopg.errors import error_from_result
        from psycopg.pq import ExecStatus

        while self._libpq.flush():
            self._wait(selectors.EVENT_READ | selectors.EVENT_WRITE)
        failure = None
        while (result := self._receive()) is not None:
            if result.status in (ExecStatus.COPY_IN, ExecStatus.COPY_OUT, ExecStatus.COPY_BOTH):
                self._copying = True
                raise StepError("COPY cannot use STDIN or STDOUT here. Use a file on the server, or a query.")
            if result.status != ExecStatus.FATAL_ERROR:
                yield result
            elif failure is None:
                failure = error_from_result(result)
        if failure:
            raise failure

    def _receive(self) -> "PGresult | None":
        while self._libpq.is_busy():
            self._wait(selectors.EVENT_READ)
        return self._libpq.get_result()

    def _wait(self, events: int) -> None:
        self._selector.modify(self.wire, events)
        self._selector.select()
        self._libpq.consume_input()
