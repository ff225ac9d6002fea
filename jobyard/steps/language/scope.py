"""The names that macros can see at one point of a run. Keys are case-folded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Self

from jobyard.steps.errors import MissingValue, suggestion
from jobyard.steps.values import Value


@dataclass(frozen=True, slots=True)
class Uses:
    """The names in a field, as spelled there. They are checked when a definition is saved."""

    variables: frozenset[str] = frozenset()  # ${name}
    shell_names: frozenset[str] = frozenset()  # ${name} in a script: a variable only if spelled exactly so
    names: frozenset[tuple[str, str | None]] = frozenset()  # %{name.field}; None if no field is named
    steps: frozenset[tuple[str, str | None]] = frozenset()  # %{steps['name'].field}

    @classmethod
    def of(cls, parts: Iterable[Self]) -> Self:
        listed = list(parts)
        return cls(
            frozenset().union(*(part.variables for part in listed)),
            frozenset().union(*(part.shell_names for part in listed)),
            frozenset().union(*(part.names for part in listed)),
            frozenset().union(*(part.steps for part in listed)),
        )


class Scope:
    def __init__(self, variables: Mapping[str, Value], timezone: tzinfo = UTC) -> None:
        self.timezone = timezone
        self.spelled_variables = variables
        self.variables = {name.casefold(): value for name, value in variables.items()}
        self.values: dict[str, Value] = {}  # set by steps, for the rest of the run
        self.loop_items: dict[str, Value] = {}
        self.results: dict[str, dict[str, Value]] = {}

    def variable(self, name: str) -> Value:
        try:
            return self.variables[name.casefold()]
        except KeyError:
            hint = suggestion(name, self.spelled_variables)
            raise MissingValue(f"There is no variable '{name}'.{hint}") from None

    def lookup(self, name: str) -> Value:
        """A bare name in an expression."""
        key = name.casefold()
        layers = (self.loop_items, self.values, self.results, self.variables)
        for layer in layers:
            if key in layer:
                return layer[key]
        hint = suggestion(name, (known for layer in layers for known in layer))
        raise MissingValue(f"'{name}' has no value here: no step that ran has set it.{hint}")

    def result(self, step: str) -> dict[str, Value]:
        try:
            return self.results[step.casefold()]
        except KeyError:
            raise MissingValue(f"Step '{step}' has no result here: it did not run, or gave none.") from None
