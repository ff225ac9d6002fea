"""What the tree needs to know about each kind of object. Higher layers register theirs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree.models import Node
from jobyard.steps.definition import Written
from jobyard.steps.errors import suggestion
from jobyard.steps.problems import Invalid, Location, validate

Data = dict[str, Any]

RUNNABLE = ("job", "job_set")
# The right that goes with listing an object, as in Associations.
RIGHT_TO_LIST = {"job": "run", "job_set": "run", "folder": "edit"}


class Definition(Written):
    description: str = Field(default="", max_length=10_000)
    """What it is for."""


@dataclass(frozen=True)
class Slot:
    """A place in a definition that refers to another object."""

    location: Location
    kinds: tuple[str, ...]
    right: str | None = None  # None: by the kind of the target
    shares: bool = False  # others get to use the target through it, so the author needs `grant` too

    def right_on(self, target: Node) -> str:
        return self.right or RIGHT_TO_LIST.get(target.kind, "use")

    def get(self, data: Data) -> str:
        return str(self.holder(data)[self.location[-1]])

    def set(self, data: Data, reference: str) -> None:
        self.holder(data)[self.location[-1]] = reference

    def holder(self, data: Any) -> Any:
        for part in self.location[:-1]:
            data = data[part]
        return data


def list_slots(data: Data, key: str, kinds: tuple[str, ...], *, shares: bool = False) -> Iterator[Slot]:
    return (Slot((key, index), kinds, shares=shares) for index in range(len(data.get(key, ()))))


class Kind:
    key: ClassVar[str]
    title: ClassVar[str]
    icon: ClassVar[str]
    model: ClassVar[type[Definition]]
    admins_only: ClassVar[bool] = False
    written_last: ClassVar[bool] = False  # among objects saved together, as it reads their definitions

    def clean(self, data: Data) -> Data:
        """Checks all that needs no database, and gives the definition with its defaults left out."""
        return validate(self.model, data).model_dump(mode="json", exclude_defaults=True)

    def slots(self, data: Data) -> Iterator[Slot]:
        return iter(())

    def secrets(self, data: Data) -> dict[str, Location]:
        """Where the definition holds secrets, by name. None there means: keep the stored one."""
        return {}

    def carry_secrets(self, data: Data, before: Data, stored: set[str]) -> None:
        """Marks the stored secrets that the definition keeps without naming them, or refuses to keep them."""

    def fit_copy(self, data: Data, path: str) -> list[str]:
        """Changes what a copy must not share with its original, and gives warnings that say so."""
        return []

    def holds_host(self, actor: Actor, data: Data) -> bool:
        """Whether the author may reach the workers that this definition concerns."""
        return False

    def check(self, actor: Actor, node: Node) -> None:
        """Checks a saved definition against the rest of the tree, and the actor's authority to save it."""

    def check_readers(self, actor: Actor, node: Node, names: set[str]) -> None:
        """Checks the other objects that read these variables of the node, which have just changed."""

    def check_removal(self, node: Node) -> None:
        """Raises if the object must stay."""

    def saved(self, node: Node) -> None:
        """Follows a new revision that has passed its checks, in the same transaction."""

    def follow(self, actor: Actor, changed: Sequence[Node]) -> None:
        """Hears of all that one save changed, of any kind, for objects that depend on others. May refuse."""

    def removed(self, node: Node) -> None:
        """Follows a deletion, in the same transaction."""


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.key] = kind


def kind_named(key: object) -> Kind:
    if not isinstance(key, str) or key not in KINDS:
        hint = suggestion(str(key), KINDS) or f" Use one of: {', '.join(KINDS)}."
        raise Invalid.at("kind", f"There is no such kind of object.{hint}")
    return KINDS[key]
