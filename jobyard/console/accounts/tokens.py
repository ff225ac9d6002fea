"""API tokens."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import Token, User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict, Forbidden, NotFound
from jobyard.steps.problems import Invalid

USE_PRECISION = timedelta(minutes=5)  # a busy token costs one write in this time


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
    name = name.strip()
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise Invalid.at("name", "A token's name has 1 to 200 characters, on one line.")
    if actor.token and (latest := actor.token.expires_at):
        if expires_at and expires_at > latest:
            raise Forbidden(f"A token cannot make one that outlives it. It expires at {latest.isoformat()}.")
        expires_at = expires_at or latest
    text = f"jy_{secrets.token_urlsafe(32)}"
    with write_transaction():
        if not User.objects.select_for_update().filter(pk=user.pk, is_active=True):
            raise Conflict(f"{user.username} is deactivated.")
        if actor.token and not Token.objects.filter(pk=actor.token.pk).exists():
            raise Forbidden("This token has been revoked.")
        token = Token.objects.create(
            user=user,
            name=name,
            digest=_digest(text),
            within=within,
            rights=rights,
            expires_at=expires_at,
            parent=actor.token,
        )
        audit.record(actor, "token.create", str(token), after=_facts(token))
    return text


def visible_tokens(actor: Actor) -> QuerySet[Token]:
    """Those that the actor may list and revoke. A narrowed token sees only itself."""
    tokens = Token.objects.select_related("user").order_by("-id")
    if actor.token and actor.token.is_narrowed:
        return tokens.filter(pk=actor.token.pk)
    return tokens if actor.is_admin else tokens.filter(user=actor.user)


def get_token(actor: Actor, token_id: int) -> Token:
    try:
        return visible_tokens(actor).get(pk=token_id)
    except Token.DoesNotExist:
        raise NotFound(f"There is no token {token_id}, or you may not see it.") from None


def revoke_token(actor: Actor, token_id: int) -> None:
    with write_transaction():
        revoke_all(actor, Token.objects.filter(pk=get_token(actor, token_id).pk))


def revoke_all(actor: Actor, tokens: QuerySet[Token]) -> None:
    """With the tokens that they made. The caller has checked the right, and holds a transaction."""
    pending = list(tokens.select_related("user"))
    doomed: dict[int, Token] = {}
    while pending:
        token = pending.pop()
        if token.pk not in doomed:
            doomed[token.pk] = token
            pending += Token.objects.filter(parent=token).select_related("user")
    for _, token in sorted(doomed.items(), reverse=True):  # youngest first, so that none cascades
        audit.record(actor, "token.revoke", str(token), before=_facts(token))
        token.delete()


def token_with_text(text: str) -> Token | None:
    try:
        return Token.objects.select_related("user").get(digest=_digest(text))
    except Token.DoesNotExist:
        return None


def actor_for_header(authorization: str) -> Actor | None:
    scheme, _, text = authorization.partition(" ")
    token = token_with_text(text.strip()) if scheme.lower() == "bearer" else None
    if token is None or token.has_expired or not token.user.is_active:
        return None
    _note_use(token)
    return Actor(token.user, f"REST, token '{token.name}'", token)


def _note_use(token: Token) -> None:
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= USE_PRECISION:
        token.last_used_at = now
        with write_transaction():
            Token.objects.filter(pk=token.pk).update(last_used_at=now)


def _facts(token: Token) -> dict[str, object]:
    expires_at = token.expires_at and token.expires_at.isoformat()
    return {"id": token.pk, "within": token.within, "rights": token.rights, "expires_at": expires_at}


def _digest(text: str) -> str:
    # A fast hash is enough: unlike a password, 256 random bits cannot be guessed.
    return hashlib.sha256(text.encode()).hexdigest()
