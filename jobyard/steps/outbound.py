"""Sends HTTP requests for steps. It imports httpx2, so import it inside the function that needs it.

Only httpx2's transport is used, not its client: no proxy, netrc or cookie jar can come in unasked,
and each redirect passes the same checks as the first request.
"""

import contextlib
import functools
import socket
import ssl
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2

from jobyard.steps import blocking, limits, network
from jobyard.steps.errors import StepError
from jobyard.steps.fields import describe_seconds

CONNECT_SECONDS = 10
REDIRECTS = 10

_USUAL_HEADERS = {"user-agent": "Jobyard", "accept": "*/*", "accept-encoding": "gzip, deflate"}
_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")  # any other may be a credential


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)  # by lower-case name
    body: bytes = b""


@dataclass(frozen=True)
class Policy:
    """How a request may travel."""

    seconds: float  # for all of it, with its redirects and reply
    may_be_local: bool
    origin: str | None = None  # a URL whose origin the request must start at
    final_codes: Collection[int] = ()  # redirects that are not to be followed


@dataclass(frozen=True)
class Reply:
    status: int
    reason: str
    headers: dict[str, str]  # by lower-case name; repeated ones are joined with commas
    text: str | None  # None if the body is larger than limits.REPLY_BYTES


def send(request: Request, policy: Policy, tick: blocking.Action) -> Reply:
    """Raises StepError. Once this has returned or raised, nothing more is sent."""
    exchange = _Exchange(policy)
    deadline = time.monotonic() + policy.seconds

    def tick_until_deadline() -> None:
        tick()
        if time.monotonic() >= deadline:
            raise StepError(f"No whole reply came within {describe_seconds(policy.seconds)}.")

    try:
        return blocking.call_or_abandon(lambda: exchange.follow(request), tick_until_deadline, lambda _: None)
    finally:
        exchange.end()


class _Exchange:
    """One request and its redirects, on a helper thread."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []
        self._ended = False

    def follow(self, request: Request) -> Reply:
        url = _parsed(request.url)
        if self._policy.origin and url.origin != _parsed(self._policy.origin).origin:
            raise StepError("The URL leads to another scheme, host or port than its connection.")
        for _ in range(REDIRECTS + 1):
            with (
                _explained(),
                httpx2.HTTPTransport(verify=_tls(), trust_env=False) as transport,
                contextlib.closing(self._start(transport, request, url)) as response,
            ):
                if not response.has_redirect_location or response.status_code in self._policy.final_codes:
                    return _read(response)
                request = _redirected(request, url, response)
            url = _parsed(request.url)
        raise StepError(f"It was redirected more than {REDIRECTS} times.")

    def end(self) -> None:
        with self._lock:
            self._ended = True
        for open_socket in self._sockets:
            with open_socket, contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)

    def _start(self, transport: httpx2.HTTPTransport, request: Request, url: httpx2.URL) -> httpx2.Response:
        host = url.raw_host.decode()
        headers = {"host": url.netloc.decode(), **_USUAL_HEADERS, **request.headers}
        extensions = {"timeout": {"connect": CONNECT_SECONDS}, "sni_hostname": host, "trace": self._note}
        for address in network.resolve(host, may_be_local=self._policy.may_be_local, saved="the job"):
            pinned = httpx2.Request(
                request.method,
                url.copy_with(host=address),
                headers=[(name.encode(), text.encode()) for name, text in headers.items()],
                content=request.body,
                extensions=extensions,
            )
            try:
                return transport.handle_request(pinned)
            except httpx2.ConnectTimeout:  # nothing has been sent, so the next address can be tried
                cause = f"no answer within {CONNECT_SECONDS} s"
            except httpx2.ConnectError as error:
                cause = str(error)
        raise StepError(f"Cannot connect to {url.netloc.decode()}: {cause}.")

    def _note(self, event: str, details: dict[str, Any]) -> None:
        """Keeps a handle on each new socket. It is a duplicate, as TLS takes the original over."""
        if event == "connection.connect_tcp.complete":
            stream = details["return_value"]
            with self._lock:
                if self._ended:
                    stream.close()
                    raise StepError("The request was given up.")
                self._sockets.append(stream.get_extra_info("socket").dup())


@functools.cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except httpx2.DecodingError as error:
        raise StepError(f"The reply cannot be decompressed: {error}") from None
    except httpx2.TransportError as error:
        raise StepError(f"The exchange broke off: {error}") from None


def _parsed(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except (httpx2.InvalidURL, UnicodeError):
        raise StepError("The URL is malformed or too long.") from None  # its own words may quote a secret
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 <= (url.port or 0) <= 65535:
        raise StepError("A URL must start with http:// or https://, and a valid host and port.")
    if url.userinfo:
        raise StepError("A user name or password belongs in a connection, not in the URL.")
    return url


def _redirected(request: Request, url: httpx2.URL, response: httpx2.Response) -> Request:
    try:
        target = _parsed(str(url.join(response.headers["location"])))
    except (httpx2.InvalidURL, ValueError, StepError):
        raise StepError("It was redirected to something that is not a plain http or https URL.") from None
    if (url.scheme, target.scheme) == ("https", "http"):
        raise StepError("It was redirected from https to http, which is not followed.")
    headers = dict(request.headers)
    if target.origin != url.origin:
        headers = {name: text for name, text in headers.items() if name in _HARMLESS_HEADERS}
    status, method = response.status_code, request.method
    if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):  # as browsers do
        headers.pop("content-type", None)
        return Request("GET", str(target), headers)
    return replace(request, url=str(target), headers=headers)


def _read(response: httpx2.Response) -> Reply:
    if "," in response.headers.get("content-encoding", ""):  # each layer would multiply the work
        raise StepError("The reply is compressed more than once.")
    reply = Reply(response.status_code, response.reason_phrase, dict(response.headers), None)
    body = bytearray()
    for chunk in response.iter_bytes():  # httpx2 inflates at most 1 MiB at a time
        body += chunk
        if len(body) > limits.REPLY_BYTES:
            return reply
    return replace(reply, text=body.decode(response.encoding or "utf-8", errors="replace"))
