"""Writes the reference of step types from their declarations: `python -m jobyard.steps.reference`."""

import itertools
import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from jobyard.steps.contract import Fixed, StepType, marker
from jobyard.steps.inputs import input_fields
from jobyard.steps.registry import step_types

_INTRODUCTION = """# Steps

Every type of step, with the keys of its `with` and the fields of its result.
[Jobs](jobs.md) has the keys that all steps share. `make reference` writes this page."""


def reference() -> str:
    ordered = sorted(step_types().values(), key=lambda kind: (kind.category, kind.title))
    blocks = [_INTRODUCTION]
    for category, kinds in itertools.groupby(ordered, key=lambda kind: kind.category):
        blocks += [f"## {category}", *(block for kind in kinds for block in _describe(kind))]
    return "\n\n".join(blocks) + "\n"


def _describe(kind: StepType) -> Iterator[str]:
    yield f"### {kind.title}: `{kind.key}`"
    children = (
        f" Holds steps under {' and '.join(f'`{key}`' for key in kind.branches)}." if kind.branches else ""
    )
    yield kind.description + children + (" Saving it takes the right `host`." if kind.needs_host else "")
    if fields := input_fields(kind.inputs):
        rows = (f"| `{key}` | {_default(field)} | {_help(field)} |" for key, field in fields.items())
        yield "\n".join(["| `with` | Default | Meaning |", "|---|---|---|", *rows])
    if kind.outputs:
        rows = (f"| `{key}` | {_help(field)} |" for key, field in kind.outputs.model_fields.items())
        yield "\n".join(["| Result | Meaning |", "|---|---|", *rows])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    default = field.get_default(call_default_factory=True)
    return "" if default in (None, "", [], {}) else f"`{json.dumps(default)}`"


def _help(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split()).replace("|", "\\|")
    if get_origin(field.annotation) is Literal:
        text += f" One of {', '.join(f'`{choice}`' for choice in get_args(field.annotation))}."
    return text + (" Takes no macros." if marker(field, Fixed) else "")


if __name__ == "__main__":
    print(reference(), end="")
