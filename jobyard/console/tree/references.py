"""References between objects: stored by id, shown as paths."""

import copy
from collections.abc import Iterator

from jobyard.console.accounts.actors import Actor
from jobyard.console.refusals import Forbidden
from jobyard.console.tree import access
from jobyard.console.tree.kinds import KINDS, Data, Slot
from jobyard.console.tree.models import Link, Node
from jobyard.steps.problems import Invalid, Problem


def bind(actor: Actor, node: Node, data: Data) -> None:
    """Replaces each path in a definition by the id of an object that the actor can see."""
    problems = []
    found: dict[str, Node | None] = {}
    for slot in KINDS[node.kind].slots(data):
        written = slot.get(data)
        try:
            if written not in found:
                found[written] = _visible(actor, written, node)
        except Invalid as error:
            problems.append(Problem(slot.location, error.problems[0].message))
            continue
        target = found[written]
        if target is None:
            problems.append(Problem(slot.location, str(access.not_found(written))))
        elif target.kind not in slot.kinds:
            wanted = " or ".join(KINDS[kind].title.lower() for kind in slot.kinds)
            problems.append(Problem(slot.location, f"{target.path} is not a {wanted}."))
        else:
            slot.set(data, f"#{target.pk}")
    if problems:
        raise Invalid(problems)


def _visible(actor: Actor, written: str, node: Node) -> Node | None:
    target = access.named(written, node.folder_path).first()
    return (
        target
        if target and (target.path == access.DEFAULT_QUEUE or access.may(actor, "view", target))
        else None
    )


def targets(kind: str, data: Data) -> Iterator[tuple[Slot, Node]]:
    """Of a stored definition."""
    slots = [(slot, access.id_in(slot.get(data))) for slot in KINDS[kind].slots(data)]
    nodes = Node.objects.in_bulk({number for _, number in slots})
    return ((slot, nodes[number]) for slot, number in slots)


def check_authority(actor: Actor, node: Node) -> None:
    """The actor needs the right to every reference, whoever first put it there."""
    for target, needed in lacking(actor, node):
        name = target.path if access.may(actor, "view", target) else "an object that you cannot see"
        raise Forbidden(f"{node.path} refers to {name}, on which you need the right '{needed}'.")


def lacking(actor: Actor, node: Node) -> Iterator[tuple[Node, str]]:
    """Each right that the node's references call for and the actor does not hold."""
    needs = {
        (target, slot.right_on(target), slot.shares) for slot, target in targets(node.kind, node.definition)
    }
    for target, right, shares in needs:
        if target.path == access.DEFAULT_QUEUE:
            continue
        for needed in (right, "grant") if shares else (right,):
            if not access.may(actor, needed, target):
                yield target, needed


def record_links(node: Node) -> None:
    links = {(target.pk, slot.right_on(target)) for slot, target in targets(node.kind, node.definition)}
    node.links.all().delete()
    Link.objects.bulk_create(Link(source=node, target_id=target, right=right) for target, right in links)


def shown(actor: Actor, kind: str, stored: Data) -> Data:
    """A definition as people read and write it. An object that the actor cannot see stays "#id"."""
    data = copy.deepcopy(stored)
    found = list(targets(kind, data))
    visible = (
        set(Node.objects.filter(pk__in={target.pk for _, target in found}).permitted(actor))
        if found
        else set()
    )
    for slot, target in found:
        if target in visible or target.path == access.DEFAULT_QUEUE:
            slot.set(data, target.path)
    return data
