"""Keeps the table that says from which folders each object inherits its grants."""

from jobyard.console.database import execute
from jobyard.console.tree.models import Node


def add(node: Node) -> None:
    execute("INSERT INTO tree_lineage (node_id, source_id) VALUES (%s, %s)", node.pk, node.pk)
    attach(node)


def attach(node: Node) -> None:
    """Lets the node, and all that inherits from it, inherit what its parent does."""
    if node.inherits_rights:
        execute(
            "INSERT INTO tree_lineage (node_id, source_id) SELECT below.node_id, above.source_id "
            "FROM tree_lineage below, tree_lineage above WHERE below.source_id = %s AND above.node_id = %s",
            node.pk,
            node.parent_id,
        )


def detach(node: Node) -> None:
    execute(
        "DELETE FROM tree_lineage WHERE node_id IN (SELECT node_id FROM tree_lineage WHERE source_id = %s) "
        "AND source_id IN (SELECT source_id FROM tree_lineage WHERE node_id = %s AND source_id <> node_id)",
        node.pk,
        node.pk,
    )


def rewire(node: Node) -> None:
    """After a change of the node's parent or of `inherits_rights`."""
    detach(node)
    attach(node)
