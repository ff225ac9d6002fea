"""Effective access, with its reasons: who can do what to an object, and what one user can reach."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Q

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.refusals import Forbidden, NotFound
from jobyard.console.tree import grants, indirect, paths
from jobyard.console.tree.grants import Grant, Holder
from jobyard.console.tree.models import RIGHTS, Lineage, Node, NodeQuerySet

MOST_NAMED = 20


@dataclass(frozen=True)
class Reason:
    """A grant, or being an administrator."""

    rights: list[str]
    source: str | None = None  # where it was granted; None also if the viewer may not know
    group: str | None = None
    administrator: bool = False


@dataclass(frozen=True)
class Via:
    path: str
    through: str | None = None  # the list, folder or job that comes next on the way


@dataclass(frozen=True)
class IndirectUse:
    via: list[Via]
    more: int  # hidden from the viewer, or past MOST_NAMED
    reason: Reason | None = None  # the right that the user holds on those objects


@dataclass
class Access:
    user: User
    node: Node
    reasons: list[Reason] = field(default_factory=list)
    indirect: list[IndirectUse] = field(default_factory=list)

    @property
    def rights(self) -> list[str]:
        return grants.in_order(right for reason in self.reasons for right in reason.rights)


def _reasons(user: User, held: Sequence[Grant]) -> list[Reason]:
    """A source is the object or a folder above it, so its path gives nothing away."""
    if user.is_superuser:
        return [Reason(list(RIGHTS), administrator=True)]
    return [
        Reason(grants.in_order(grant.rights | {"view"}), grant.source.path, grant.group) for grant in held
    ]


def _use(via: Sequence[Via | None], reason: Reason | None = None) -> IndirectUse:
    named = [item for item in via if item][:MOST_NAMED]
    return IndirectUse(named, len(via) - len(named), reason)


class ObjectAccess:
    """Who can do what to one object. Take `rows` a page at a time, and `explain` each page."""

    def __init__(self, actor: Actor, node: Node) -> None:
        grants.require_overseer(actor, node)
        self._node = node
        self._direct: dict[Holder, list[Grant]] = defaultdict(list)
        for grant in grants.find_grants(grants.reaching(node.pk)):
            self._direct[grant.holder].append(grant)
        self._indirect = _indirect_users(actor, node)
        holders = {*self._direct, *self._indirect}
        members = User.groups.through.objects.filter(
            group__in=[holder.pk for holder in holders if not isinstance(holder, User)]
        )
        self.rows = User.objects.filter(
            Q(is_superuser=True)
            | Q(pk__in=[holder.pk for holder in holders if isinstance(holder, User)])
            | Q(pk__in=members.values("user")),
            is_active=True,
        ).prefetch_related("groups")

    def explain(self, users: Sequence[User]) -> list[Access]:
        explained = []
        for user in users:
            holders: list[Holder] = [] if user.is_superuser else [user, *user.groups.all()]
            held = [grant for holder in holders for grant in self._direct.get(holder, ())]
            uses = [use for holder in holders for use in self._indirect.get(holder, ())]
            explained.append(Access(user, self._node, _reasons(user, held), uses))
        return explained


def _indirect_users(actor: Actor, node: Node) -> dict[Holder, list[IndirectUse]]:
    carriers = indirect.carriers_of(node)
    visible = dict(Node.objects.filter(pk__in=carriers).permitted(actor).values_list("pk", "path"))
    lineage = Lineage.objects.filter(node__in=carriers)
    sources = defaultdict(list)
    for carrier, source in lineage.values_list("node", "source"):
        sources[carrier].append(source)
    covered: dict[tuple[int, str], dict[int, Via | None]] = defaultdict(dict)
    for route in indirect.routes_to(node):
        path = visible.get(route.carrier)
        via = Via(path, visible.get(route.through)) if path else None
        for source in sources[route.carrier]:
            covered[source, route.right].setdefault(route.carrier, via)
    uses = defaultdict(list)
    for grant in grants.find_grants(Q(content_object__in=lineage.values("source"))):
        for right in grant.listed:
            if found := list(covered.get((grant.source.pk, right), {}).values()):
                known = any(found) or grant.source.path in paths.from_root(node.path)
                reason = Reason([right], grant.source.path if known else None, grant.group)
                uses[grant.holder].append(_use(found, reason))
    return uses


def inspect_user(actor: Actor, user_id: int) -> tuple[User, NodeQuerySet]:
    """The user, and the objects on which the actor may learn of that user's rights."""
    own = user_id == actor.user.pk
    scope = Node.objects.alive().permitted(actor, "view" if own else "audit")
    if not own and not scope.exists():
        raise Forbidden("Only administrators and auditors may see what another user can reach.")
    user = User.objects.filter(pk=user_id).first()
    if user is None:
        raise NotFound(f"There is no user {user_id}.")
    return user, scope


class UserAccess:
    """All that one user can reach. Take `rows` a page at a time, and `explain` each page."""

    def __init__(self, actor: Actor, user_id: int) -> None:
        self._actor = actor
        self.user, scope = inspect_user(actor, user_id)
        subject = Actor(self.user)
        self._grants = defaultdict(list)
        for grant in grants.find_grants(Q(), self.user):
            self._grants[grant.source.pk].append(grant)
        self._reached = {} if subject.is_admin else indirect.reached_by(subject)
        seen = Node.objects.permitted(subject).values("pk")
        self.rows = scope.filter(Q(pk__in=seen) | Q(pk__in=list(self._reached)))

    def explain(self, nodes: Sequence[Node]) -> list[Access]:
        held: dict[int, list[Grant]] = defaultdict(list)
        lineage = Lineage.objects.filter(node__in=nodes) if self.user.is_active else Lineage.objects.none()
        for number, source in lineage.order_by("-source__key").values_list("node", "source"):
            held[number] += self._grants.get(source, ())
        referrers = {number for node in nodes for number in self._reached.get(node.pk, ())}
        visible = dict(Node.objects.filter(pk__in=referrers).permitted(self._actor).values_list("pk", "path"))
        explained = []
        for node in nodes:
            via = [Via(visible[n]) if n in visible else None for n in sorted(self._reached.get(node.pk, ()))]
            reasons = _reasons(self.user, held[node.pk])
            explained.append(Access(self.user, node, reasons, [_use(via)] if via else []))
        return explained
