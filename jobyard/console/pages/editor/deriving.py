"""Chooses the controls for a Pydantic model from its declaration."""

from collections.abc import Collection
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from jobyard.console.pages.editor.containers import Bulk, Field, OrMacro, Pairs, Record, Rows
from jobyard.console.pages.editor.widgets import (
    ABSENT,
    Anything,
    Choice,
    Flag,
    Number,
    Picker,
    Secret,
    Text,
    Widget,
)
from jobyard.console.tree import variables
from jobyard.steps.contract import Fixed, Multiline, Reference, Syntax, marker
from jobyard.steps.values import to_text

_PROSE_CHARACTERS = 10_000  # text that may be this long gets a large box
_INITIALS = {"json", "sql", "url", "id", "http"}

Models = tuple[type[BaseModel], ...]


def title_of(key: str) -> str:
    words = " ".join(word.upper() if word in _INITIALS else word for word in key.split("_"))
    return words[:1].upper() + words[1:]


def record_of(
    model: type[BaseModel], *, macros: bool = False, omit: Collection[str] = (), within: Models = ()
) -> Record:
    """With `macros`, each field that is not Fixed can also take one."""
    model.model_rebuild()
    declared = {field.alias or name: field for name, field in model.model_fields.items()}
    return Record(
        tuple(
            _field(key, field, macros, (*within, model)) for key, field in declared.items() if key not in omit
        )
    )


def _field(key: str, field: FieldInfo, macros: bool, within: Models) -> Field:
    widget = _widget(field, macros, within)
    if macros and widget.shows_default and not marker(field, Fixed):
        widget = OrMacro(widget)
    required = field.is_required()
    default = ABSENT if required else to_jsonable_python(field.get_default(call_default_factory=True))
    return Field(key, field.title or title_of(key), widget, field.description or "", default, required)


def _widget(field: FieldInfo, macros: bool, within: Models) -> Widget:
    def inner(annotation: Any) -> Widget:
        return _widget(FieldInfo.from_annotation(annotation), macros, within)

    annotation: Any = field.annotation
    origin, arguments = get_origin(annotation), get_args(annotation)
    members = [item for item in arguments if item is not NoneType] if origin in (Union, UnionType) else []
    if members == [variables.Secret]:
        return Secret()
    if members == [bool]:
        return Choice({None: "Not set", True: "Yes", False: "No"})
    if len(members) == 1:
        only: Any = Annotated[members[0], *field.metadata] if field.metadata else members[0]
        widget = inner(only)
        return Choice({None: "Not set", **widget.labels}) if isinstance(widget, Choice) else widget
    if annotation in (int, float) or (members and set(members) <= {int, float, str}):
        return Number()
    if annotation is bool:
        return Flag()
    if annotation is SecretStr and not macros:
        return Secret(removable=True)
    if annotation in (str, SecretStr):
        return _text(field)
    if origin is Literal:
        return Choice({choice: title_of(to_text(choice)) for choice in arguments})
    if origin is list:
        item = _text(field) if marker(field, Reference) else inner(arguments[0])
        is_input = macros and len(within) == 1
        return Bulk(item) if is_input and isinstance(item, Record | Pairs) else Rows(item)
    if origin is dict:
        return Pairs(inner(arguments[1]))
    if isinstance(annotation, type) and issubclass(annotation, BaseModel) and annotation not in within:
        return record_of(annotation, macros=macros, within=within)
    return Anything()


def _text(field: FieldInfo) -> Text:
    if reference := marker(field, Reference):
        return Picker(kinds=reference.kinds, right=reference.right)
    if multiline := marker(field, Multiline):
        return Text(multiline=True, code=multiline.language != "text")
    is_prose = any(getattr(item, "max_length", 0) >= _PROSE_CHARACTERS for item in field.metadata)
    return Text(multiline=is_prose, code=bool(marker(field, Syntax)))
