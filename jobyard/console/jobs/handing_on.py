"""The parameters that one run hands to another."""

from collections.abc import Mapping, Sequence

from jobyard.console.jobs.definition import compile_node
from jobyard.console.jobs.parameters import Parameter
from jobyard.console.tree import references
from jobyard.console.tree.models import Node
from jobyard.steps.errors import suggestion
from jobyard.steps.language.macros import compile_value
from jobyard.steps.problems import Invalid, Location
from jobyard.steps.values import Value


def overlay(
    declared: Sequence[Parameter], weak: Mapping[str, Value], strong: Mapping[str, Value]
) -> dict[str, Value]:
    """All of `strong`, and from `weak` whatever else is declared."""
    unset = {item.name.casefold() for item in declared} - {name.casefold() for name in strong}
    return {name: value for name, value in weak.items() if name.casefold() in unset} | dict(strong)


def secret_refused(target: str, name: str) -> str:
    return f"The value holds a secret, but the parameter '{name}' of {target} is not of type secret."


def check_given(
    target: Node,
    declared: Sequence[Parameter],
    written: Mapping[str, Value],
    secret: set[str],
    handed_down: Mapping[str, Value],
) -> None:
    """Of parameters as a definition writes them. `secret` has the folded names of its secret variables."""
    by_name = {item.name.casefold(): item for item in declared}
    for name, value in overlay(declared, handed_down, written).items():
        parameter = by_name.get(name.casefold())
        if parameter is None:
            hint = suggestion(name, (item.name for item in declared))
            raise Invalid.at(name, f"{target.path} has no such parameter.{hint}")
        uses = compile_value(value, typed=True).uses
        read = {key.casefold() for key in (*uses.variables, *(bare for bare, _ in uses.names))}
        if read & secret and parameter.type != "secret":
            raise Invalid.at(name, secret_refused(target.path, name))


def check_started_jobs(node: Node) -> None:
    """Of the parameters that a job's Start Jobs steps write out for the targets that they name."""
    started = [
        (slot, target) for slot, target in references.targets("job", node.definition) if slot.right == "run"
    ]
    secret = compile_node(node).secret_names(node) if started else set()
    declared = {
        target: compile_node(target).definition.parameters for target in {item for _, item in started}
    }
    for slot, target in started:
        holder = slot.holder(node.definition)
        given: dict[Location, Value] = {("parameters",): holder.get("parameters")}
        if isinstance(holder.get("instances"), list):
            given = {("instances", index): item for index, item in enumerate(holder["instances"])}
        for place, written in given.items():
            try:
                check_given(
                    target, declared[target], written if isinstance(written, dict) else {}, secret, {}
                )
            except Invalid as error:
                raise error.within(*slot.location[:-1], *place) from None
