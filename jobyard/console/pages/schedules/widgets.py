"""Controls for dates, times and sets of days. None knows a zone: what is typed is what is stored."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from jobyard.console.pages.editor.posted import Posted
from jobyard.console.pages.editor.widgets import ABSENT, Spot, Text, Widget
from jobyard.console.schedules.fields import UNITS, read_every
from jobyard.steps.problems import Location

MODES = {
    **{unit: f"By the {unit}" for unit in UNITS},
    "cron": "By a cron expression",
    "rrule": "By an iCalendar rule",
    "dates": "Only on listed dates",
}


class _Optional(Widget):
    shows_default = False


@dataclass(frozen=True)
class Frequency(_Optional):
    """The key `every`. Its choice of unit also offers the other ways to write a schedule."""

    template = "frequency"
    layout = "bare"

    other_mode: str

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        interval, mode = (1, self.other_mode) if value is ABSENT else read_every(value)
        return {"spot": spot, "interval": interval, "mode": mode, "modes": MODES.items()}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        unit = posted.text(f"{name}~mode")
        return f"{posted.text(name)} {unit}" if unit in UNITS else ABSENT


@dataclass(frozen=True)
class Ticks(_Optional):
    template = "ticks"
    layout = "group"

    labels: Mapping[Any, str]
    none: str = ""  # the label of a box that gives an empty list, where that differs from giving no list

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        boxes = [(item, label, value is not ABSENT and item in value) for item, label in self.labels.items()]
        return {"spot": spot, "boxes": boxes + ([("none", self.none, value == [])] if self.none else [])}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        ticked = [item for item in self.labels if f"{name}.{item}" in posted]
        return ticked if ticked or f"{name}.none" in posted else ABSENT


class When(_Optional):
    """A date, with or without a time."""

    template = "when"

    def fits(self, value: Any) -> bool:
        return bool(re.fullmatch(r"[0-9-]{10}(T[0-9:]+)?", value))

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        day, _, time = ("" if value is ABSENT else value).partition("T")
        return {"spot": spot, "day": day, "time": time}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        day, time = posted.text(name), posted.text(f"{name}~time")
        if time and not day:
            posted.refuse(at, "Give a date with the time.")
        return (f"{day}T{time}" if time else day) if day else ABSENT


class TimeOfDay(Text):
    template = "time"


class Window(_Optional):
    template = "window"

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        return {"spot": spot, "times": ["", ""] if value is ABSENT else value}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        return list(filter(None, [posted.text(name), posted.text(f"{name}~last")])) or ABSENT


@dataclass(frozen=True)
class Suggesting(Text):
    template = "suggesting"

    suggestions: Callable[[], Iterable[tuple[str, str]]] = tuple


class Events(_Optional):
    """Those that are ticked are kept."""

    template = "events"
    layout = "group"

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        events = [] if value is ABSENT else value
        return {"spot": spot, "rows": [event_row(str(row), event) for row, event in enumerate(events)]}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        ticked = [row for row in posted.ids(f"{name}~rows") if f"{name}.{row}" in posted]
        return [posted.kept(f"{name}.{row}~event", dict) for row in ticked] or ABSENT


def event_row(row: str, event: dict[str, Any]) -> dict[str, Any]:
    dates = event["dates"] or [""]
    span = dict.fromkeys([min(dates)[:10], max(dates)[-10:]])
    return {"id": row, "event": event, "json": json.dumps(event), "span": " to ".join(span)}
