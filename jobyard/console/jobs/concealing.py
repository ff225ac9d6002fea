"""Concealed values: secrets under made-up names, which work only in and below the object that holds them."""

import secrets

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.database import write_transaction
from jobyard.console.tree import access
from jobyard.console.tree.models import Node, StoredValue
from jobyard.console.tree.secrets import store
from jobyard.steps.problems import Invalid


def conceal(actor: Actor, node: Node, value: str) -> str:
    """Gives the macro that stands for the value."""
    name = f"concealed_{secrets.token_hex(6)}"
    with write_transaction():
        access.require(actor, "edit", node)
        if node.kind not in ("job", "job_set", "folder"):
            raise Invalid.at((), "Only a job, a job set or a folder holds concealed values.")
        if not 0 < len(value) <= 100_000:
            raise Invalid.at("value", "A concealed value has 1 to 100,000 characters.")
        store(node, name, value, StoredValue.Role.CONCEALED)
        audit.record(actor, "secret.conceal", node.path, node.pk, name=name)
    return f"${{{name}}}"
