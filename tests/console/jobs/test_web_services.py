"""Who may call what, and the examples of docs/http.md."""

import json

import pytest
from django.test import Client

from tests.steps.harness import step
from tests.support.local import Person, wake_all
from tests.support.rights import AUTHOR, folder, job, refusal
from tests.support.web_service import reply
from tests.test_docs import blocks


def connection(url, **settings):
    return {"kind": "connection", "path": "/Team/Api", "type": "http", "with": {"url": url, **settings}}


def calling(**inputs):
    return job("/Team/Call", step("Call", "http", **inputs), parameters=[{"name": "where", "default": ""}])


@pytest.fixture
def people(admin):
    """Two authors, of whom only the second has `host`."""
    admin.apply(folder("/Team"))
    plain, trusted = Person("plain"), Person("trusted")
    for person in (plain, trusted):
        admin.grant("/Team", person.name, *AUTHOR, "use")
    admin.grant("/Queues/Default", "trusted", "host")
    return plain, trusted


def test_saving_a_call_to_loopback_needs_host_but_running_it_does_not(people, service):
    plain, trusted = people
    assert "right 'host'" in refusal(plain.post("apply/", json=connection(service.url)), 403)
    trusted.apply(connection(service.url))
    for document in (calling(url=service.url), calling(connection="Api")):
        assert "loopback or link-local" in refusal(plain.post("apply/", json=document), 403)
        trusted.apply(document)
        assert plain.run("/Team/Call")["state"] == "succeeded"


def test_an_address_chosen_by_the_run_is_judged_by_the_author(people, service):
    plain, trusted = people
    plain.apply(calling(url="${where}"))
    assert "must save the job" in trusted.run("/Team/Call", parameters={"where": service.url})["error"]
    assert not service.requests


def test_a_kept_token_cannot_be_pointed_at_another_host(people):
    plain, trusted = people
    trusted.apply(connection("https://a.test", token="hunter2"))
    assert "give this secret again" in refusal(plain.post("apply/", json=connection("https://b.test")), 400)


def test_credentials_that_come_back_are_masked(admin, service):
    service.answer = lambda sent: reply(sent.headers["Authorization"], 401)
    admin.apply(connection(service.url, username="me", password="hunter2"), calling(connection="Api"))
    assert admin.run("/Team/Call")["error"].endswith("Basic bWU6********")


def test_the_examples_work(admin, service, settings):
    settings.PUBLIC_URL = "http://localhost"
    states = iter(["running", "running", "done"])
    service.answer = lambda sent: reply(
        {"state": next(states)} if sent.method == "GET" else {"id": 7, "total": 1.5}
    )
    for example in blocks("docs/http.md", "yaml"):
        text = example.replace("https://billing.example.com", service.url)
        admin.ok(admin.post("apply/", content=text, content_type="application/yaml"))

    assert admin.run("/Billing/Invoice")["outputs"] == {"total": 1.5}
    assert service.requests[0].target == "/v2/customers/A%26B%20Ltd/invoices?notify=true"

    closing = admin.run("/Billing/Month end")["id"]
    [command] = blocks("docs/http.md", "sh")
    Client().post(json.loads(service.requests[1].body)["reply_to"], command.split("'")[1], "application/json")
    assert admin.finish(closing)["outputs"] == {"total": 12.5}

    export = admin.run("/Billing/Export")["id"]
    wake_all()
    assert admin.read(export)["outputs"] == {"state": "done"}
    assert [sent.target for sent in service.requests[3:]] == ["/v2/exports/7"] * 3
