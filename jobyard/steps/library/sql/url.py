"""Reads a database URL. Drivers are given these parts, never the text, so what is checked is what is used.

No message here quotes the URL, as it may hold a password.
"""

import re
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote

from jobyard.steps import network

_URL = re.compile(
    r"(?P<backend>\w+)(?:\+(?P<driver>\w+))?://(?:(?P<user>[^/?]*)@)?(?P<hosts>[^/?]*)"
    r"(?:/(?P<database>[^?]*))?(?:\?(?P<query>.*))?",
    re.ASCII,
)
_HOST_AND_PORT = re.compile(r"(?:\[(?P<literal>[\w:.%-]+)\]|(?P<name>[\w.\\-]*))(?::(?P<port>[^:]*))?")
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret|token|scram_", re.IGNORECASE)
_SECRET_IN_VALUE = re.compile(r"(?:password|pwd)\s*=", re.IGNORECASE)

_SPELLINGS = {"postgres": "postgresql", "mariadb": "mysql"}
_OWN_DRIVERS = {"sqlite": "pysqlite", "postgresql": "psycopg", "mysql": "pymysql"}
_DEFAULT_DRIVERS = _OWN_DRIVERS | {"mssql": "pymssql", "oracle": "oracledb"}

# Options that read no file, use none of the worker's identities and lead to no other host.
_HARMLESS_OPTIONS = {
    "postgresql": frozenset({
        "application_name", "channel_binding", "connect_timeout", "keepalives", "keepalives_count",
        "keepalives_idle", "keepalives_interval", "load_balance_hosts", "options",
        "ssl_max_protocol_version", "ssl_min_protocol_version", "sslmode", "sslnegotiation", "sslsni",
        "target_session_attrs", "tcp_user_timeout",
    }),
    "mysql": frozenset({
        "charset", "collation", "connect_timeout", "init_command", "program_name", "read_timeout",
        "sql_mode", "ssl_disabled", "ssl_verify_cert", "ssl_verify_identity", "write_timeout",
    }),
}  # fmt: skip

_PASSWORD_INSIDE = (
    "The URL holds a password, and URLs are stored in the clear. "
    "Take it out of the URL and put it in the password field."
)
_MALFORMED = (
    "Write the URL as postgresql://user@host/database, mysql://user@host/database or sqlite:////path."
)
_DEFAULT_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Server:
    host: str  # a name, an address, a socket's path, or empty for the driver's default
    port: int | None
    address: str = ""  # PostgreSQL's hostaddr: connected to in place of the host

    def is_socket(self) -> bool:
        return not self.address and (not self.host or _is_socket(self.host))

    def is_local(self) -> bool:
        return _is_socket(self.host) or network.is_local_host(self.address or self.host)


@dataclass(frozen=True)
class DatabaseUrl:
    backend: str
    driver: str | None
    user: str
    servers: tuple[Server, ...]
    database: str
    options: dict[str, str]
    timeout: int  # seconds to wait for a server to answer, or for SQLite's lock

    def opens_files(self) -> bool:
        embedded = self.backend not in _DEFAULT_DRIVERS and not self.servers[0].host
        return self.backend == "sqlite" or embedded

    def is_local(self) -> bool:
        # What another driver makes of a URL is unknown: it may open files, or sign in as the worker.
        harmless = _HARMLESS_OPTIONS.get(self.backend)
        return (
            harmless is None
            or any(server.is_local() for server in self.servers)
            or any(
                name not in harmless and (name, value) != ("sslrootcert", "system")
                for name, value in self.options.items()
            )
        )


def parse_url(text: str) -> DatabaseUrl:
    parts = _URL.fullmatch(text)
    if not parts or not unquote(text).isprintable():
        raise ValueError(_MALFORMED)
    backend = _SPELLINGS.get(parts["backend"].lower(), parts["backend"].lower())
    user, database, query = parts["user"] or "", parts["database"] or "", parts["query"] or ""
    pairs = parse_qsl(query, keep_blank_values=True)
    # A password with / or ? in it pushes the @ into the path or into an option's name.
    stray_at = ":" in parts["hosts"] and ("@" in database or any("@" in name for name, _ in pairs))
    secret = any(_SECRET_OPTION.search(name) or _SECRET_IN_VALUE.search(value) for name, value in pairs)
    if ":" in user or stray_at or secret:
        raise ValueError(_PASSWORD_INSIDE)

    driver = parts["driver"] or _DEFAULT_DRIVERS.get(backend)
    if driver != _OWN_DRIVERS.get(backend, driver):
        raise ValueError(f"Jobyard chooses the driver for this database. Start the URL with {backend}://.")
    options = dict(pairs)
    hosts = unquote(parts["hosts"])
    user, database = unquote(user), unquote(database)
    if backend in ("postgresql", "mysql"):
        # Options take the place of the URL's own parts.
        own_port = re.search(r":(\d+)$", hosts) if options.pop("host", None) is not None else None
        hosts = ",".join([value for name, value in pairs if name == "host"] or [hosts])
        user, database = options.pop("user", user), options.pop("dbname", database)
        servers = _servers(hosts, options.pop("port", ""), options.pop("hostaddr", ""))
        if own_port:
            servers = tuple(replace(server, port=server.port or _port(own_port[1])) for server in servers)
    else:
        servers = (_server(hosts),)
    if backend == "sqlite" and (hosts or user or options.keys() - {"timeout"}):
        raise ValueError("Write a SQLite URL as sqlite:////path/to/file.db. Its only option is timeout.")
    if backend == "mysql" and not options.get("charset", "utf8").startswith("utf8"):
        # In some character sets, text can be made to encode as a backslash after it has been escaped.
        raise ValueError("Leave charset out of the URL. Jobyard uses UTF-8, and the server converts.")
    timeout = options.get("timeout" if backend == "sqlite" else "connect_timeout", "")
    seconds = _number(timeout, "A timeout", 86_400) or _DEFAULT_TIMEOUT_SECONDS
    return DatabaseUrl(backend, driver, user, servers, database, options, seconds)


def _servers(hosts: str, ports: str, addresses: str) -> tuple[Server, ...]:
    columns = [hosts.split(","), ports.split(","), addresses.split(",")]
    count = max(map(len, columns))
    if any(len(column) not in (1, count) for column in columns):
        raise ValueError("The URL's lists of hosts, ports and addresses differ in length.")
    servers = []
    for host, port, address in zip(*(column * (count // len(column)) for column in columns), strict=True):
        server = Server(host, None) if _is_socket(host) else _server(host)
        servers.append(Server(server.host, _port(port) or server.port, address))
    return tuple(servers)


def _server(text: str) -> Server:
    # An option may give an IPv6 address without brackets.
    bare_literal = text.count(":") > 1 and not text.startswith("[")
    parts = _HOST_AND_PORT.fullmatch(f"[{text}]" if bare_literal else text)
    if not parts:
        raise ValueError(f"The URL's host is not a name or an address. {_MALFORMED}")
    return Server(parts["literal"] or parts["name"], _port(parts["port"] or ""))


def _is_socket(host: str) -> bool:
    return host.startswith(("/", "@"))


def _port(text: str) -> int | None:
    return _number(text, "A port", 65_535)


def _number(text: str, what: str, highest: int) -> int | None:
    if text and not (re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= highest):
        raise ValueError(f"{what} is a whole number from 1 to {highest:,}.")
    return int(text) if text else None
