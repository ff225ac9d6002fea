"""Sign-ins, failures and sign-outs, for the audit trail."""

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.credentials import has_totp
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction

UNKNOWN = "(unknown name)"


def record_sign_in(user: User, address: str) -> None:
    method = "OpenID Connect" if user.identity else "password and code" if has_totp(user) else "password"
    _record(user, "user.sign_in", user.username, address=address, method=method)


def record_failure(name: str, address: str, reason: str) -> None:
    """`name` is never what was typed, which may be a password in the wrong field."""
    _record(User(username="(anonymous)"), "user.sign_in_failed", name, address=address, reason=reason)


def record_sign_out(user: User, address: str) -> None:
    _record(user, "user.sign_out", user.username, address=address)


def _record(user: User, action: str, subject: str, *, address: str, **details: str) -> None:
    with write_transaction():
        audit.record(Actor(user), action, subject, None, address=address, **details)
