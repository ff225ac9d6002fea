"""Works out the values of variables, whose definitions may refer to one another."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from graphlib import CycleError, TopologicalSorter

from jobyard.steps.contract import Compiled
from jobyard.steps.errors import MacroError, suggestion
from jobyard.steps.language.scope import Scope
from jobyard.steps.values import Value


@dataclass(frozen=True)
class Definition:
    """A variable as its author wrote it (`formula`), or as data that is never expanded (`value`)."""

    name: str
    value: Value = None
    formula: Compiled | None = None

    def reads(self) -> Iterator[str]:
        if self.formula:
            yield from self.formula.uses.variables
            yield from (name for name, _ in self.formula.uses.names | self.formula.uses.steps)


def reachable(keys: Iterable[str], definitions: Mapping[str, Definition]) -> set[str]:
    """The folded names given, and all that they refer to in turn, whether defined or not."""
    found: set[str] = set()
    pending = list(keys)
    while pending:
        key = pending.pop()
        if key not in found:
            found.add(key)
            pending += (name.casefold() for name in definitions[key].reads()) if key in definitions else ()
    return found


def needed(keys: Iterable[str], definitions: Mapping[str, Definition]) -> list[str]:
    """The given variables and all that they refer to, each after those that it needs."""
    used = {key: definitions[key] for key in sorted(reachable(keys, definitions)) if key in definitions}
    for definition in used.values():
        for name in definition.reads():
            if name.casefold() not in definitions:
                hint = suggestion(name, (known.name for known in definitions.values()))
                raise MacroError(
                    f"Variable '{definition.name}' refers to '{name}', which is no variable.{hint}"
                )
    return check_no_circle(used)


def check_no_circle(definitions: Mapping[str, Definition]) -> list[str]:
    graph = {key: [name.casefold() for name in item.reads()] for key, item in definitions.items()}
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        circle = " -> ".join(definitions[key].name for key in reversed(error.args[1]))
        raise MacroError(f"Variables refer to one another in a circle: {circle}.") from None


def evaluate(
    keys: Iterable[str], definitions: Mapping[str, Definition], timezone: tzinfo
) -> dict[str, Value]:
    """Values by spelled name, for keys in the order that `needed` gives."""
    scope = Scope({}, timezone)
    values = {}
    for key in keys:
        definition = definitions[key]
        try:
            value = definition.formula.render(scope) if definition.formula else definition.value
        except MacroError as error:
            raise MacroError(f"Variable '{definition.name}': {error}") from None
        values[definition.name] = scope.variables[key] = value
    return values
