"""Controls that hold others: lists, mappings, records, and the switch to a macro."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.editor.widgets import ABSENT, Json, Spot, Text, Widget, identical, is_scalar
from jobyard.steps.problems import Location
from jobyard.steps.values import to_text

_KEY = Text(code=True)
_MACRO = Text(code=True)
_JSON = Json(multiline=True, code=True)
_LONG_LIST = 20


def _rows_context(spot: Spot, rows: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
    """The last row is the pattern that the page copies to add one."""
    return {"spot": spot, "rows": rows[:-1], "pattern": rows[-1], **more}


def _pattern_id(spot: Spot) -> str:
    """What the page replaces by a new id. Lists nest, so it differs by depth."""
    return f"__{spot.name.count('.')}__"


@dataclass(frozen=True)
class Rows(Widget):
    template = "rows"
    layout = "group"

    item: Widget

    def fits(self, value: Any) -> bool:
        return isinstance(value, list) or (is_scalar(value) and self.item.fits(value))

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        bare = value is not ABSENT and not isinstance(value, list)  # one item may stand for a list of one
        items = [value] if bare else [ABSENT] * spot.required if value is ABSENT else value
        rows = [
            {"id": row, "control": self.item.draw(item, spot.inside(str(row), f"{spot.label} item"))}
            for row, item in [*enumerate(items), (_pattern_id(spot), ABSENT)]
        ]
        return _rows_context(
            spot, rows, bare=bare, ordered=True, records=isinstance(self.item, Record | Pairs)
        )

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        items: list[Any] = []
        for row in posted.ids(f"{name}~rows"):
            item = self.item.read(posted, f"{name}.{row}", (*at, len(items)))
            if item is not ABSENT:
                items.append(item)
        return items[0] if len(items) == 1 and f"{name}~bare" in posted else items


@dataclass(frozen=True)
class Bulk(Rows):
    """A list that can also be written as JSON all at once, as a long one is at first."""

    as_json: bool | None = None

    def draw(self, value: Any, spot: Spot) -> SafeString:
        is_long = isinstance(value, list) and len(value) > _LONG_LIST
        wanted = is_long if self.as_json is None else self.as_json
        as_json = wanted or not (value is ABSENT or self.fits(value))
        if as_json:
            control = _JSON.draw(value, replace(spot, name=f"{spot.name}~json"))
        else:
            control = super().draw(value, spot)
        context = {"spot": spot, "as_json": as_json, "control": control}
        return render_to_string("editor/widgets/bulk.html", context)


@dataclass(frozen=True)
class Pairs(Widget):
    template = "rows"
    layout = "group"

    item: Widget

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict)

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        pairs = [] if value is ABSENT else value.items()
        rows = [
            {
                "id": row,
                "key": _KEY.draw(key, Spot(f"{spot.name}.{row}~key", f"{spot.label} name", "Name")),
                "control": self.item.draw(item, Spot(f"{spot.name}.{row}", f"{spot.label} value", "Value")),
            }
            for row, (key, item) in [*enumerate(pairs), (_pattern_id(spot), (ABSENT, ABSENT))]
        ]
        return _rows_context(spot, rows)

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        pairs: dict[str, Any] = {}
        for index, row in enumerate(posted.ids(f"{name}~rows")):
            key = _KEY.read(posted, f"{name}.{row}~key", (*at, index))
            unusable = not isinstance(key, str) or key in pairs
            item = self.item.read(posted, f"{name}.{row}", (*at, index, "value") if unusable else (*at, key))
            if not unusable:
                pairs[key] = self.item.blank if item is ABSENT else item
            elif key is not ABSENT:
                posted.refuse((*at, index), f"'{to_text(key)[:100]}' is given twice.")
            elif item is not ABSENT:
                posted.refuse((*at, index), "Give this value a name.")
        return pairs


@dataclass(frozen=True)
class OrMacro(Widget):
    """Lets a macro stand in for a control that cannot hold text."""

    template = "or_macro"

    plain: Widget

    @property
    def layout(self) -> str:
        return self.plain.layout

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        is_macro = isinstance(value, str) and ("{" in value or not self.plain.fits(value))
        macro_spot = Spot(f"{spot.name}~macro", f"{spot.label} as a macro", "${name} or %{expression}")
        return {
            "spot": spot,
            "is_macro": is_macro,
            "plain": self.plain.draw(ABSENT if is_macro else value, spot),
            "macro": _MACRO.draw(value if is_macro else ABSENT, macro_spot),
        }

    def read(self, posted: Posted, name: str, at: Location) -> Any:
        if f"{name}~is-macro" in posted:
            return _MACRO.read(posted, f"{name}~macro", at)
        return self.plain.read(posted, name, at)


@dataclass(frozen=True)
class Field:
    """A labelled control for one key of a record."""

    key: str
    label: str
    widget: Widget
    help: str = ""
    default: Any = ABSENT
    required: bool = False

    def draw(self, record: Mapping[str, Any], prefix: str) -> SafeString:
        name = f"{prefix}.{self.key}"
        shows_default = self.widget.shows_default and self.default is not None
        value = record.get(self.key, self.default if shows_default else ABSENT)
        placeholder = "" if self.default is ABSENT else to_text(self.default)
        spot = Spot(name, self.label, placeholder, self.required, f"{name}~help" if self.help else "")
        context = {"field": self, "spot": spot, "control": self.widget.draw(value, spot)}
        # Between backticks, help has code.
        return render_to_string("editor/widgets/field.html", context | {"help": self.help.split("`")})

    def is_left_out(self, value: Any) -> bool:
        """Whether a control that nobody touched gives this value."""
        if not self.widget.shows_default:
            return False
        return identical(value, self.default) or (self.default is None and value in ([], {}))


@dataclass(frozen=True)
class Record(Widget):
    template = "record"
    layout = "group"
    blank = {}

    fields: tuple[Field, ...]

    def without(self, keys: Collection[str]) -> "Record":
        return Record(tuple(field for field in self.fields if field.key not in keys))

    def changing(self, key: str, **changes: Any) -> "Record":
        return Record(tuple(replace(item, **changes) if item.key == key else item for item in self.fields))

    def fits(self, value: Any) -> bool:
        return isinstance(value, dict) and value.keys() <= {field.key for field in self.fields}

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        record = {} if value is ABSENT else value
        return {
            "spot": spot,
            "keys": written_keys(value),
            "fields": draw_fields(self.fields, record, spot.name),
        }

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        written = posted.kept(f"{name}~keys", list) if f"{name}~keys" in posted else None
        places = {str(key): place for place, key in enumerate(written or ())}
        record = {}
        for field in sorted(self.fields, key=lambda field: places.get(field.key, len(places))):
            value = field.widget.read(posted, f"{name}.{field.key}", (*at, field.key))
            if value is not ABSENT and (field.key in places or not field.is_left_out(value)):
                record[field.key] = value
        return record if record or written == [] else ABSENT


def written_keys(record: Any) -> str:
    """For a Record's hidden `~keys`: it keeps their order, and a default that the author wrote out."""
    return "" if record is ABSENT else json.dumps(list(record))


def draw_fields(fields: Collection[Field], record: Mapping[str, Any], prefix: str) -> list[SafeString]:
    return [field.draw(record, prefix) for field in fields]


@dataclass(frozen=True)
class Variants(Widget):
    """One of several records, as a neighbouring choice decides."""

    template = "variants"
    layout = "bare"

    records: Mapping[str, Record]
    chooser: str
    chosen: str | None

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        drawn = {
            key: record.draw(value if key == self.chosen else ABSENT, spot.inside(key, spot.label))
            for key, record in self.records.items()
        }
        return {"variants": drawn.items(), "chooser": self._chooser(spot.name)}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        key = posted.text(self._chooser(name))
        return self.records[key].read(posted, f"{name}.{key}", at) if key in self.records else ABSENT

    def _chooser(self, name: str) -> str:
        return f"{name.rpartition('.')[0]}.{self.chooser}"
