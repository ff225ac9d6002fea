"""One connection to a database. It lasts for one step, so nothing in it can reach another run."""

import abc
import contextlib
import re
import socket
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from jobyard.steps import network
from jobyard.steps.context import Connection, Host
from jobyard.steps.errors import StepError
from jobyard.steps.library.sql.binding import Statement, exact_json
from jobyard.steps.library.sql.tokens import Grammar
from jobyard.steps.library.sql.url import DatabaseUrl, Server
from jobyard.steps.values import Value

if TYPE_CHECKING:
    from sqlalchemy import Engine

CANCEL_SECONDS = 5  # how long a server has to take a request to cancel
_EXTRAS = {"psycopg": "postgresql", "pymysql": "mysql", "pymssql": "sqlserver", "oracledb": "oracle"}
_MISPLACED_VALUE = re.compile(r"""near "[$?]|near '\.\.\.'|no parameter|parameters (are not|prohibited)""")
_VALUE_HINT = (
    " No value can be bound there. Use %{identifier(x)} for a name, or %{raw(x)} for SQL that you trust."
)


class Rows(NamedTuple):
    columns: Sequence[str]
    rows: Iterator[Sequence[Value]]


class Session(abc.ABC):
    """One thread at a time calls its methods, except `interrupt`, which comes from another."""

    def __init__(self, url: DatabaseUrl, connection: Connection, host: Host, read_only: bool) -> None:
        self.url = url
        self.host = host
        self.read_only = read_only
        self.may_be_local = connection.may_be_local
        secret = getattr(connection.settings, "password", None)
        self.password: str = secret.get_secret_value() if secret else ""
        self.grammar = Grammar(url.backend)
        self.messages: deque[str] = deque()  # for the log; the step's thread takes them
        self.changed = 0  # rows that the last statement changed, if it returned none
        self.interrupted = False

    @abc.abstractmethod
    def connect(self) -> None:
        """Leaves the connection outside a transaction, committing each statement."""

    @abc.abstractmethod
    def begin(self, statements: Sequence[Statement]) -> None: ...

    @abc.abstractmethod
    def execute(self, statement: Statement) -> Iterator[Rows]:
        """The statement's sets of rows. Each must be read to its end before the next is asked for."""

    @abc.abstractmethod
    def commit(self) -> None: ...

    @abc.abstractmethod
    def in_transaction(self) -> bool: ...

    @abc.abstractmethod
    def close(self) -> None:
        """Stops what is still running, and rolls back what was not committed."""

    @abc.abstractmethod
    def cancel(self) -> None:
        """Asks the database to stop the statement that is running."""

    @abc.abstractmethod
    def quote(self, name: str) -> str: ...

    def describe(self, error: Exception) -> str:
        """The database's own message."""
        return str(error)

    def interrupt(self) -> None:
        self.interrupted = True
        with contextlib.suppress(Exception):  # it may have closed meanwhile
            self.cancel()

    def check_interrupted(self) -> None:
        """Some statements end without an error when they are cancelled."""
        if self.interrupted:
            raise StepError("The step was stopped.")

    @contextlib.contextmanager
    def explaining(self, what: str, statement: Statement | None = None) -> Iterator[None]:
        # Drivers raise much beside their own classes: OSError, UnicodeError, OverflowError and so on.
        try:
            yield
        except Exception as error:
            if isinstance(error, UnicodeEncodeError):
                message = "Some text is not valid Unicode."
            else:
                message = str(error) if isinstance(error, StepError) else self.describe(error).strip()
            if statement and statement.values and _MISPLACED_VALUE.search(message):
                message = message.removesuffix(".") + "." + _VALUE_HINT
            raise StepError(f"{what}: {message}") from None

    def engine(self, server: Server, database: str, options: Mapping[str, str]) -> "Engine":
        import sqlalchemy

        url = self.url
        name = f"{url.backend}+{url.driver}" if url.driver else url.backend
        parts = (url.user or None, self.password or None, server.host or None, server.port, database or None)
        try:
            return sqlalchemy.create_engine(
                sqlalchemy.URL.create(name, *parts, query=options), poolclass=sqlalchemy.NullPool
            )
        except sqlalchemy.exc.NoSuchModuleError:
            raise StepError(
                f"SQLAlchemy has no dialect '{name}'. Check the URL, or install that dialect on the worker."
            ) from None
        except ImportError as error:
            extra = _EXTRAS.get(url.driver or "")
            fix = f"Install jobyard[{extra}]" if extra else "Install it"
            raise StepError(
                f"The driver for {url.backend} is missing ({error}). {fix} on the worker."
            ) from None

    @staticmethod
    def open(engine: "Engine", **overrides: Any) -> Any:
        """The driver's connection, without the queries that SQLAlchemy would first make on it."""
        arguments, options = engine.dialect.create_connect_args(engine.url)
        return engine.dialect.connect(*arguments, **{**options, **overrides})


class ServerSession(Session):
    """A session over a socket that we can reach."""

    wire: socket.socket  # a duplicate, which stays valid whatever the driver does with its own
    _unanswered_since: float | None = None

    def checked_servers(self) -> list[Server]:
        """Each with the address to connect to, unless it is a socket."""
        if not self.url.user and not self.may_be_local:
            raise StepError(f"Name the user in the URL, as in {self.url.backend}://user@host/database.")
        servers, unknown = [], []
        for server in self.url.servers:
            if server.is_socket():
                servers.append(server)
                continue
            try:
                addresses = network.resolve(server.address or server.host, may_be_local=self.may_be_local)
            except network.UnknownHost as error:
                unknown.append(error)
            else:
                servers += [Server(server.host, server.port, address) for address in addresses]
        if not servers:
            raise unknown[0]
        return servers

    def interrupt(self) -> None:
        """While the server takes requests to cancel we wait for it, as a rollback can take long."""
        self.interrupted = True
        asked = time.monotonic()
        try:
            self.cancel()
            self._unanswered_since = None
        except Exception:
            self._unanswered_since = self._unanswered_since or asked
            if time.monotonic() - self._unanswered_since >= CANCEL_SECONDS:
                self.messages.append(
                    "The database took no request to cancel, so the connection was cut. "
                    "The statement may still be running there."
                )
                self.cut()

    def cut(self) -> None:
        with contextlib.suppress(OSError):
            self.wire.shutdown(socket.SHUT_RDWR)


def flat(value: Value) -> Value:
    """For databases that keep lists and records as JSON text."""
    return exact_json(value) if isinstance(value, list | dict) else value


def enclose(name: str, mark: str) -> str:
    return mark + name.replace(mark, mark * 2) + mark
