"""Secrets are taken out of a definition as it is saved, and stored encrypted beside it."""

from typing import Any

from jobyard.console import sealing
from jobyard.console.tree.kinds import KINDS, Data
from jobyard.console.tree.models import Node, StoredValue
from jobyard.steps.problems import Invalid


def secrets_of(node: Node) -> dict[str, str]:
    rows = node.stored_values.filter(role=StoredValue.Role.SECRET)
    return {row.name: sealing.unpack(row.data) for row in rows}


def extract(node: Node, data: Data) -> tuple[set[str], set[str]]:
    """Stores the secrets and leaves None in their places. Gives the names given, and those changed."""
    kind = KINDS[node.kind]
    rows = node.stored_values.filter(role=StoredValue.Role.SECRET)
    stored = set(rows.values_list("name", flat=True)) if node.revision else set()
    kind.carry_secrets(data, node.definition, stored)
    kept, given, written = set(), set(), set()
    for name, location in kind.secrets(data).items():
        holder: Any = data
        for part in location[:-1]:
            holder = holder[part]
        secret, holder[location[-1]] = holder[location[-1]], None
        kept.add(name)
        if secret is None and name not in stored:
            raise Invalid.at(location, "This secret has no value yet. Give it one.")
        if secret is None:
            continue
        given.add(name)
        if name not in stored or sealing.unpack(rows.get(name=name).data) != secret:
            store(node, name, secret, StoredValue.Role.SECRET)
            written.add(name)
    if stored - kept:
        rows.filter(name__in=stored - kept).delete()
    return given, written


def store(node: Node, name: str, value: Any, role: str, run_id: int | None = None) -> None:
    data = sealing.pack(value, sealed=role != StoredValue.Role.SET_BY_RUN)
    StoredValue.objects.update_or_create(
        node=node, name=name, defaults={"role": role, "data": data, "run_id": run_id}
    )
