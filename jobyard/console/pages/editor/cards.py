"""Step cards. Each has an id that starts the names of its controls, so moving one changes nothing in it.

A card that has not been opened has no controls yet, and carries its step as JSON instead.
"""

import functools
import itertools
import json
from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from jobyard.console.pages.editor.containers import Field, Record, draw_fields, written_keys
from jobyard.console.pages.editor.deriving import record_of, title_of
from jobyard.console.pages.editor.posted import Posted, malformed
from jobyard.console.pages.editor.widgets import ABSENT, Spot, Widget
from jobyard.console.tree.kinds import Data
from jobyard.steps import limits
from jobyard.steps.definition import BRANCHES, Step, walk
from jobyard.steps.problems import Invalid, Location
from jobyard.steps.registry import step_types
from jobyard.steps.values import to_text

# The steps that are the only ones allowed in a branch, and allowed nowhere else.
SOLE_CHILDREN = {("switch", "steps"): "case"}

_IN_HEADER = ("name", "type", "enabled")
_BRANCH_TITLES = {("if", "steps"): "Then", ("switch", "steps"): "Cases"}
_FEW_INPUTS = 6  # a step with more folds its optional ones away
_LONG_JOB = 40  # steps
_END = "end"


@functools.cache
def _options() -> Record:
    options = record_of(Step, omit=(*_IN_HEADER, "with", *BRANCHES))
    return options.changing("when", help="Runs the step only if a value matches a pattern.")


@functools.cache
def _inputs(type_key: str) -> Record:
    return record_of(step_types()[type_key].inputs, macros=True)


def inputs_of(type_key: str) -> Record:
    """A type that is no longer installed has none, so that its `with` is shown as JSON, and kept."""
    return _inputs(type_key) if type_key in step_types() else Record(())


def summary_of(step: Data) -> str:
    written = step.get("with")
    written = written if isinstance(written, dict) else {}
    fields = [field for field in inputs_of(step["type"]).fields if field.key in written]
    parts = [
        _brief(written[field.key], "" if field.required and field.widget.layout != "narrow" else field.key)
        for field in fields
    ]
    options = [field.key for field in _options().fields if field.key in step and field.key != "comment"]
    parts += [_brief(step[key], title_of(key).lower()) for key in options]
    return " · ".join(parts)[:240]


def _brief(value: Any, label: str) -> str:
    text = " ".join(to_text(value)[:160].split())
    return f"{label}: {text}" if label else text


def draw_body(card: str, step: Data) -> SafeString:
    inputs, written = inputs_of(step["type"]), step.get("with", {})
    if inputs.fits(written):
        few = len(inputs.fields) <= _FEW_INPUTS
        common = [item for item in inputs.fields if few or item.required or item.key in written]
        common = common or list(inputs.fields)  # a new card is never blank
        shown = draw_fields(common, written, f"{card}.with")
        rare = draw_fields([item for item in inputs.fields if item not in common], written, f"{card}.with")
    else:
        shown, rare = [Field("with", "Inputs", inputs).draw(step, card)], []
    declared, options = step_types().get(step["type"]), _options().fields
    context = {
        "card": card,
        "description": declared.description if declared else "This type of step is not installed.",
        "results": list(declared.outputs.model_fields) if declared and declared.outputs else [],
        "option_keys": written_keys(step),
        "keys": written_keys(written) if inputs.fits(written) else "",
        "shown": shown + draw_fields([item for item in options if item.key in step], step, card),
        "folds": [
            ("More inputs", rare),
            ("Options", draw_fields([item for item in options if item.key not in step], step, card)),
        ],
    }
    return render_to_string("editor/card_body.html", context)


def draw_card(card: str, step: Data, ids: Iterator[str], *, opened: bool = False) -> SafeString:
    key = step["type"]
    declared = step_types().get(key)
    branches = [
        {
            "key": branch,
            "title": _BRANCH_TITLES.get((key, branch), title_of(branch)),
            "holds": SOLE_CHILDREN.get((key, branch), ""),
            "cards": [draw_card(next(ids), child, ids) for child in step.get(branch, ())],
        }
        for branch in BRANCHES
        if branch in step or (declared and branch in declared.branches)
    ]
    kept = {part: value for part, value in step.items() if part not in (*_IN_HEADER, *BRANCHES)}
    context = {
        "card": card,
        "name": step["name"],
        "enabled": step.get("enabled", True),
        "type": key,
        "title": declared.title if declared else f"{key} (not installed)",
        "icon": declared.icon if declared else "help-hexagon",
        "confined": key in SOLE_CHILDREN.values(),
        "summary": summary_of(step),
        "body": draw_body(card, step) if opened else "",
        "kept": json.dumps(kept),
        "branches": branches,
    }
    return render_to_string("editor/card.html", context)


def read_card(posted: Posted, card: str, at: Location) -> Data:
    """The step without its children."""
    step: Data = {"name": posted.text(f"{card}.name"), "type": posted.text(f"{card}.type")}
    posted.step_names[at] = step["name"]
    if f"{card}.enabled" not in posted:
        step["enabled"] = False
    if f"{card}~kept" in posted:
        posted.locate(at, card)
        kept: Data = posted.kept(f"{card}~kept", dict)
        return step | {key: value for key, value in kept.items() if key not in (*_IN_HEADER, *BRANCHES)}
    written = inputs_of(step["type"]).read(posted, f"{card}.with", (*at, "with"))
    options = _options().read(posted, card, at)
    return step | ({} if written is ABSENT else {"with": written}) | ({} if options is ABSENT else options)


class Outline(Widget):
    """A list of steps. Its markers, in the order of the page, are a card's id, a branch's key, or `end`."""

    template = "outline"
    layout = "bare"

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        ids = (f"s{number}" for number in itertools.count())
        cards = [draw_card(next(ids), step, ids) for step in value]
        return {"spot": spot, "cards": cards, "long": sum(1 for _ in walk(value)) > _LONG_JOB}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        top: list[Data] = []
        open_lists = [(top, at)]
        seen: set[str] = set()
        for mark in posted.all("outline"):
            steps, place = open_lists[-1]
            if mark in BRANCHES and steps and mark not in steps[-1]:
                open_lists.append((steps[-1].setdefault(mark, []), (*place, len(steps) - 1, mark)))
            elif mark == _END and len(open_lists) > 1:
                open_lists.pop()
            elif f"{mark}.type" not in posted or mark in seen:
                raise malformed()
            elif len(open_lists) > limits.NESTING:
                raise Invalid.at(at, f"Steps nest more than {limits.NESTING} deep.")
            elif len(seen) == limits.STEPS:
                raise Invalid.at(at, f"A job has at most {limits.STEPS:,} steps.")
            else:
                seen.add(mark)
                steps.append(read_card(posted, mark, (*place, len(steps))))
        if len(open_lists) > 1:
            raise malformed()
        return top
