"""Going back to an earlier revision, by saving it again."""

import copy

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.tree import access, references
from jobyard.console.tree.kinds import KINDS, Data, Slot
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.revisions import get_revision
from jobyard.console.tree.saving import Draft, Saved, save_object
from jobyard.steps.problems import Invalid, Problem


def roll_back(
    actor: Actor, node: Node, number: int, secrets: dict[str, str], based_on: int | None = None
) -> Saved:
    """`secrets` gives values, by name, for those that are no longer stored or whose destination changes."""
    with write_transaction():
        node = access.get_object(actor, node.pk, "edit")
        data = copy.deepcopy(get_revision(actor, node.pk, number).definition)
        if problems := [*_deleted_references(actor, node, data), *_fill_secrets(node, data, secrets)]:
            raise Invalid(problems)
        saved = save_object(actor, Draft(node.kind, node.path, data, based_on))
        if saved.outcome == "changed":
            audit.record(actor, "object.rollback", node.path, node.pk, to_revision=number)
    return saved


def _deleted_references(actor: Actor, node: Node, data: Data) -> list[Problem]:
    problems = []
    for slot, target in references.targets(node.kind, data):
        if target.deleted_at:
            name = target.path if access.may(actor, "view", target) else "an object"
            problems.append(
                Problem(slot.location, f"This revision refers to {name}, which has been deleted.")
            )
    return problems


def _fill_secrets(node: Node, data: Data, secrets: dict[str, str]) -> list[Problem]:
    kind = KINDS[node.kind]
    places = kind.secrets(data)
    given = {name.casefold(): value for name, value in secrets.items()}
    stored = set(node.stored_values.filter(role=StoredValue.Role.SECRET).values_list("name", flat=True))
    problems = [
        Problem(("secrets", name), "This revision has no such secret.") for name in given.keys() - places
    ]
    for name, location in places.items():
        if name in given:
            Slot(location, ()).set(data, given[name])
        elif name not in stored:
            problems.append(Problem(location, "This secret has been removed since. Give it again."))
    if node.kind == "connection" and data["type"] == node.definition["type"]:
        # A connection keeps the secrets that are left out, unless they are given as empty text.
        data["with"] |= dict.fromkeys(stored - places.keys(), "")
    return problems
