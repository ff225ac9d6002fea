"""A posted form while it is being read: its text, where each value came from, and what could not be read."""

import json
import re
from typing import Any

from django.http import QueryDict
from pydantic_core import from_json

from jobyard.steps.problems import Invalid, Location, Problem

_ID = re.compile(r"[a-z0-9]{1,20}")


def malformed() -> Invalid:
    return Invalid.at((), "The form arrived incomplete or altered. Reload the page.")


def as_posted(text: str) -> str:
    """What comes back from a browser that was given this text."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def parse_json(text: str) -> Any:
    value = from_json(text, allow_inf_nan=False)
    json.dumps(value, allow_nan=False)  # 1e999 is read as infinity
    return value


class Posted:
    def __init__(self, fields: QueryDict) -> None:
        self._fields = fields
        self._controls: dict[Location, str] = {}
        self.problems: list[Problem] = []
        self.step_names: dict[Location, str] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def text(self, name: str) -> str:
        return as_posted(self._fields.get(name, ""))

    def all(self, name: str) -> list[str]:
        return self._fields.getlist(name)

    def ids(self, name: str) -> list[str]:
        """Of rows or cards, in the order of the page."""
        ids = self.all(name)
        if len(set(ids)) < len(ids) or not all(map(_ID.fullmatch, ids)):
            raise malformed()
        return ids

    def kept(self, name: str, expected: type = object) -> Any:
        """A value that the page carried as JSON in a hidden field."""
        try:
            value = parse_json(self.text(name))
        except ValueError:
            raise malformed() from None
        if not isinstance(value, expected):
            raise malformed()
        return value

    def refuse(self, at: Location, message: str) -> None:
        self.problems.append(Problem(at, message))

    def locate(self, at: Location, name: str) -> None:
        self._controls[at] = name

    def control_at(self, at: Location) -> str:
        """The name of a value's control; inside a card not yet opened, the name that it will get."""
        known = next((length for length in range(len(at), 0, -1) if at[:length] in self._controls), 0)
        return ".".join([self._controls[at[:known]], *map(str, at[known:])]) if known else ""
