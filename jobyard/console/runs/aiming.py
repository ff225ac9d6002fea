"""Parameters that a request aims at one member of a set, as `member:name` or `outer.inner:name`.

The submitter must gain nothing beyond what `run` on that member gives them.
"""

from jobyard.console.accounts.actors import Actor
from jobyard.console.jobs.definition import job_at
from jobyard.console.refusals import Forbidden
from jobyard.console.sets.compiling import CompiledSet
from jobyard.console.sets.definition import Member
from jobyard.console.tree import access
from jobyard.console.tree.models import Node
from jobyard.steps import limits
from jobyard.steps.problems import Invalid
from jobyard.steps.values import Value, encode

Aim = dict[str, Value]  # `way`: the names of the members that lead there; `name`; `value`


def take_aims(actor: Actor, node: Node, given: dict[str, Value]) -> tuple[dict[str, Value], list[Aim]]:
    """Parts the set's own parameters from those aimed at its members."""
    aimed = {key: value for key, value in given.items() if ":" in key and node.kind == "job_set"}
    if aimed and len(encode(aimed)) > limits.PARAMETER_BYTES:
        raise Invalid.at("parameters", f"Parameters take at most {limits.PARAMETER_BYTES // limits.MIB} MiB.")
    aims = []
    for key, value in aimed.items():
        try:
            aims.append(_aim(actor, node, key, value))
        except ValueError as error:
            raise Invalid.at(("parameters", key), str(error)) from None
    return {key: value for key, value in given.items() if key not in aimed}, aims


def aims_at(member: str, aims: list[Aim]) -> tuple[dict[str, Value], list[Aim]]:
    """Its own parameters, and the aims at members of its own."""
    own = [aim | {"way": aim["way"][1:]} for aim in aims if aim["way"][0].casefold() == member.casefold()]
    return {aim["name"]: aim["value"] for aim in own if not aim["way"]}, [aim for aim in own if aim["way"]]


def _aim(actor: Actor, node: Node, key: str, value: Value) -> Aim:
    rest, _, name = key.casefold().rpartition(":")
    way = []
    while True:
        member, node = _step_towards(actor, node, rest)
        way.append(member.name)
        if not (rest := rest[len(member.name.casefold()) + 1 :]):
            break
    if not access.may(actor, "run", node):
        raise Forbidden(f"To aim a parameter at '{member.name}' you need the right 'run' on what it runs.")
    declared = job_at(node.revision_id).definition.parameters
    if any(item.type == "secret" for item in declared):
        raise ValueError("This member is handed a secret, so only the set decides its parameters.")
    if name in map(str.casefold, member.parameters):
        raise ValueError("The set fixes this parameter.")
    for item in declared:
        if item.name.casefold() == name:
            return {"way": way, "name": item.name, "value": item.convert(value)}
    raise ValueError("The member has no such parameter.")


def _step_towards(actor: Actor, node: Node, rest: str) -> tuple[Member, Node]:
    compiled = job_at(node.revision_id)
    if not isinstance(compiled, CompiledSet):
        raise ValueError("The set has no such member.")
    if not access.may(actor, "run", node):
        raise Forbidden("To aim a parameter into a nested set you need the right 'run' on it.")
    fitting = [item for item in compiled.written.steps if f"{rest}.".startswith(f"{item.name.casefold()}.")]
    if not fitting:
        raise ValueError("The set has no such member.")
    member = max(fitting, key=lambda item: len(item.name))
    if member.name.casefold() in compiled.steering:
        raise ValueError(
            "Other members take their parameters from this one, so only the set decides its own."
        )
    return member, access.named(member.target).get()
