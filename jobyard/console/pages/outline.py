"""A job's nested steps as the lines of an outline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jobyard.console.tree.kinds import Data
from jobyard.steps.contract import StepType
from jobyard.steps.definition import BRANCHES
from jobyard.steps.registry import step_types
from jobyard.steps.values import to_text

LONGEST_SUMMARY = 200
_ON_ERROR = {
    "continue": "goes on after an error",
    "warn": "warns of an error",
    "stop_sequence": "stops on an error",
}


@dataclass
class Line:
    """It reads the step as stored, so that a job stays readable when a step's package is uninstalled."""

    step: Data
    depth: int
    opens: str  # "else" or "always", on the first step of such a branch
    children: list["Line"]

    @property
    def name(self) -> str:
        return str(self.step["name"])

    @property
    def type(self) -> StepType | None:
        return step_types().get(self.step["type"])

    @property
    def icon(self) -> str:
        return self.type.icon if self.type else "help-circle"

    @property
    def title(self) -> str:
        return self.type.title if self.type else str(self.step["type"])

    @property
    def indents(self) -> range:
        return range(self.depth)

    @property
    def summary(self) -> str:
        inputs = self.step.get("with", {})
        parts = (
            _one_line(value) if len(inputs) == 1 else f"{key}: {_one_line(value)}"
            for key, value in inputs.items()
        )
        return " · ".join(parts)[:LONGEST_SUMMARY]

    @property
    def options(self) -> Iterator[str]:
        if not self.step.get("enabled", True):
            yield "disabled"
        if self.step.get("when") or self.step.get("require"):
            yield "conditional"
        for key in ("delay", "timeout", "retries"):
            if self.step.get(key):
                yield f"{key} {_one_line(self.step[key])}"
        if action := _ON_ERROR.get(self.step.get("on_error", "")):
            yield action


def _one_line(value: Any) -> str:
    return " ".join(to_text(value)[:LONGEST_SUMMARY].strip().replace("\n", " ⏎ ").split())


def outline(holder: Data, depth: int = 0) -> list[Line]:
    """The steps of a job's definition, or of a step."""
    return [
        Line(step, depth, branch if index == 0 and branch != "steps" else "", outline(step, depth + 1))
        for branch in BRANCHES
        for index, step in enumerate(holder.get(branch, ()))
    ]


def in_order(lines: list[Line]) -> Iterator[Line]:
    for line in lines:
        yield line
        yield from in_order(line.children)
