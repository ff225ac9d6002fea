"""Where requests and credentials may go. Every address used is that of a server which the test started."""

import socket
import ssl
import subprocess

import pytest

from jobyard.steps import network, outbound
from jobyard.steps.context import Connection
from jobyard.steps.library.http.connection import HttpSettings
from tests.steps.harness import run_steps, step
from tests.support.web_service import WebService, reply


def call(url, *, host=True, **inputs):
    return run_steps([step("Call", "http", url=url, **inputs)], author_had_host=host)


def through(settings, url="", may_be_local=True, **inputs):
    connection = Connection("/Api", HttpSettings(**settings), may_be_local)
    return run_steps(
        [step("Call", "http", connection="Api", url=url, **inputs)], connections={"Api": connection}
    )


@pytest.fixture
def other():
    with WebService() as started:
        yield started


@pytest.fixture
def looked_up(monkeypatch):
    """Makes every name lead to loopback, and lists those that were asked for."""
    names, real = [], socket.getaddrinfo

    def look_up(host, *arguments, **options):
        names.append(host)
        return real("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    return names


def test_a_connection_gives_its_base_and_credentials(service):
    through({"url": f"{service.url}/v2/", "username": "me", "password": "é"}, "/orders")
    through({"url": service.url, "token": "abc"})
    got = [(sent.target, sent.headers["Authorization"]) for sent in service.requests]
    assert got == [("/v2/orders", "Basic bWU6w6k="), ("/", "Bearer abc")]


def test_a_connection_is_not_aimed_at_another_origin(service, other):
    assert "another scheme, host or port" in through({"url": service.url, "token": "abc"}, other.url).error
    assert not other.requests


def test_credentials_follow_a_redirect_only_until_it_leaves_the_origin(service, other):
    onward = {"/": "/same", "/same": other.url}
    service.answer = lambda sent: (
        reply("", 307, Location=onward[sent.target]) if sent.target in onward else reply()
    )
    other.answer = lambda _: reply("", 307, Location=f"{service.url}/back")
    run = through({"url": service.url, "token": "abc"}, headers={"X-Key": "k"}, body="data")
    assert run.state == "succeeded", run.error
    got = [
        (sent.headers["Authorization"], sent.headers["X-Key"], sent.body)
        for sent in service.requests + other.requests
    ]
    assert got == [("Bearer abc", "k", b"data")] * 2 + [(None, None, b"data")] * 2


@pytest.mark.parametrize(
    ("status", "first", "second"), [(303, "PUT", "GET"), (302, "POST", "GET"), (301, "PUT", "PUT")]
)
def test_a_redirect_changes_the_method_as_in_a_browser(service, status, first, second):
    service.answer = lambda sent: reply("", status, Location="/next") if sent.target == "/" else reply()
    call(service.url, method=first, body="data")
    assert (service.requests[1].method, bool(service.requests[1].body)) == (second, second != "GET")


def test_redirects_end(service):
    service.answer = lambda _: reply("", 302, Location="/")
    assert "more than 10 times" in call(service.url).error
    assert call(service.url, success_codes=302).result("Call")["headers"]["location"] == "/"
    service.answer = lambda _: reply("", 302, Location=service.url.replace("http", "ftp"))
    assert "not a plain http or https URL" in call(service.url).error


def test_a_name_that_leads_to_loopback_needs_host(service, looked_up):
    url = f"http://api.test:{service.server_port}"
    assert "loopback or link-local" in call(url, host=False).error
    assert "loopback or link-local" in through({"url": url}, may_be_local=False).error
    assert not service.requests


def test_the_address_that_was_checked_is_the_one_called(service, looked_up):
    assert call(f"http://api.test:{service.server_port}").state == "succeeded"
    assert looked_up == ["api.test", "127.0.0.1"]
    assert service.requests[0].headers["Host"] == f"api.test:{service.server_port}"


def test_each_redirect_is_checked(service, other, monkeypatch):
    monkeypatch.setattr(
        network, "is_local_address", lambda _: bool(service.requests)
    )  # the first seems remote
    service.answer = lambda _: reply("", 302, Location=other.url)
    assert "loopback or link-local" in call(service.url, host=False).error
    assert (len(service.requests), other.requests) == (1, [])


def test_a_certificate_is_checked_against_the_name(tmp_path, monkeypatch, looked_up, other):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=api.test -addext subjectAltName=DNS:api.test"
    )
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with WebService(tls=tls) as secure:
        url = f"https://api.test:{secure.server_port}"
        assert "certificate verify failed" in call(url).error
        monkeypatch.setattr(outbound, "_tls", lambda: ssl.create_default_context(cafile=certificate))
        assert call(url).state == "succeeded"
        assert "Hostname mismatch" in call(url.replace("api", "else")).error
        secure.answer = lambda _: reply("", 302, Location=other.url)
        assert "from https to http" in call(url).error
