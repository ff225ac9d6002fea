"""Reads YAML into plain data, within limits, keeping enough to name the line of a later problem."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from jobyard.steps.problems import Invalid, Location, Problem

MOST_VALUES = 2_000_000
MOST_CHARACTERS = 32 * 1024 * 1024  # with aliases written out
DEEPEST = 100
_TAG = "tag:yaml.org,2002:"
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_PLAIN_FLOAT = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[+-][0-9]+)?")


@dataclass(frozen=True)
class Document:
    data: Any
    source: Node | None = None

    def line_of(self, location: Location) -> int | None:
        node = self.source
        if node is None:
            return None
        line = node.start_mark.line
        for part in location:
            if isinstance(node, MappingNode):
                place, node = next(((k, v) for k, v in node.value if k.value == part), (None, None))
            elif isinstance(node, SequenceNode) and isinstance(part, int) and part < len(node.value):
                place = node = node.value[part]
            else:
                break
            line = place.start_mark.line if place else line
        return int(line) + 1


def read_yaml(text: str | bytes) -> list[Document]:
    """One object a document, or a list of them."""
    builder = _Builder()
    try:
        nodes = list(YAML(typ="safe", pure=True).compose_all(text))
        items = (
            item for node in nodes for item in (node.value if isinstance(node, SequenceNode) else [node])
        )
        return [Document(builder.build(item, 0), item) for item in items if item.tag != f"{_TAG}null"]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        hint = (
            " Quote text that holds ${...}, %{...} or ': '."
            if "character '%'" in str(error.problem) or "flow" in str(error.context)
            else ""
        )
        raise Invalid([Problem((), f"This is not valid YAML: {error.problem}.{hint}", line=line)]) from None
    except YAMLError as error:
        raise Invalid.at((), f"This is not valid YAML: {str(error).splitlines()[0]}.") from None
    except RecursionError:
        raise Invalid.at((), f"This nests more than {DEEPEST} deep.") from None


class _Builder:
    def __init__(self) -> None:
        self._values = self._characters = 0

    def build(self, node: Node, depth: int) -> Any:
        self._values += 1
        if depth > DEEPEST:
            raise _refuse(node, f"This nests more than {DEEPEST} deep.")
        if self._values > MOST_VALUES or self._characters > MOST_CHARACTERS:
            raise _refuse(node, "With its aliases written out, this is too large.")
        if not str(node.tag).startswith(_TAG):
            raise _refuse(node, f"The tag {node.tag} means nothing here. Quote text that starts with '!'.")
        if isinstance(node, SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, MappingNode):
            return self._mapping(node, depth)
        self._characters += len(node.value)
        return _scalar(node)

    def _mapping(self, node: MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise _refuse(key, "A key should be plain text.")
            self._characters += len(key.value)
            if key.tag == f"{_TAG}merge":
                for source in self._merged(value, depth):
                    merged = source | merged
            elif key.value in own:
                raise _refuse(key, f"The key '{key.value[:100]}' is given twice.")
            else:
                own[key.value] = self.build(value, depth + 1)
        return merged | own

    def _merged(self, node: Node, depth: int) -> Iterator[dict[str, Any]]:
        for source in node.value if isinstance(node, SequenceNode) else [node]:
            if not isinstance(source, MappingNode):
                raise _refuse(source, "Only mappings can be merged with <<.")
            yield self.build(source, depth + 1)


def _scalar(node: Node) -> Any:
    """A number stays text unless it would be written back the same: 007 and 1.10 are not 7 and 1.1."""
    text: str = node.value
    match str(node.tag).removeprefix(_TAG):
        case "null":
            return None
        case "bool" if text.lower() in ("true", "false"):
            return text.lower() == "true"
        case "int" if _PLAIN_INTEGER.fullmatch(text):
            return int(text)
        case "float" if _PLAIN_FLOAT.fullmatch(text) and repr(float(text)) == text:
            return float(text)
    return text


def _refuse(node: Node, message: str) -> Invalid:
    return Invalid([Problem((), message, line=node.start_mark.line + 1)])
