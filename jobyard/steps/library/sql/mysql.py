"""MySQL and MariaDB, through PyMySQL."""

import contextlib
import re
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from jobyard.steps.library.sql.binding import Statement, read_json
from jobyard.steps.library.sql.session import CANCEL_SECONDS, Rows, ServerSession, enclose, flat
from jobyard.steps.library.sql.tokens import Grammar
from jobyard.steps.library.sql.url import Server
from jobyard.steps.values import Value

_DEFAULT_PORT = 3306
_SYNTAX_ERROR = 1064
# The driver puts values into the text, so a syntax error may quote one. Each starts with a quote.
_QUOTED_VALUES = re.compile(r"(near '[^']*)'.*'( at line \d+)$", re.DOTALL)


class MysqlSession(ServerSession):
    def connect(self) -> None:
        self._options = {
            name: value for name, value in self.url.options.items() if not name.startswith("ssl_")
        }
        self._engine = self.engine(self.url.servers[0], self.url.database, self._options)
        from pymysql.constants import SERVER_STATUS

        self._tls = _tls_options(self.url.options)
        if path := self._options.get("unix_socket"):
            servers = [Server(path, None)]
        else:
            servers = self.checked_servers()
        for self._server in servers:
            try:
                self._connection, self.wire = self._sign_in(self.url.timeout)
                break
            except OSError:
                if self._server is servers[-1]:
                    raise
        self._cursor = self._connection.cursor()
        self._reading = False
        plain = self._connection.server_status & SERVER_STATUS.SERVER_STATUS_NO_BACKSLASH_ESCAPES
        self.grammar = Grammar("mysql", backslashes=not plain)

    def begin(self, statements: Sequence[Statement]) -> None:
        # Both last for the session, as DDL ends a transaction and what follows needs another.
        if self.read_only:
            self._cursor.execute("SET SESSION TRANSACTION READ ONLY")
        self._connection.autocommit(False)

    def execute(self, statement: Statement) -> Iterator[Rows]:
        cursor = self._cursor
        cursor.execute(statement.with_placeholders("%s"), tuple(map(flat, statement.values)))
        self._reading = True
        while True:  # CALL gives a result for each query in the procedure
            if cursor.description:
                yield Rows([column[0] for column in cursor.description], iter(cursor.read_next, None))
            else:
                self.changed = cursor.rowcount
            if not cursor.nextset():
                break
        self._reading = False

    def commit(self) -> None:
        self._connection.commit()

    def in_transaction(self) -> bool:
        from pymysql.constants import SERVER_STATUS

        self._connection.ping(reconnect=False)  # the driver notes the status only from an empty reply
        return bool(self._connection.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS)

    def close(self) -> None:
        import pymysql

        with self.wire, contextlib.closing(self._connection):
            if self._connection.open:
                with contextlib.suppress(pymysql.Error):
                    if self._reading:
                        self.interrupt()
                    self._cursor.close()
            with contextlib.suppress(pymysql.Error):
                self._connection.rollback()
            if unread := self._cursor._result:
                unread.unbuffered_active = False  # or the driver's finalizers read on from a lost connection

    def cancel(self) -> None:
        second, wire = self._sign_in(CANCEL_SECONDS)
        with wire, second, _cut_after(wire, CANCEL_SECONDS):
            second.query(f"KILL QUERY {self._connection.thread_id():d}")

    def quote(self, name: str) -> str:
        return enclose(name, "`")

    def describe(self, error: Exception) -> str:
        if isinstance(error, OSError) or len(error.args) != 2:
            return str(error)
        code, message = error.args
        if code == _SYNTAX_ERROR:
            message = _QUOTED_VALUES.sub(r"\1...'\2", message)
        return f"{message} (error {code})"

    def _sign_in(self, timeout: int) -> tuple[Any, socket.socket]:
        """We make the socket, to reach the address that was checked while TLS sees the host's name."""
        from pymysql.cursors import SSCursor

        connection = self.open(
            self._engine,
            password=self.password.encode(),
            charset="utf8mb4",
            conv=_conversions(),
            cursorclass=SSCursor,
            autocommit=True,
            defer_connect=True,
            **(self._tls or {"ssl_disabled": True}),
        )
        if not self._tls:
            # TLS if the server offers it. The driver does the same, but first spends 40 ms loading
            # authorities that it will not consult.
            connection.ssl, connection.ctx = True, _unchecked_tls()
        with contextlib.ExitStack() as on_failure:
            wire = on_failure.enter_context(_dial(self._server, timeout))
            with _cut_after(wire, timeout):  # the driver's own timeout does not cover the handshake
                connection.connect(wire.dup())
            on_failure.pop_all()
        return connection, wire


def _dial(server: Server, timeout: int) -> socket.socket:
    if server.address or not server.host:
        wire = socket.create_connection(
            (server.address or "localhost", server.port or _DEFAULT_PORT), timeout
        )
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wire.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        return wire
    with socket.socket(socket.AF_UNIX) as wire:
        wire.settimeout(timeout)
        wire.connect(server.host)
        return wire.dup()


@contextlib.contextmanager
def _cut_after(wire: socket.socket, seconds: int) -> Iterator[None]:
    overdue = threading.Event()

    def cut() -> None:
        overdue.set()
        with contextlib.suppress(OSError):
            wire.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if overdue.is_set():
            raise TimeoutError("connection timeout expired")


def _tls_options(options: dict[str, str]) -> dict[str, Any]:
    """PyMySQL would read the text "false" as true, and checks no host name unless it has a CA file."""

    def is_set(name: str, default: bool = False) -> bool:
        return options.get(name, str(default)).lower() not in ("false", "0", "no", "off")

    if is_set("ssl_disabled"):
        return {"ssl_disabled": True}
    has_authority = "ssl_ca" in options or "ssl_capath" in options
    identity = is_set("ssl_verify_identity", is_set("ssl_check_hostname", has_authority))
    verify = identity or is_set("ssl_verify_cert", has_authority)
    if not any(name.startswith("ssl_") for name in options):
        return {}
    context = ssl.create_default_context(cafile=options.get("ssl_ca"), capath=options.get("ssl_capath"))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the certificates that MySQL makes for itself fail it
    context.check_hostname = identity
    context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
    if "ssl_cert" in options:
        context.load_cert_chain(options["ssl_cert"], options.get("ssl_key"), password="")
    if "ssl_cipher" in options:
        context.set_ciphers(options["ssl_cipher"])
    return {"ssl": context}


def _unchecked_tls() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def _conversions() -> dict[Any, Any]:
    """Dates and times keep the server's text, which also holds zero dates and times over 24 hours."""
    from pymysql.constants import FIELD_TYPE
    from pymysql.converters import conversions

    return {
        **conversions,
        **dict.fromkeys((FIELD_TYPE.DATE, FIELD_TYPE.TIME)),
        **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), lambda text: text.replace(" ", "T")),
        FIELD_TYPE.JSON: _json_document,
    }


def _json_document(text: str) -> Value:
    """A lone JSON string or number stays source text, as only that can be stored back."""
    return read_json(text) if text.startswith(("{", "[")) else text
