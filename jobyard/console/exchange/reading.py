"""Reads YAML into plain data, within limits, keeping enough to name the line of a later problem."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    DocumentStartEvent,
    Event,
    MappingStartEvent,
    ScalarEvent,
)

from jobyard.steps.problems import Invalid, Location, Problem

MOST_VALUES = 2_000_000
MOST_CHARACTERS = 32 * 1024 * 1024  # with aliases written out
DEEPEST = 100
_TAG = "tag:yaml.org,2002:"
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_TYPED_TAGS = {f"{_TAG}{name}" for name in ("null", "bool", "int", "float", "merge")}
_TOO_DEEP = f"This nests more than {DEEPEST} deep."
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_PLAIN_FLOAT = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")


@dataclass(slots=True)
class _Node:
    """The library's own nodes take a kilobyte each, which is gigabytes for the largest request."""

    line: int
    value: "str | list[_Node]"  # a mapping's keys and values alternate
    is_mapping: bool = False
    is_plain: bool = False  # unquoted, so perhaps not text

    def pairs(self) -> Iterator[tuple["_Node", "_Node"]]:
        assert isinstance(self.value, list)
        return zip(self.value[::2], self.value[1::2], strict=True)

    def items(self) -> list["_Node"]:
        """Those of a list; anything else stands for a list of one."""
        return self.value if isinstance(self.value, list) and not self.is_mapping else [self]


@dataclass(frozen=True)
class Document:
    data: Any
    source: _Node | None = None

    def line_of(self, location: Location) -> int | None:
        node = self.source
        if node is None:
            return None
        line = node.line
        for part in location:
            if node.is_mapping and (pair := next((p for p in node.pairs() if p[0].value == part), None)):
                line, node = pair[0].line, pair[1]
            elif isinstance(part, int) and part < len(node.items()):
                node = node.items()[part]
                line = max(line, node.line)
            else:
                break
        return line


def read_yaml(text: str | bytes) -> list[Document]:
    """One object a document, or a list of them."""
    builder = _Builder()
    items = (item for root in _Composer(_events(text)).roots() for item in root.items())
    documents = (Document(builder.build(item, 0), item) for item in items)
    return [document for document in documents if document.data is not None]


def _events(text: str | bytes) -> Iterator[Event]:
    try:
        yield from YAML(typ="safe", pure=True).parse(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        problem = str(error.problem)
        needs_quotes = (
            "character '%'" in problem or "mapping values" in problem or "flow" in str(error.context)
        )
        hint = " Quote text that holds ${...}, %{...} or ': '." if needs_quotes else ""
        raise _refuse(line, f"This is not valid YAML: {problem}.{hint}") from None
    except YAMLError as error:
        raise _refuse(None, f"This is not valid YAML: {str(error).splitlines()[0]}.") from None
    except (AssertionError, OverflowError, ValueError):  # the library lets these two cases through
        message = "This is not valid YAML: a \\U escape is no character, or %YAML is neither 1.1 nor 1.2."
        raise _refuse(None, message) from None


class _Composer:
    def __init__(self, events: Iterator[Event]) -> None:
        self._events = events
        self._anchors: dict[str, _Node] = {}
        self._count = 0

    def roots(self) -> Iterator[_Node]:
        for event in self._events:
            if isinstance(event, DocumentStartEvent):
                self._anchors = {}
                yield self._node(next(self._events), 0)

    def _node(self, event: Any, depth: int) -> _Node:
        line = event.start_mark.line + 1
        self._count += 1
        if depth > DEEPEST:
            raise _refuse(line, _TOO_DEEP)
        if self._count > MOST_VALUES:
            raise _refuse(line, f"This holds more than {MOST_VALUES:,} keys and values.")
        if isinstance(event, AliasEvent):
            if event.anchor not in self._anchors:
                raise _refuse(
                    line, f"There is no anchor '{event.anchor[:100]}'. Quote text that starts with '*'."
                )
            return self._anchors[event.anchor]
        if event.tag and not event.tag.startswith(_TAG):
            raise _refuse(line, f"The tag {event.tag} means nothing here. Quote text that starts with '!'.")
        children: list[_Node] = []
        if is_scalar := isinstance(event, ScalarEvent):
            is_plain = event.tag in _TYPED_TAGS if event.tag else not event.style
            node = _Node(line, _whole_characters(event.value, line), is_plain=is_plain)
        else:
            node = _Node(line, children, isinstance(event, MappingStartEvent))
        if event.anchor:
            self._anchors[event.anchor] = node
        while not is_scalar and not isinstance(inner := next(self._events), CollectionEndEvent):
            children.append(self._node(inner, depth + 1))
        return node


def _whole_characters(text: str, line: int) -> str:
    """Joins the two escapes in which JSON writes an emoji. One alone could not be stored."""
    try:
        return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError:
        raise _refuse(line, "A \\u escape here is only half of a character.") from None


class _Builder:
    def __init__(self) -> None:
        self._values = self._characters = 0

    def build(self, node: _Node, depth: int) -> Any:
        self._values += 1
        if depth > DEEPEST:
            raise _refuse(node.line, _TOO_DEEP)
        if self._values > MOST_VALUES or self._characters > MOST_CHARACTERS:
            raise _refuse(node.line, "With its aliases written out, this is too large.")
        if node.is_mapping:
            return self._mapping(node, depth)
        if isinstance(node.value, list):
            return [self.build(item, depth + 1) for item in node.value]
        self._characters += len(node.value)
        return _plain(node.value) if node.is_plain else node.value

    def _mapping(self, node: _Node, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.pairs():
            if not isinstance(key.value, str):
                raise _refuse(key.line, "A key should be plain text.")
            self._characters += len(key.value)
            if key.is_plain and key.value == "<<":
                for source in value.items():
                    if not source.is_mapping:
                        raise _refuse(source.line, "Only mappings can be merged with <<.")
                    for name, item in self.build(source, depth + 1).items():
                        merged.setdefault(name, item)
            elif key.value in own:
                raise _refuse(key.line, f"The key '{key.value[:100]}' is given twice.")
            else:
                own[key.value] = self.build(value, depth + 1)
        return merged | own


def _plain(text: str) -> Any:
    """A number stays text unless it would be written back the same: 007 and 1.10 are not 7 and 1.1."""
    if _PLAIN_INTEGER.fullmatch(text):
        return int(text)
    if _PLAIN_FLOAT.fullmatch(text) and repr(float(text)) == text:
        return float(text)
    return _WORDS.get(text, text)


def _refuse(line: int | None, message: str) -> Invalid:
    return Invalid([Problem((), message, line=line)])
