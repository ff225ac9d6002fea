from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from jobyard.console.accounts.actors import Actor
from jobyard.console.tree import references
from jobyard.console.tree.kinds import Data, Definition, Kind, Slot
from jobyard.console.tree.models import Node
from jobyard.steps.contract import Reference
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid, Problem

MOST_MEMBERS = 100
_MEMBER = Reference(("job", "job_set"), "operate")


class Member(Written):
    target: Annotated[str, _MEMBER]
    """A job or a job set."""
    property: str = Field(default="", max_length=100)
    """In a domain rule, the parameter of this member whose value is compared."""
    self_incompatible: bool = False
    """Its runs also keep out one another."""


class IncompatibilityDefinition(Definition):
    """Jobs and job sets whose runs must not overlap. A run that may not start yet is blocked."""

    scope: Literal["global", "domain"] = "global"
    """Global: the members never overlap. Domain: they do not while their properties have the same value."""
    members: list[Member] = Field(default=[], max_length=MOST_MEMBERS)
    """You need the right `operate` on each."""


def members_of(rule: Node) -> list[tuple[Member, Node]]:
    targets = [target for _, target in references.targets(rule.kind, rule.definition)]
    return list(zip(IncompatibilityDefinition(**rule.definition).members, targets, strict=True))


class Incompatibility(Kind):
    key, title, icon, model = "incompatibility", "Incompatibility", "lock", IncompatibilityDefinition

    def clean(self, data: Data) -> Data:
        cleaned = super().clean(data)
        members = IncompatibilityDefinition(**cleaned).members
        if len(members) < 2 and not any(member.self_incompatible for member in members):
            raise Invalid.at("members", "Give two or more members, or one that is self-incompatible.")
        return cleaned

    def slots(self, data: Data) -> Iterator[Slot]:
        for index in range(len(data.get("members", ()))):
            yield Slot(("members", index, "target"), _MEMBER.kinds, _MEMBER.right)

    def check(self, actor: Actor, node: Node) -> None:
        is_domain = node.definition.get("scope") == "domain"
        problems, seen = [], set()
        for index, (member, target) in enumerate(members_of(node)):
            if target in seen:
                problems.append(Problem(("members", index, "target"), f"{target.path} is listed twice."))
            elif fault := _fault_of_property(member.property, target, is_domain):
                problems.append(Problem(("members", index, "property"), fault))
            seen.add(target)
        if problems:
            raise Invalid(problems)


def _fault_of_property(name: str, target: Node, is_domain: bool) -> str | None:
    if not is_domain:
        return "A global rule compares no property. Remove it, or choose the scope domain." if name else None
    if not name:
        return "Each member of a domain rule names the parameter to compare."
    for parameter in target.definition.get("parameters", ()):
        if parameter["name"].casefold() == name.casefold():
            return "A secret parameter cannot be compared." if parameter.get("type") == "secret" else None
    return f"{target.path} declares no parameter '{name}'."
