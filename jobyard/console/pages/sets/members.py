"""The controls for a set's members in the editor."""

from dataclasses import dataclass, replace
from typing import Any

from jobyard.console.pages.editor.containers import Record, Rows
from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.editor.widgets import ABSENT, Picker, Spot, Widget
from jobyard.console.sets.definition import LINK_DEFAULTS, NEXT, STOP
from jobyard.console.tree.kinds import RUNNABLE
from jobyard.steps.problems import Location

_WORDS = {NEXT: "Next member", STOP: "Stop"}
_HELP = "A member's parameters can read `${name}`, and an earlier member's `%{member.outputs.name}`."


@dataclass(frozen=True)
class LinkChoice(Widget):
    """Where an outcome leads. The page adds the other members to its options."""

    template = "link"
    layout = "narrow"
    shows_default = False

    default: str

    def fits(self, value: Any) -> bool:
        return isinstance(value, str)

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        written = "" if value is ABSENT else value
        chosen = written.strip().casefold() or self.default
        words = [
            (written if word == chosen else "" if word == self.default else word, label, word == chosen)
            for word, label in _WORDS.items()
        ]
        return {"spot": spot, "words": words, "member": "" if chosen in _WORDS else written}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        return posted.text(name) or ABSENT


def with_members(record: Record) -> Record:
    """Refines the form that was derived from a set's definition. Help is given once, for all members."""
    rows = next(field.widget for field in record.fields if field.key == "steps")
    assert isinstance(rows, Rows) and isinstance(rows.item, Record)
    member = Record(tuple(replace(field, help="") for field in rows.item.fields))
    member = member.changing("target", widget=Picker(kinds=RUNNABLE, right="run"))
    for key, default in LINK_DEFAULTS.items():
        member = member.changing(key, widget=LinkChoice(default))
    return record.changing("steps", widget=Rows(member), help=_HELP)
