"""The transaction in which users and groups are changed."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import QuerySet

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden


def active_admins() -> QuerySet[User]:
    return User.objects.filter(is_superuser=True, is_active=True)


@contextmanager
def administering(actor: Actor, doing: str) -> Iterator[None]:
    """Administrators take turns, so that two who demote each other cannot both succeed."""
    actor.require_admin(doing)
    with write_transaction():
        admins = set(active_admins().select_for_update().order_by("pk").values_list("pk", flat=True))
        if actor.user.pk is not None and actor.user.pk not in admins:
            raise Forbidden("You are no longer an administrator.")
        yield
