"""Controls for single values. Each draws a value, and reads the very same one back if it is left alone."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Final
from urllib.parse import urlencode

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from jobyard.console.pages.editor.posted import Posted, as_posted, parse_json
from jobyard.steps.problems import Location
from jobyard.steps.values import to_text

ABSENT: Final = object()  # a key that is left out, which is not the same as null

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]{1,30})?")


def identical(one: Any, other: Any) -> bool:
    """Unlike ==, this tells true from 1, and 1 from 1.0."""
    return repr(one) == repr(other)


def is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


@dataclass(frozen=True)
class Spot:
    """Where a control stands. Its name is also its id, and starts the names of all controls inside it."""

    name: str
    label: str
    placeholder: str = ""
    required: bool = False
    described_by: str = ""

    def inside(self, part: str, label: str) -> "Spot":
        return Spot(f"{self.name}.{part}", label)


class Widget:
    template: ClassVar[str]
    shows_default: ClassVar[bool] = True  # if not, a blank control stands for the default
    blank: ClassVar[Any] = ""  # what a blank control gives where a value cannot be left out

    @property
    def layout(self) -> str:
        """`narrow`, `line`, `wide`, `flag`, or `group` for several controls under one label."""
        return "line"

    def draw(self, value: Any, spot: Spot) -> SafeString:
        if value is not ABSENT and not self.fits(value):
            return _FALLBACK.draw(value, replace(spot, name=f"{spot.name}~json"))
        return render_to_string(f"editor/widgets/{self.template}.html", self.context(value, spot))

    def read(self, posted: Posted, name: str, at: Location) -> Any:
        if f"{name}~json" in posted:
            return _FALLBACK.read(posted, f"{name}~json", at)
        posted.locate(at, name)
        return self.value(posted, name, at)

    def fits(self, value: Any) -> bool:
        """Whether the control can hold the value. One that does not fit is edited as JSON."""
        return True

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        raise NotImplementedError

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        raise NotImplementedError


@dataclass(frozen=True)
class Text(Widget):
    template = "text"
    shows_default = False

    multiline: bool = False
    code: bool = False

    @property
    def layout(self) -> str:
        return "wide" if self.multiline else "line"

    def fits(self, value: Any) -> bool:
        return is_scalar(value)

    def show(self, value: Any) -> str:
        return "" if value is ABSENT else as_posted(to_text(value))

    def parse(self, text: str) -> Any:
        return text or ABSENT

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        text = self.show(value)
        # Where the text does not tell the whole value (1 or "1", null, a carriage return), it travels along.
        was = "" if identical(self.parse(text), value) else json.dumps(value)
        rows = min(max(text.count("\n") + 1, 3 if self.code else 2), 24)
        large = self.multiline or "\n" in text
        return {"widget": self, "spot": spot, "text": text, "was": was, "rows": large and rows}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        text = posted.text(name)
        if f"{name}~was" in posted and self.show(was := posted.kept(f"{name}~was")) == text:
            return was
        try:
            return self.parse(text)
        except ValueError as error:
            posted.refuse(at, str(error))
            return None


class Number(Text):
    """Other text is passed on, as it may be a macro or a duration."""

    layout = "narrow"

    def parse(self, text: str) -> Any:
        text = text.strip()
        return json.loads(text) if _NUMBER.fullmatch(text) else text or ABSENT


class Json(Text):
    def fits(self, value: Any) -> bool:
        return True

    def show(self, value: Any) -> str:
        if value is ABSENT:
            return ""
        line = json.dumps(value, ensure_ascii=False)
        return line if len(line) <= 80 else json.dumps(value, ensure_ascii=False, indent=2)

    def parse(self, text: str) -> Any:
        try:
            return parse_json(text) if text.strip() else ABSENT
        except ValueError as error:
            raise ValueError(f'This is not JSON: {error}. Text goes in "double quotes".') from None


_FALLBACK = Json(code=True)


@dataclass(frozen=True)
class Picker(Text):
    """The path of another object. The fields are those of a Slot, and decide what is suggested."""

    kinds: tuple[str, ...] = ()
    right: str | None = None
    shares: bool = False

    @property
    def query(self) -> str:
        return urlencode({"kind": self.kinds, "right": self.right or "", "shares": int(self.shares)}, True)


class Anything(Widget):
    """A value of any type, written as text or as JSON."""

    template = "anything"
    shows_default = False

    _TEXT = Text()

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        as_json = value is not ABSENT and not isinstance(value, str)
        control = (_FALLBACK if as_json else self._TEXT).draw(value, spot)
        return {"spot": spot, "as_json": as_json, "control": control}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        return (_FALLBACK if posted.text(f"{name}~as") == "json" else self._TEXT).value(posted, name, at)


class Flag(Widget):
    template = "flag"
    layout = "flag"

    def fits(self, value: Any) -> bool:
        return isinstance(value, bool)

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        return {"spot": spot, "checked": value is True}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        return name in posted


@dataclass(frozen=True)
class Choice(Widget):
    template = "choice"
    layout = "narrow"

    labels: Mapping[Any, str]

    def fits(self, value: Any) -> bool:
        return any(identical(value, choice) for choice in self.labels)

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        options = [(to_text(item), label, identical(item, value)) for item, label in self.labels.items()]
        unchosen = value is ABSENT and len(options) > 1 and None not in self.labels
        return {"spot": spot, "options": options, "unchosen": unchosen}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        text = posted.text(name)
        return next((choice for choice in self.labels if to_text(choice) == text), text or ABSENT)


@dataclass(frozen=True)
class Secret(Widget):
    """Write-only. In a definition, None stands for a stored secret, and keeps it."""

    template = "secret"
    shows_default = False
    blank = None

    removable: bool = False  # otherwise it goes with its row

    def context(self, value: Any, spot: Spot) -> dict[str, Any]:
        return {"spot": spot, "stored": value is None, "removable": self.removable}

    def value(self, posted: Posted, name: str, at: Location) -> Any:
        return posted.text(name) or ("" if f"{name}~remove" in posted else ABSENT)
