"""Reading the audit trail, under rights."""

from datetime import date, datetime, time
from typing import Annotated

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic import Field

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import AuditEntry
from jobyard.console.refusals import Forbidden
from jobyard.console.tree import access, paths
from jobyard.console.tree.models import Node, subtree_filter
from jobyard.steps.definition import Written

Day = Annotated[date, Field(ge=date(1970, 1, 1), lt=date(9999, 1, 1))]

_FORCED = Q(action="run.restart", details__failed_step__in=["skip", "succeed"])


class TrailFilter(Written):
    user: str | None = None
    action: str | None = None
    """One action, such as `run.cancel`, or a family, such as `run`."""
    path: str | None = None
    """An object and all below it, by the path that it has now or had at the time."""
    since: Day | None = None
    until: Day | None = None
    """The last day, included."""
    forced: bool = False
    """Only restarts that skipped a step or marked one as succeeded."""


def find_entries(actor: Actor, wanted: TrailFilter, node: Node | None = None) -> QuerySet[AuditEntry]:
    """With `node`, the entries about it or, for a folder, about anything in it."""
    auditable = Node.objects.permitted(actor, "audit", wide=True)  # deleted objects too
    entries = AuditEntry.objects.filter(_matching(wanted))
    if node:
        access.require(actor, "audit", node)
        about = auditable.at_or_below(node) if node.kind == "folder" else auditable.filter(pk=node.pk)
        return entries.filter(object_id__in=about.values("pk"))
    if actor.is_admin:
        return entries
    if not auditable.exists():
        raise Forbidden("You need the right 'audit' on an object to read the audit trail.")
    return entries.filter(object_id__in=auditable.values("pk"))


def _matching(wanted: TrailFilter) -> Q:
    tests = _FORCED if wanted.forced else Q()
    if wanted.user:
        tests &= Q(user_name__iexact=wanted.user.strip())
    if action := (wanted.action or "").strip():
        tests &= Q(action=action) | Q(action__startswith=f"{action}.")
    if wanted.path:
        path = paths.normalise(wanted.path)
        now = Q(object_id__in=Node.objects.filter(subtree_filter(path)).values("pk"))
        then = Q(subject__iexact=path) | Q(subject__istartswith=paths.join(path, ""))
        tests &= now | (then & Q(object_id__isnull=False))
    if wanted.since:
        tests &= Q(at__gte=_moment(wanted.since, time.min))
    if wanted.until:
        tests &= Q(at__lte=_moment(wanted.until, time.max))
    return tests


def _moment(day: date, clock: time) -> datetime:
    return datetime.combine(day, clock, timezone.get_current_timezone())
