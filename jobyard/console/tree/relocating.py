"""The tree's part in a move or rename: the new place, the rights that change hands, and the rewrite."""

from itertools import islice

from django.db.models import Max, Q, TextField, Value
from django.db.models.expressions import RawSQL
from django.db.models.functions import Concat, Length, Replace, Substr

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import AuditEntry
from jobyard.console.refusals import Forbidden
from jobyard.console.tree import access, grants, lineage, paths
from jobyard.console.tree.inheritance import handed_down
from jobyard.console.tree.models import Link, Node
from jobyard.steps.problems import Invalid

# By parent, not by path: a deleted folder of the same name has contents of its own.
_DESCENDANTS = (
    "WITH RECURSIVE below (id) AS (SELECT id FROM tree_node WHERE id = %s UNION ALL "
    "SELECT child.id FROM tree_node child JOIN below ON child.parent_id = below.id) SELECT id FROM below"
)


def landing_folder(actor: Actor, node: Node, path: str) -> Node:
    """The folder in which a moved or copied object is to have this path."""
    if path == "/":
        raise Invalid.at("path", "Give the whole new path, with the object's name at its end.")
    folder = access.get_object(actor, paths.parent_of(path), "create")
    if folder.kind != "folder":
        raise Invalid.at("path", f"{folder.path} is not a folder.")
    if node.key in paths.from_root(folder.key):
        raise Invalid.at("path", f"{node.path} cannot go inside itself.")
    return folder


def check_room(node: Node, path: str) -> None:
    if access.named(path).exclude(pk=node.pk).exists():
        raise Invalid.at("path", f"The path {path} is taken.")
    slashes = Length("path") - Length(Replace("path", Value("/"), output_field=TextField()))
    most = Node.objects.alive().at_or_below(node).aggregate(length=Max(Length("path")), depth=Max(slashes))
    if most["depth"] - node.path.count("/") + path.count("/") > paths.DEEPEST:
        raise Invalid.at("path", f"Something in {node.path} would be more than {paths.DEEPEST} deep.")
    if most["length"] - len(node.path) + len(path) > paths.LONGEST_PATH:
        message = f"Something in {node.path} would have a path of over {paths.LONGEST_PATH:,} characters."
        raise Invalid.at("path", message)


def check_rights_changing_hands(actor: Actor, node: Node, folder: Node) -> None:
    """A move does to everyone's rights nothing that the actor could not do by granting."""
    if node.inherits_rights:
        changing = {right for _, right in handed_down(node.parent_id) ^ handed_down(folder.pk)}
        if node.kind != "folder":
            changing.discard("create")  # it means nothing there
        grants.require_holding(
            actor, node, changing, f"The move changes the rights that {node.path} inherits."
        )
    _check_grants_brought_along(actor, node, folder)


def _check_grants_brought_along(actor: Actor, node: Node, folder: Node) -> None:
    """Rights over jobs under a folder that shares associations amount to the use of those."""
    newly_above = set(paths.from_root(folder.key)) - set(paths.from_root(node.key))
    if not Link.objects.filter(source__key__in=newly_above).exists():
        return
    users = Node.objects.alive().at_or_below(node).exclude(kind__in=["connection", "object_list"])
    brought = {right for grant in grants.find_grants(Q(content_object__in=users)) for right in grant.rights}
    needed = brought & {"run", "edit", "create"}
    if needed and (lacking := (needed | {"grant"}) - access.rights_on(actor, folder)):
        raise Forbidden(
            f"The grants on {node.path} would come along, and lead to the associations shared in "
            f"{folder.path}. Remove them first, or get these rights there: {', '.join(sorted(lacking))}."
        )


def relocate(actor: Actor, node: Node, folder_id: int, path: str) -> None:
    """The caller has checked everything, and holds the write transaction."""
    old_path, old_folder = node.path, node.parent
    assert old_folder
    Node.objects.filter(pk__in=RawSQL(_DESCENDANTS, [node.pk])).update(
        path=_with_stem("path", node.path, path), key=_with_stem("key", node.key, paths.key_of(path))
    )
    Node.objects.filter(pk=node.pk).update(parent=folder_id, name=paths.names_in(path)[-1])
    node.refresh_from_db()
    moved = folder_id != old_folder.pk
    if moved:
        lineage.rewire(node)
        # The object takes its entries along, so its old folder's auditors are told here.
        audit.record(actor, "object.move_out", old_folder.path, old_folder.pk, path=old_path)
    action = "object.move" if moved else "object.rename"
    entries = (
        audit.entry(actor, action, new, number, before=old_path + new[len(path) :], after=new)
        for number, new in Node.objects.alive().at_or_below(node).order_by("key").values_list("pk", "path")
    )
    while batch := list(islice(entries, 1_000)):
        AuditEntry.objects.bulk_create(batch)


def _with_stem(column: str, old: str, new: str) -> Concat:
    return Concat(Value(new), Substr(column, len(old) + 1), output_field=TextField())
