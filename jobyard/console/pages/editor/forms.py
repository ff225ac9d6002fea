"""The form of a whole definition, for any kind of object."""

from typing import Any

from jobyard.console.jobs.kinds.connection import ConnectionDefinition
from jobyard.console.pages.editor.cards import Outline
from jobyard.console.pages.editor.containers import Field, Record, Rows, Variants, draw_fields
from jobyard.console.pages.editor.deriving import record_of
from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.editor.widgets import ABSENT, Choice, Picker, Text
from jobyard.console.pages.schedules.forms import KINDS_WITH_DATES, with_date_pickers
from jobyard.console.pages.sets.members import with_members
from jobyard.console.sets.definition import JobSetDefinition
from jobyard.console.tree.kinds import Data, Kind
from jobyard.steps.definition import Step
from jobyard.steps.registry import connection_types

_PREFIX = "d"
_ALL_STEPS_SWITCH = "steps_enabled"


def draw_form(kind: Kind, data: Data) -> dict[str, Any]:
    """The parts of editor/form.html."""
    fields = {field.key: field for field in _record(kind, data).fields}
    if kind.key in KINDS_WITH_DATES:  # their templates place each control
        return {"controls": {key: field.draw(data, _PREFIX) for key, field in fields.items()}, "steps": {}}
    steps = [fields.pop(key) for key in ("steps", _ALL_STEPS_SWITCH) if _has_steps(kind) and key in fields]
    members = fields.pop("steps") if kind.model is JobSetDefinition else None
    lists = [field for field in fields.values() if field.widget.layout == "group"]
    general = [field for field in fields.values() if field not in lists]
    return {
        "general": draw_fields(
            sorted(general, key=lambda field: field.widget.layout == "wide"), data, _PREFIX
        ),
        "sections": [
            {
                "title": field.label,
                "count": len(data.get(field.key) or ()),
                "control": field.draw(data, _PREFIX),
            }
            for field in lists
        ],
        "members": members and members.draw(data, _PREFIX),
        "steps": dict(zip(("outline", "switch"), draw_fields(steps, data, _PREFIX), strict=False)),
    }


def read_form(kind: Kind, posted: Posted) -> Data:
    data = _record(kind, {}).value(posted, _PREFIX, ())
    return {} if data is ABSENT else dict(data)


def no_step_is_enabled(kind: Kind, data: Data) -> bool:
    return _has_steps(kind) and not (
        data.get(_ALL_STEPS_SWITCH, True) and any(step.get("enabled", True) for step in data.get("steps", ()))
    )


def _has_steps(kind: Kind) -> bool:
    field = kind.model.model_fields.get("steps")
    return field is not None and field.annotation == list[Step]


def _record(kind: Kind, data: Data) -> Record:
    if _has_steps(kind):
        record = record_of(kind.model, omit=["steps"])
        record = Record((*record.fields, Field("steps", "Steps", Outline(), default=[])))
    else:
        record = record_of(kind.model)
    if issubclass(kind.model, ConnectionDefinition):
        types = connection_types()
        settings = {key: record_of(item.settings) for key, item in types.items()}
        record = record.changing("type", widget=Choice({key: item.title for key, item in types.items()}))
        record = record.changing("with", widget=Variants(settings, "type", data.get("type")))
    if kind.model is JobSetDefinition:
        record = with_members(record)
    if kind.key in KINDS_WITH_DATES:
        record = with_date_pickers(kind.key, record, data)
    return _with_pickers(kind, record)


def _with_pickers(kind: Kind, record: Record) -> Record:
    """Shows the kind a definition with a path in every place that could hold one, and asks which do."""
    sample = {field.key: _sample(field) for field in record.fields}
    for slot in kind.slots(sample):
        picker = Picker(kinds=slot.kinds, right=slot.right, shares=slot.shares)
        match slot.location:
            case [str(key)]:
                record = record.changing(key, widget=picker)
            case [str(key), int()]:
                record = record.changing(key, widget=Rows(picker))
    return record


def _sample(field: Field) -> Any:
    if isinstance(field.widget, Rows):
        return ["/"] if isinstance(field.widget.item, Text) else []
    return "/" if isinstance(field.widget, Text) or field.default is ABSENT else field.default
