import pytest

from jobyard.console.runs.models import Run
from tests.steps.shapes import say

DECLARED = [
    {"name": "who"},
    {"name": "size", "type": "number", "default": 1},
    {"name": "dry", "type": "boolean", "default": False},
    {"name": "day", "type": "date", "default": "%{add_days(business_date, -1)}"},
    {"name": "region", "type": "choice", "choices": ["uk", "de"], "default": "uk"},
    {"name": "extra", "type": "json", "default": {"a": [1]}},
]


@pytest.fixture
def job(admin):
    outputs = {item["name"]: f"=${{{item['name']}}}" for item in DECLARED} | {"sum": "=%{size + 0.2}"}
    return admin.job("/Job", say("s"), parameters=DECLARED, outputs=outputs)


def test_defaults_fill_what_is_not_given(admin, job):
    run = admin.run(job, parameters={"who": "a b"}, business_date="2027-03-01")
    expected = {
        "who": "a b",
        "size": 1,
        "dry": False,
        "day": "2027-02-28",
        "region": "uk",
        "extra": {"a": [1]},
    }
    assert (run["parameters"], run["outputs"]) == (expected, expected | {"sum": 1.2})


def test_text_is_read_as_the_declared_type(admin, job):
    outputs = admin.run(job, parameters={"who": 7, "size": "0.1", "dry": "Yes", "day": "2027-01-31"})[
        "outputs"
    ]
    assert [outputs[name] for name in ("who", "sum", "dry", "day")] == ["7", 0.3, True, "2027-01-31"]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("regoin", "uk", "Did you mean 'region'?"),
        ("region", "fr", "one of: uk, de"),
        ("size", "1,5", "a number"),
        ("size", True, "a number"),
        ("size", "1e999", "too large"),
        ("dry", "perhaps", "true or false"),
        ("day", "01/02/2027", "a date"),
        ("who", None, "single value"),
        ("WHO", "again", "given twice"),
    ],
)
def test_a_bad_parameter_is_named_and_starts_no_run(admin, job, name, value, words):
    reply = admin.post("runs/", json={"target": job, "parameters": {"who": "x", name: value}})
    [error] = reply.json()["errors"]
    assert (reply.status_code, error["field"], Run.objects.count()) == (400, f"parameters.{name}", 0)
    assert words in error["message"]


def test_one_without_a_default_is_required(admin, job):
    assert admin.post("runs/", json={"target": job}).json()["detail"] == "parameters.who: This is required."


@pytest.mark.parametrize(
    "declared",
    [
        {"type": "secret", "default": "x"},
        {"type": "choice"},
        {"type": "number", "default": "x"},
        {"default": "${other}"},
    ],
)
def test_an_inconsistent_declaration_is_refused(admin, declared):
    reply = admin.post(
        "apply/", json={"kind": "job", "path": "/Job", "parameters": [{"name": "p", **declared}]}
    )
    assert [error["field"] for error in reply.json()["errors"]] == ["parameters.0"]


def test_a_long_number_keeps_every_digit(admin, job):
    body = '{"target": "/Job", "parameters": {"who": "x", "size": 12345678901234567890.12}}'
    run = admin.finish(admin.ok(admin.post("runs/", content=body))["id"])
    assert run["outputs"]["sum"] == "12345678901234567890.32"
