"""Variables down the tree: each folder and job declares some, and the nearest declaration wins."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, JsonValue, model_validator

from jobyard.console import sealing
from jobyard.console.tree import paths
from jobyard.console.tree.kinds import Data, Definition, Kind
from jobyard.console.tree.models import Node, StoredValue
from jobyard.steps import variables
from jobyard.steps.errors import MacroError
from jobyard.steps.fields import Identifier
from jobyard.steps.language.macros import compile_value
from jobyard.steps.problems import Invalid, Location

Secret = Annotated[str, Field(min_length=1, max_length=100_000)]


class Declaring(Definition):
    variables: dict[Identifier, JsonValue] = {}
    """Read as ${name}, here and below. A value may refer to other variables."""
    secrets: dict[Identifier, Secret | None] = {}
    """Variables that are stored encrypted, never shown again, and masked in logs."""

    def declared_names(self) -> list[str]:
        return [*self.variables, *self.secrets]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        seen = set()
        for name in self.declared_names():
            if name.casefold() in seen:
                raise ValueError(f"The name '{name}' is declared twice; names ignore case.")
            seen.add(name.casefold())
        return self


class WithVariables(Declaring):
    associations: list[str] = []
    """Objects that steps may choose while they run, by a path in a variable."""


class KindWithVariables(Kind):
    def clean(self, data: Data) -> Data:
        cleaned = super().clean(data)
        for name, value in cleaned.get("variables", {}).items():
            try:
                compile_value(value)
            except MacroError as error:
                raise Invalid.at(("variables", name), str(error)) from None
        return cleaned

    def secrets(self, data: Data) -> dict[str, Location]:
        return {name.casefold(): ("secrets", name) for name in data.get("secrets", {})}


@dataclass(frozen=True)
class Variable(variables.Definition):
    owner: Node | None = None  # None for parameters and built-ins
    secret: bool = False
    stored: StoredValue | None = None

    def stored_value(self) -> object:
        assert self.stored
        return sealing.unpack(self.stored.data)


class Declarations:
    """Reads what objects declare, and remembers it: make a new one after a change."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, Variable]] = {}

    def visible_from(self, node: Node, definition: Data | None = None) -> dict[str, Variable]:
        """By folded name. `definition` stands in for the node's current one."""
        above = paths.from_root(node.key)[:-1]
        unread = [key for key in above if key not in self._folders]
        folders = (
            list(Node.objects.alive().filter(key__in=unread).select_related("revision")) if unread else []
        )
        stored = list(StoredValue.objects.filter(node__in=[node, *folders]))
        for folder in folders:
            self._folders[folder.key] = dict(_declared(folder, folder.definition, stored))
        visible: dict[str, Variable] = {}
        for key in above:
            visible |= self._folders.get(key, {})
        return visible | dict(_declared(node, node.definition if definition is None else definition, stored))


def _declared(node: Node, definition: Data, values: Iterable[StoredValue]) -> Iterator[tuple[str, Variable]]:
    stored = {value.name: value for value in values if value.node_id == node.pk}
    for key, value in stored.items():
        if value.role == StoredValue.Role.CONCEALED:
            yield key, Variable(key, owner=node, secret=True, stored=value)
    for name in definition.get("secrets", {}):
        yield name.casefold(), Variable(name, owner=node, secret=True, stored=stored.get(name.casefold()))
    for name, written in definition.get("variables", {}).items():
        set_by_run = stored.get(name.casefold())
        secret = set_by_run is not None and set_by_run.role != StoredValue.Role.SET_BY_RUN
        yield name.casefold(), Variable(name, None, compile_value(written), node, secret, set_by_run)


def redeclare(node: Node, data: Data) -> set[str]:
    """The folded names that a new definition declares differently. What runs set for those is dropped."""
    before, after = _declarations(node.definition), _declarations(data)
    changed = {name.casefold() for name, _ in before.items() ^ after.items()}
    if changed and node.revision:
        node.stored_values.filter(role=StoredValue.Role.SET_BY_RUN, name__in=changed).delete()
    return changed


def _declarations(data: Data) -> dict[str, str]:
    return dict.fromkeys(data.get("secrets", {}), "") | {
        name: repr(value) for name, value in data.get("variables", {}).items()
    }
