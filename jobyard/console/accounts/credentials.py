"""Passwords and second factors."""

from allauth.mfa.models import Authenticator
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.administering import administering
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.steps.problems import Invalid


def check_new_password(actor: Actor, password: str) -> None:
    if actor.token:  # a password would outlive the token
        raise Forbidden("A token cannot set a password. Use the console, or `jobyard user password`.")
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid.at("password", " ".join(error.messages)) from None


def set_password(actor: Actor, user: User, password: str) -> None:
    """Ends the user's sign-ins, which Django ties to the password's hash. Tokens stay."""
    if user != actor.user:
        actor.require_admin("set other users' passwords")
    if user.identity:  # a password would outlast their place at the provider
        raise Conflict(f"{user.username} signs in through the OpenID provider, and has no password here.")
    check_new_password(actor, password)
    before = {"password": "set" if user.has_usable_password() else "none"}
    user.set_password(password)
    with write_transaction():
        user.save(update_fields=["password"])
        audit.record(actor, "user.password", user.username, before=before, after={"password": "new"})


def has_totp(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type=Authenticator.Type.TOTP).exists())


def record_totp(actor: Actor, user: User, *, on: bool) -> None:
    action = "user.totp_on" if on else "user.totp_off"
    audit.record(actor, action, user.username, before={"totp": not on}, after={"totp": on})


def reset_totp(actor: Actor, user: User) -> None:
    """For a lost phone: the password alone signs in again. The recovery codes go too."""
    with administering(actor, "reset two-step sign-in"):
        if has_totp(user):
            Authenticator.objects.filter(user=user).delete()
            record_totp(actor, user, on=False)
