"""A job set's definition, and the links between its members."""

from graphlib import CycleError, TopologicalSorter
from typing import Literal

from pydantic import Field, JsonValue

from jobyard.console.jobs.parameters import Parameter
from jobyard.console.jobs.patience import Retries, WrittenDuration
from jobyard.console.tree.variables import Declaring
from jobyard.steps.definition import Name, Written
from jobyard.steps.errors import suggestion
from jobyard.steps.fields import Identifier
from jobyard.steps.problems import Invalid, Problem

MOST_MEMBERS = 1_000
STOP, NEXT = "stop", "next"
LINK_DEFAULTS = {"on_success": NEXT, "on_warning": STOP, "on_error": STOP}

Links = dict[str, dict[str, str | None]]


class Member(Written):
    name: Name
    """Unique in the set. Links and later members refer to it by this."""
    target: str
    """The job or job set to run."""
    parameters: dict[str, JsonValue] = {}
    """Values for the target's parameters. They can read ${name} and %{earlier.outputs.name}."""
    on_success: str | None = None
    """A member's name, `next` (the default) or `stop`."""
    on_warning: str | None = None
    """A member's name, `next` or `stop` (the default)."""
    on_error: str | None = None
    """A member's name, `next` or `stop` (the default). Also taken if it expires or is cancelled."""
    select_state: bool = Field(default=True, title="Counts toward the result")
    """Whether its outcome counts toward the set's final state."""


class JobSetDefinition(Declaring):
    """Jobs and other sets that run as one: in turn, along links, or all at once."""

    enabled: bool = True
    """A disabled set can be started only by hand, by someone who could save it."""
    mode: Literal["serial", "parallel"] = "serial"
    """A serial set follows links from its first member. A parallel set starts them all, and has no links."""
    expires_after: WrittenDuration = None
    """A run of the set that is still waiting to start after this long expires."""
    retries: Retries = None
    """How often a failed set is carried on from the members that failed, from 0 to 99."""
    retry_delay: WrittenDuration = None
    """A pause before each retry."""
    parameters: list[Parameter] = []
    """Given when a run is submitted, and handed to each member that has a parameter of the same name."""
    steps: list[Member] = Field(default=[], max_length=MOST_MEMBERS, title="Members")
    outputs: dict[Identifier, JsonValue] = {}
    """Worked out after the last member, and kept with the run."""

    def declared_names(self) -> list[str]:
        return [*super().declared_names(), *(parameter.name for parameter in self.parameters)]


def resolved_links(definition: JobSetDefinition) -> Links:
    """By member name, then `on_success`, `on_warning` and `on_error`: the member that follows, or None.

    A parallel set has no links. Raises Invalid for a name or a link that cannot be.
    """
    members = definition.steps
    names = _names(members)
    links: Links = {}
    problems = []
    for index, member in enumerate(members):
        following = members[index + 1].name if index + 1 < len(members) else None
        words = {NEXT: following, STOP: None}
        for key, default in LINK_DEFAULTS.items():
            written = (getattr(member, key) or "").strip()
            if definition.mode == "parallel":
                if written:
                    problems.append(Problem(("steps", index, key), "A parallel set has no links."))
            elif written.casefold() in names:
                links.setdefault(member.name, {})[key] = names[written.casefold()]
            elif (word := written.casefold() or default) in words:
                links.setdefault(member.name, {})[key] = words[word]
            else:
                message = f"The set has no member '{written[:200]}'.{suggestion(written, names.values())}"
                problems.append(Problem(("steps", index, key), message))
    if problems:
        raise Invalid(problems)
    return links


def forerunners(links: Links) -> dict[str, set[str]]:
    """For each member, those that can run before it, which also come before it here. Refuses a loop."""
    direct: dict[str, set[str]] = {name: set() for name in links}
    for name, outgoing in links.items():
        for following in filter(None, outgoing.values()):
            direct[following].add(name)
    before: dict[str, set[str]] = {}
    try:
        for name in TopologicalSorter(direct).static_order():
            before[name] = direct[name].union(*(before[earlier] for earlier in direct[name]))
    except CycleError as error:
        raise Invalid.at("steps", f"The links form a loop: {' -> '.join(error.args[1])}.") from None
    return before


def _names(members: list[Member]) -> dict[str, str]:
    names: dict[str, str] = {}
    for index, member in enumerate(members):
        key = member.name.casefold()
        if key in names:
            raise Invalid.at(("steps", index, "name"), "Another member has this name.")
        if key == STOP:
            raise Invalid.at(("steps", index, "name"), "In a link, 'stop' ends the set. Choose another name.")
        names[key] = member.name
    return names
