"""What a step type declares. Its form, validation and reference page all derive from this."""

import enum
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.values import Value

Marker = TypeVar("Marker")


class Inputs(BaseModel):
    """A step's `with`. A field's docstring is its help. Macros are filled in before validation."""

    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def calls_own_machine(cls, written: Mapping[str, Any]) -> bool:
        """Whether, as written, the step calls a loopback or link-local address."""
        return False

    @classmethod
    def has_callback(cls, written: Mapping[str, Any]) -> bool:
        """Whether the step gets a one-time URL, which its own fields can read."""
        return False


class Outputs(BaseModel):
    """A step's result. Fields hold values as `jobyard.steps.values` defines them."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


class LoopOutputs(Outputs):
    iterations: int
    """How many passes were started."""


class Compiled(Protocol):
    """A parsed field."""

    @property
    def uses(self) -> Uses: ...

    def render(self, scope: Scope) -> Any: ...


@dataclass(frozen=True)
class Syntax:
    """Marks a field whose macros are not plain substitution, such as a script or a path.

    `compile` gets the field's text and the whole `with` as written, and raises MacroError.
    A deferred field reaches the step as written, and the step calls `context.render` for it.
    """

    compile: Callable[[str, Mapping[str, Any]], Compiled]
    deferred: bool = False


@dataclass(frozen=True)
class Fixed:
    """Marks a field that takes no macros."""


@dataclass(frozen=True)
class AnyValue:
    """Marks a field that holds a value of any type: text, unless it is written `=%{...}`."""


@dataclass(frozen=True)
class Multiline:
    """Marks text that is edited in a large box."""

    language: str = "text"


@dataclass(frozen=True)
class Reference:
    """Marks the path of another object, on which the job's author needs `right`."""

    kinds: tuple[str, ...]
    right: str = "use"


def marker(field: FieldInfo, kind: type[Marker]) -> Marker | None:
    return next((item for item in field.metadata if isinstance(item, kind)), None)


class Effect(enum.Enum):
    PURE = "pure"  # touches nothing outside the run, so its journal entry can wait for a batch
    REPEATABLE = "repeatable"  # reaches outside, but doing it twice does no harm
    CHANGES = "changes"  # never repeated after a crash, unless the author marks it idempotent


@dataclass(frozen=True)
class Branch:
    """Run the children under this key."""

    key: str


@dataclass(frozen=True)
class Choose:
    """Run the first child case that lists `value`, or else the `else` children."""

    value: Value


@dataclass(frozen=True)
class Each:
    """Run the children once for each item. All items are read and stored before the first pass."""

    items: Iterable[Value]


@dataclass(frozen=True)
class Repeat:
    """Run the children while the step's deferred `condition` holds, up to its `max_iterations`."""

    check_first: bool


@dataclass(frozen=True)
class Guard:
    """Run the children, and then those under `always`, however the first ended."""


# A step with children only decides what to do with them; the interpreter does it, durably.
Plan = Branch | Choose | Each | Repeat | Guard


@dataclass(frozen=True)
class StepType:
    key: str
    title: str
    category: str
    icon: str
    description: str
    inputs: type[Inputs]
    outputs: type[Outputs] | None
    run: Callable[[Any, Any], Outputs | Plan | None]
    effect: Effect
    needs_host: bool
    branches: tuple[str, ...]
    loops: bool


def step(
    key: str,
    *,
    title: str,
    category: str,
    icon: str,
    effect: Effect = Effect.CHANGES,
    needs_host: bool = False,
    branches: tuple[str, ...] = (),
    loops: bool = False,
) -> Callable[[Callable[[Any, Any], Any]], StepType]:
    """Declares a step type from `run(inputs, context)`: its annotations and docstring say the rest.

    `icon` is a Tabler icon's name. `needs_host` is for steps that reach the worker's own shell or
    files. A step that `loops` has an input `as` that names the current item.
    """

    def declare(run: Callable[[Any, Any], Any]) -> StepType:
        hints = get_type_hints(run)
        returned = hints["return"]
        declared = returned if isinstance(returned, type) and issubclass(returned, Outputs) else None
        outputs = LoopOutputs if loops else declared
        description = inspect.getdoc(run) or ""
        return StepType(
            key, title, category, icon, description, hints["inputs"], outputs, run,
            effect, needs_host, branches, loops,
        )  # fmt: skip

    return declare


class ConnectionSettings(BaseModel):
    """The `with` of one type of connection. Fields of type `SecretStr | None` are stored encrypted."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

    def destination(self) -> str:
        """All that decides where the secrets are sent. When it changes they must be given again."""
        raise NotImplementedError

    def is_local(self) -> bool:
        """Whether, as written, it names a file, a socket, or a loopback or link-local address."""
        raise NotImplementedError

    def opens_files(self) -> bool:
        """Whether steps that use it reach the worker's own files."""
        return False

    def calls_own_machine(self) -> bool:
        """Whether steps that use it can ask anything they like of a service on the worker."""
        return False


@dataclass(frozen=True)
class ConnectionType:
    key: str
    title: str
    settings: type[ConnectionSettings]
