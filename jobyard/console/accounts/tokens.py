"""API tokens."""

import hashlib
import secrets
from datetime import datetime

from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import Token, User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden


def create_token(
    actor: Actor,
    user: User,
    name: str,
    *,
    within: int | None = None,
    rights: list[str] | None = None,
    expires_at: datetime | None = None,
) -> str:
    """Gives the token's text, which cannot be had again."""
    if user != actor.user:
        actor.require_admin("make tokens for other users")
    if actor.token and actor.token.is_narrowed:
        raise Forbidden("A narrowed token cannot make other tokens.")
    text = f"jy_{secrets.token_urlsafe(32)}"
    with write_transaction():
        Token.objects.create(
            user=user, name=name, digest=_digest(text), within=within, rights=rights, expires_at=expires_at
        )
        limits = {"within": within, "rights": rights, "expires_at": expires_at and expires_at.isoformat()}
        audit.record(actor, "token.create", f"{user.username}: {name}", after=limits)
    return text


def actor_for_header(authorization: str) -> Actor | None:
    scheme, _, text = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    try:
        token = Token.objects.select_related("user").get(digest=_digest(text.strip()))
    except Token.DoesNotExist:
        return None
    if not token.user.is_active or (token.expires_at and token.expires_at <= timezone.now()):
        return None
    return Actor(token.user, f"REST, token '{token.name}'", token)


def _digest(text: str) -> str:
    # A fast hash is enough: unlike a password, 256 random bits cannot be guessed.
    return hashlib.sha256(text.encode()).hexdigest()
