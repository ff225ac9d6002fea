"""Copying objects, with all below them. Secrets, concealed values, grants and history stay behind."""

import copy
import json
import re
from dataclasses import dataclass

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.jobs.definition import compile_node
from jobyard.console.jobs.moving import Placed
from jobyard.console.jobs.resettling import NamesLeftBehind
from jobyard.console.refusals import Forbidden
from jobyard.console.tree import access, grants, paths, relocating
from jobyard.console.tree.inheritance import handed_down, set_inheritance
from jobyard.console.tree.kinds import KINDS, RUNNABLE, Slot
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.saving import NEW, Draft, save_objects
from jobyard.steps.problems import Invalid, Location, Problem

Secrets = dict[str, dict[str, str]]  # by the path of the original, then by name


@dataclass(frozen=True)
class Wanted:
    """A secret of an original, which its copy needs to be given."""

    node: Node
    location: Location

    @property
    def name(self) -> str:
        return str(self.location[-1])

    @property
    def required(self) -> bool:
        return self.node.kind != "connection"


def secrets_to_give(actor: Actor, node: Node) -> list[Wanted]:
    return _wanted(_originals(actor, node, may_cut=True))


def copy_object(actor: Actor, node: Node, path: str, secrets: Secrets) -> Placed:
    """`path` is the whole path of the copy. What the actor may not read is left out."""
    path = paths.normalise(path)
    with write_transaction():
        node = access.get_object(actor, node.pk, "read")
        folder = relocating.landing_folder(actor, node, path)
        if access.named(path).exists():
            raise Invalid.at("path", f"The path {path} is taken.")
        held = access.rights_on(actor, folder) - {"host"}
        may_cut = {"grant", *(right for _, right in handed_down(folder.pk))} <= held
        originals = _originals(actor, node, may_cut=may_cut)
        drafts = _drafts(originals, path)
        warnings = _give_secrets(drafts, _wanted(originals), secrets)
        for draft in drafts.values():
            warnings += KINDS[draft.kind].fit_copy(draft.data, draft.path)
        copies = [saved.node for saved in save_objects(actor, list(drafts.values()))]
        assert node.parent
        _check_variables(copies, NamesLeftBehind(node.parent, folder))
        for original, made in zip(originals, copies, strict=True):
            if not original.inherits_rights:
                if not actor.is_admin:
                    grants.set_rights(actor, made, actor.user, held)
                set_inheritance(actor, made, False, copy_grants=False)
                warnings.append(f"{made.path} cuts inheritance like its original, so others cannot see it.")
        audit.record(actor, "object.copy", node.path, node.pk, copy=copies[0].pk)
        if left_out := Node.objects.alive().at_or_below(node).count() - len(originals):
            warnings.append(
                f"{left_out} object(s) were left out: they are in folders that cut inheritance, which you "
                "may not read or could not protect in the copy."
            )
    return Placed(copies[0], warnings)


def _originals(actor: Actor, top: Node, *, may_cut: bool) -> list[Node]:
    """Parents first. A folder that cuts inheritance is taken only if its copy can do the same."""
    access.require(actor, "read", top)
    if not (top.inherits_rights or may_cut):
        raise Forbidden(
            f"{top.path} cuts inheritance, and so must its copy. For that you need, where the copy lands, "
            "'grant' and every right that others hold there."
        )
    below = Node.objects.alive().at_or_below(top).permitted(actor, "read").select_related("revision")
    taken: dict[int | None, Node] = {}
    for node in below.order_by("key"):
        if node == top or (node.parent_id in taken and (node.inherits_rights or may_cut)):
            taken[node.pk] = node
    return list(taken.values())


def _drafts(originals: list[Node], path: str) -> dict[int, Draft]:
    stem = len(originals[0].path)
    new_paths = {f"#{node.pk}": path + node.path[stem:] for node in originals}
    drafts = {}
    for node in originals:
        data = copy.deepcopy(node.definition)
        for slot in KINDS[node.kind].slots(node.definition):
            slot.set(data, new_paths.get(slot.get(data), slot.get(data)))
        drafts[node.pk] = Draft(node.kind, new_paths[f"#{node.pk}"], data, NEW)
    return drafts


def _wanted(originals: list[Node]) -> list[Wanted]:
    by_id = {node.pk: node for node in originals}
    wanted = [
        Wanted(node, location)
        for node in originals
        for location in KINDS[node.kind].secrets(node.definition).values()
    ]
    concealed = StoredValue.objects.filter(
        node__in=Node.objects.at_or_below(originals[0]), role=StoredValue.Role.CONCEALED
    ).values_list("node", "name")
    if concealed:
        text = json.dumps([node.definition for node in originals]).casefold()
        mentioned = set(re.findall(r"concealed_[0-9a-f]+", text))
        # In the copy, a concealed value becomes a declared secret of the same name.
        wanted += [
            Wanted(by_id[number], ("secrets", name))
            for number, name in concealed
            if number in by_id and name in mentioned
        ]
    return wanted


def _give_secrets(drafts: dict[int, Draft], wanted: list[Wanted], secrets: Secrets) -> list[str]:
    given = {
        (paths.key_of(path), name.casefold()): value
        for path, values in secrets.items()
        for name, value in values.items()
    }
    problems, warnings = [], []
    for item in wanted:
        draft = drafts[item.node.pk]
        if value := given.get((item.node.key, item.name.casefold())):
            draft.data.setdefault(str(item.location[0]), {})
            Slot(item.location, ()).set(draft.data, value)
        elif item.required:
            message = "Secrets are never copied. Give this one a value for the copy."
            problems.append(Problem(("secrets", item.name), message, object=item.node.path))
        else:
            warnings.append(f"{draft.path} has no '{item.name}' yet: secrets are never copied.")
    if problems:
        raise Invalid(problems)
    return warnings


def _check_variables(copies: list[Node], left_behind: NamesLeftBehind) -> None:
    for node in copies:
        if node.kind in RUNNABLE:
            try:
                left_behind.check(node, compile_node(node))
            except Invalid as error:
                raise Invalid.at("path", f"{node.path} would break: {error.problems[0]}") from None
