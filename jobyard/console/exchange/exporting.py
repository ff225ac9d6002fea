"""Objects as documents that `apply` takes back. Secrets are left out."""

import io
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import access, references
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node


def document_of(actor: Actor, node: Node, definition: Data | None = None) -> Data:
    """The caller has checked the right `read`. `definition` is that of an earlier revision."""
    stored = node.definition if definition is None else definition
    return {"kind": node.kind, "path": node.path, **references.shown(actor, node.kind, stored)}


def export_tree(actor: Actor, path: str) -> str:
    """The object, and all below it that the actor may read."""
    top = access.get_object(actor, path, "read")
    nodes = Node.objects.alive().at_or_below(top).permitted(actor, "read").select_related("revision")
    return to_yaml(document_of(actor, node) for node in nodes.order_by("key"))


def to_yaml(documents: Iterable[Data]) -> str:
    yaml = YAML()
    yaml.width = 1_000_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    yaml.dump_all(map(_with_blocks, documents), text)
    return text.getvalue()


def _with_blocks(value: Any) -> Any:
    """Scripts read best as literal blocks, which can hold only plain lines."""
    if isinstance(value, dict):
        return {_escaped(key): _with_blocks(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_blocks(item) for item in value]
    if (
        isinstance(value, str)
        and "\n" in value
        and value[0].strip()
        and value.replace("\n", "").replace("\t", "").isprintable()
    ):
        return LiteralScalarString(value)
    return _escaped(value)


def _escaped(value: Any) -> Any:
    """Outside double quotes, the library writes U+0085 as a line break, and reads that back as a space."""
    return DoubleQuotedScalarString(value) if isinstance(value, str) and "\x85" in value else value
