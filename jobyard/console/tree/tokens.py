"""Tokens as people ask for them: narrowed by a path, the names of rights, and a time or a duration."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import Token, User
from jobyard.console.accounts.tokens import create_token
from jobyard.console.refusals import NotFound
from jobyard.console.tree.access import get_object
from jobyard.console.tree.grants import check_right_names
from jobyard.console.tree.models import Node
from jobyard.steps.fields import seconds
from jobyard.steps.problems import Invalid


def issue_token(
    actor: Actor, user: User, name: str, path: str | None, rights: list[str] | None, expires: str | None
) -> str:
    """Gives the token's text. None means no limit of that kind."""
    check_right_names(rights or ())
    try:
        within = None if path is None else get_object(actor, path).pk
    except NotFound as error:
        raise Invalid.at("path", str(error)) from None
    return create_token(
        actor,
        user,
        name,
        within=within,
        rights=None if rights is None else sorted(set(rights)),
        expires_at=None if expires is None else _expiry(expires),
    )


def paths_of(actor: Actor, tokens: Iterable[Token]) -> dict[int, str]:
    """Paths by `Token.within`, less those that are deleted or hidden by now."""
    ids = {token.within for token in tokens if token.within is not None}
    nodes = Node.objects.alive().permitted(actor).filter(pk__in=ids)
    return dict(nodes.values_list("pk", "path"))


def _expiry(text: str) -> datetime:
    try:
        if "-" in text:
            moment = datetime.fromisoformat(text)
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        else:
            moment = timezone.now() + timedelta(seconds=seconds(text))
    except (ValueError, OverflowError):
        examples = "a duration of up to 366 days, such as 12h or 30d, or a time, such as 2030-01-31T18:00Z"
        raise Invalid.at("expires", f"Write {examples}.") from None
    if moment <= timezone.now():
        raise Invalid.at("expires", "This time has passed.")
    return moment
