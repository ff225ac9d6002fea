from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.tree import granted, paths

RIGHTS = {
    "view": "See the object and the states of its runs",
    "read": "Read its definition and variables",
    "logs": "Read the logs, parameters, results, errors and outputs of its runs",
    "run": "Start it",
    "operate": "Cancel, restart and skip",
    "approve": "Approve other people's runs",
    "edit": "Change it",
    "create": "Add objects inside it",
    "delete": "Remove it",
    "grant": "Pass on the rights that one holds",
    "audit": "Read its audit trail and effective rights",
    "use": "Refer to it from a definition",
    "host": "Save steps that reach a worker's own shell and files (queues only)",
}


class NodeQuerySet(models.QuerySet["Node"]):
    def permitted(self, actor: Actor, right: str = "view", *, wide: bool = False) -> Self:
        """The objects to which the actor may do this. Every page, call and socket asks here.

        Say `wide` if nothing else narrows the search to a few objects. The answer is the same.
        """
        return self.filter(permission_filter(actor, right, listing=wide and reaches_few(actor, right)))

    def alive(self) -> Self:
        return self.filter(deleted_at=None)

    def at_or_below(self, node: "Node") -> Self:
        return self.filter(subtree_filter(node.path))


def subtree_filter(path: str, through: str = "") -> Q:
    if path == "/":
        return Q()
    key, column = paths.key_of(path), f"{through}__key" if through else "key"
    return Q((column, key)) | Q((f"{column}__gt", f"{key}/"), (f"{column}__lt", f"{key}0"))  # "0" follows "/"


def permission_filter(actor: Actor, right: str, through: str = "", *, listing: bool = False) -> Q:
    """`through` names a foreign key to the object. `listing` changes only the cost: see `granted`."""
    user, token, column = actor.user, actor.token, through or "pk"
    if not user.is_active or (token and token.rights is not None and right not in ("view", *token.rights)):
        return Q(pk__in=[])
    if user.is_superuser:
        allowed = Q((f"{column}__isnull", False))
    elif right == "host":  # never inherited
        allowed = Q((f"{column}__in", granted.granted_directly(user.pk, right)))
    elif listing:
        allowed = Q((f"{column}__in", granted.reach(user.pk, right)))
    else:
        allowed = Q(granted.Holds(column, user.pk, right))
    # Queues lie outside a token's folder, so it has `host` only by asking for it by name.
    if token and token.within is not None and not (right == "host" and token.rights is not None):
        confined_to = Node.objects.alive().filter(pk=token.within).values_list("path", flat=True).first()
        allowed &= subtree_filter(confined_to, through) if confined_to else Q(pk__in=[])
    return allowed


def reaches_few(actor: Actor, right: str) -> bool:
    return not actor.user.is_superuser and granted.reaches_few(actor.user.pk, right)


class Node(models.Model):
    """An object of any kind. A deleted one keeps its row, so that its history stays readable."""

    kind = models.CharField(max_length=30)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    name = models.CharField(max_length=paths.LONGEST_NAME)
    path = models.TextField()
    key = models.TextField(db_index=True)  # see paths.key_of
    inherits_rights = models.BooleanField(default=True)
    revision = models.ForeignKey("Revision", models.PROTECT, null=True, related_name="+")
    deleted_at = models.DateTimeField(null=True)

    objects = NodeQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        permissions = list(RIGHTS.items())
        constraints = [models.UniqueConstraint("key", condition=Q(deleted_at=None), name="one_object_a_path")]

    def __str__(self) -> str:
        return self.path

    @property
    def definition(self) -> dict[str, Any]:
        """As stored: references are "#id", and secrets are None."""
        return self.revision.definition if self.revision else {}

    @property
    def folder_path(self) -> str:
        """Where its relative references start."""
        return self.path if self.kind == "folder" else paths.parent_of(self.path)


class Revision(models.Model):
    """Never changed once written."""

    node = models.ForeignKey(Node, models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    # `author` vouches for it and `author_name` wrote it. They differ when a job is merely disabled.
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    author_name = models.CharField(max_length=150)
    author_had_host = models.BooleanField(default=False)
    author_limits = models.JSONField(null=True)  # see Token.limits
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("node", "number", name="one_revision_a_number")]


class Lineage(models.Model):
    """`node` has the grants of `source`: itself, and each folder above it up to one that cuts inheritance."""

    pk = models.CompositePrimaryKey("node", "source")
    node = models.ForeignKey(Node, models.CASCADE, related_name="+", db_index=False)
    source = models.ForeignKey(Node, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        indexes = [models.Index(fields=["source", "node"], name="heirs_of_a_source")]


class UserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Node, models.CASCADE, related_name="user_grants")

    class Meta(UserObjectPermissionBase.Meta):
        indexes = [models.Index(fields=["user", "content_object", "permission"], name="grants_of_a_user")]


class GroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Node, models.CASCADE, related_name="group_grants")

    class Meta(GroupObjectPermissionBase.Meta):
        indexes = [models.Index(fields=["group", "content_object", "permission"], name="grants_of_a_group")]


class Link(models.Model):
    """The current definition of `source` refers to `target`, and its author was checked for `right`."""

    source = models.ForeignKey(Node, models.CASCADE, related_name="links")
    target = models.ForeignKey(Node, models.CASCADE, related_name="backlinks")
    right = models.CharField(max_length=20)


class StoredValue(models.Model):
    """A value of an object that is kept out of its revisions."""

    class Role(models.TextChoices):
        SECRET = "secret"  # named in the definition
        CONCEALED = "concealed"  # a secret under a made-up name
        SET_BY_RUN = "set_by_run"  # stands in for a variable's declared value

    node = models.ForeignKey(Node, models.CASCADE, related_name="stored_values", db_index=False)
    name = models.CharField(max_length=200)  # case-folded
    role = models.CharField(max_length=20, choices=Role)
    data = models.BinaryField()  # see sealing
    run_id = models.BigIntegerField(null=True)  # the run that last set it
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint("node", "name", name="one_value_a_name")]
