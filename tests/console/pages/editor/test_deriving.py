"""A declaration that the editor has never seen gets a working form."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import Field

from jobyard.console.pages.editor.deriving import record_of
from jobyard.console.pages.editor.widgets import Spot
from jobyard.steps.contract import Inputs, Reference
from tests.support.forms import Controls, posted


class Launch(Inputs):
    target: Annotated[str, Reference(("job",), "run")]
    parameters: dict[str, str] = {}
    then: "Launch | None" = None


class LaunchInputs(Inputs):
    jobs: list[Launch] = []
    """The jobs to start, such as `<b>`."""
    suffix: Literal["counter", "timestamp"] | None = None
    background: bool | None = None
    limit: Annotated[int | None, Field(title="At most")] = None
    tags: list[str] | None = None
    grid: list[list[int]] = []


def draw(value):
    return record_of(LaunchInputs, macros=True).draw(value, Spot("w", "Inputs"))


def test_labels_help_and_pickers_come_from_the_declaration():
    html = draw({"jobs": [{"target": "/A"}]})
    assert ">At most</label>" in html
    assert "such as <code>&lt;b&gt;</code>." in html
    assert 'data-picks="kind=job&amp;right=run' in html


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"tags": None, "suffix": None, "background": None, "limit": None},
        {"tags": [], "suffix": "counter", "background": False, "limit": 0, "grid": [[1, 2], [], ["3"]]},
        {"jobs": [{"parameters": {"": "", "k": 1}, "target": "A", "then": {"target": "B"}}, "=%{x}"]},
        {"jobs": "%{jobs}", "suffix": "${how}", "background": "%{x}"},
    ],
)
def test_its_values_come_back_as_they_were(value):
    fields = [tuple(pair) for pair in Controls(draw(value)).pairs]
    read = record_of(LaunchInputs, macros=True).read(posted(fields), "w", ())
    assert json.dumps(read) == json.dumps(value)
