"""Whom an OpenID provider's word lets in, and into which groups."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings

from jobyard.console.accounts import groups, users
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.accounts.oidc_settings import OidcSettings
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Forbidden
from jobyard.steps.problems import Invalid

Claims = Mapping[str, Any]

_NOT_ADMITTED = "Your provider knows you, but you have not been given access to Jobyard."


def configured() -> OidcSettings:
    assert settings.OIDC
    return settings.OIDC


def admit(claims: Claims) -> User:
    """Finds or adds the user that the claims are about, and maps their groups afresh."""
    provider = Actor(User(username="(provider)", is_superuser=True), "OpenID Connect")
    # Only these two are unique and lasting. A name or an address can be chosen, or passed on.
    identity = f"{claims['iss']} {claims['sub']}"
    values = _mapped_values(claims)
    welcome = configured().admit == "everyone" or (configured().admit == "mapped" and bool(values))
    with write_transaction():
        user = User.objects.filter(identity=identity).first()
        if user is None:
            if not welcome:
                raise Forbidden(_NOT_ADMITTED)
            user = _add_user(provider, claims, identity)
        _map_groups(provider, user, values)
    if not user.is_active:
        raise Forbidden("Your account is deactivated.")
    if configured().admit == "mapped" and not values:
        raise Forbidden(_NOT_ADMITTED)
    return user


def name_in(claims: Claims) -> str:
    name = claims.get(configured().name_claim)
    return name if isinstance(name, str) else ""


def _add_user(provider: Actor, claims: Claims, identity: str) -> User:
    if not (name := name_in(claims)):
        raise Forbidden(f"Your provider did not send the claim '{configured().name_claim}'.")
    try:
        return users.add_user(provider, name, identity=identity)
    except Invalid as error:
        raise Forbidden(f"No account can be made for you. {error.problems[0].message}") from None


def _mapped_values(claims: Claims) -> list[str]:
    """The claim's name may be a dotted path, such as realm_access.roles."""
    name = configured().groups_claim
    found: Any = claims
    for part in [name] if name in claims else name.split("."):
        found = found.get(part) if isinstance(found, Mapping) else None
    values = found if isinstance(found, list) else [found]
    return [value for value in values if isinstance(value, str) and value in configured().groups]


def _map_groups(provider: Actor, user: User, values: list[str]) -> None:
    """Groups that the mapping does not name are left to the administrators."""
    names = sorted({name for value in values for name in configured().groups[value]})
    join = [groups.group_named(name) or groups.add_group(provider, name) for name in names]
    leave = filter(None, map(groups.group_named, configured().mapped_groups))
    groups.change_groups(provider, user, join=join, leave=leave)
