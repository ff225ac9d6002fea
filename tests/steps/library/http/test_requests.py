import gzip
import threading
import tracemalloc
from decimal import Decimal

import pytest

from jobyard.steps import limits
from jobyard.steps.values import CutOff
from tests.steps.harness import prepare, run_steps, step
from tests.support.server import free_port
from tests.support.web_service import reply


def call(url, variables=None, **inputs):
    return run_steps([step("Call", "http", url=url, **inputs)], variables)


def test_the_request_is_built_from_the_fields(service):
    fields = {"query": {"q": "${x}", "id": [1, 2]}, "headers": {"X-Name": "${x}", "X-Count": 2}}
    json = {"name": "${x}", "total": "=%{1.10}"}
    run = call(f"{service.url}/${{x}}", {"x": 'a&"b'}, method="put", json=json, **fields)
    assert run.state == "succeeded", run.error
    [sent] = service.requests
    assert (sent.method, sent.target) == ("PUT", "/a%26%22b?q=a%26%22b&id=1&id=2")
    assert [sent.headers[name] for name in ("X-Name", "X-Count", "Content-Type")] == [
        'a&"b',
        "2",
        "application/json",
    ]
    assert sent.body == rb'{"name": "a&\"b", "total": 1.10}'


def test_a_body_makes_it_a_post(service):
    call(service.url)
    call(service.url, body="é", headers={"Content-type": "text/csv"})
    got = [(sent.method, sent.body, sent.headers.get_all("Content-Type")) for sent in service.requests]
    assert got == [("GET", b"", None), ("POST", "é".encode(), ["text/csv"])]


def test_a_value_cannot_add_a_header(service):
    run = call(service.url, {"x": "a\r\nX-Admin: 1"}, headers={"X-Name": "${x}"})
    assert "X-Name cannot hold a line break" in run.error
    assert not service.requests


def test_the_reply_is_the_result(service):
    text = '{"total": 12345678901234567890.10, "name": "é"}'
    service.answer = lambda _: reply(text.encode("latin-1"), 201, Content_Type="text/json; charset=latin-1")
    result = call(service.url).result("Call")
    assert (result["status"], result["text"]) == (201, text)
    assert result["json"] == {"total": Decimal("12345678901234567890.10"), "name": "é"}
    assert result["headers"]["content-type"].startswith("text/json")


def test_only_a_reply_that_claims_to_be_json_is_faulted_for_not_being_so(service):
    service.answer = lambda sent: reply("{oops", Content_Type=sent.target[1:])
    assert call(f"{service.url}/text/plain").result("Call")["json"] is None
    assert "not JSON" in call(f"{service.url}/application/json").result("Call")["json"].reason


def test_another_status_fails_unless_it_is_listed(service):
    service.answer = lambda _: reply("No such order", 404)
    run = call(service.url)
    assert run.error == f"Step 'Call': GET {service.url} answered 404 Not Found: No such order"
    assert run.result("Call")["status"] == 404
    assert call(service.url, success_codes=404).state == "succeeded"


def test_a_reply_is_kept_up_to_the_limit(service):
    service.answer = lambda sent: reply(b"a" * (limits.REPLY_BYTES + int(sent.target[1:])))
    assert len(call(f"{service.url}/0").result("Call")["text"]) == limits.REPLY_BYTES
    run = run_steps(
        [step("Call", "http", url=f"{service.url}/1"), step("Use", "log", message="%{Call.text}")]
    )
    assert "%{Call.text}: The reply is larger than 4 MiB" in run.error


def test_a_compressed_reply_is_cut_off_in_bounded_memory(service):
    member = gzip.compress(bytes(16 * limits.MIB))
    service.answer = lambda sent: reply(gzip.compress(b"[1]"), Content_Encoding="gzip")
    assert call(service.url).result("Call")["json"] == [1]
    service.answer = lambda _: reply(member * 64, Content_Encoding="gzip")
    tracemalloc.start()
    try:
        result = call(service.url).result("Call")
        assert tracemalloc.get_traced_memory()[1] < 4 * limits.REPLY_BYTES
    finally:
        tracemalloc.stop()
    assert isinstance(result["text"], CutOff)
    assert isinstance(result["json"], CutOff)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (None, "broke off: Server disconnected"),
        (reply("half", Content_Length=99), "without sending complete message body"),
        (reply("plain", Content_Encoding="gzip"), "cannot be decompressed"),
        (reply("", Content_Encoding="gzip, gzip"), "compressed more than once"),
    ],
)
def test_a_broken_reply_names_its_fault(service, answer, cause):
    service.answer = lambda _: answer
    assert cause in call(service.url).error


def test_a_secret_in_the_url_is_masked_in_log_and_error(service):
    secret = "s3 cret/&é"
    for base, cause in (
        (service.url, "answered 200"),
        (f"http://127.0.0.1:{free_port()}", "Connection refused"),
    ):
        written = step("Call", "http", url=f"{base}/${{key}}", query={"key": "${key}"})
        run = run_steps([written], {"key": secret}, secrets=[secret])
        assert "/********?key=********" in run.log
        assert cause in run.log
        assert "cret" not in run.log + run.error


@pytest.mark.parametrize("ending", ["cancel", "timeout"])
def test_giving_up_closes_the_connection(service, ending):
    closed = threading.Event()
    run = prepare([step("Call", "http", url=service.url, request_timeout=0.5 if ending == "timeout" else 60)])

    def never(sent):
        run.cancel_requests = int(ending == "cancel")
        sent.connection.recv(1)
        closed.set()

    service.answer = never
    assert ("cancelled" if ending == "cancel" else "No whole reply came within 500 ms") in run.advance().error
    assert closed.wait(30)


def test_proxy_variables_and_netrc_are_ignored(service, monkeypatch, tmp_path):
    (tmp_path / ".netrc").write_text("default login me password mine\n")
    for name, value in {"HOME": str(tmp_path), "http_proxy": service.url, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    call(f"{service.url}/a")
    [sent] = service.requests
    assert (sent.target, sent.headers["Authorization"]) == ("/a", None)  # a proxy would get the whole URL
