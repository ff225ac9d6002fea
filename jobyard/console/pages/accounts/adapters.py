"""Where allauth asks Jobyard what to do."""

import hashlib
import ipaddress
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.utils import timezone

from jobyard.console import sealing
from jobyard.console.accounts import credentials, sign_ins, users
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import CacheEntry, User
from jobyard.console.database import write_transaction
from jobyard.console.pages.actors import actor_of


def address_of(request: HttpRequest) -> str:
    """The server puts X-Forwarded-For here only for the proxies in JOBYARD_TRUSTED_PROXIES."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    return str(getattr(address, "ipv4_mapped", None) or address)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "The username or the password is wrong.",
        "too_many_login_attempts": "Too many failed attempts. Try again in five minutes.",
        "incorrect_password": "The password is wrong.",
        "enter_current_password": "This is not your current password.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        """What the limit for an address counts by."""
        address = address_of(request)
        if address != "unknown" and not ipaddress.ip_address(address).is_loopback:
            return address
        # This may be a proxy with everyone behind it, so one guesser must not use up their allowance.
        attempt = request.POST.get("login") or request.session.session_key or ""
        return hashlib.sha256(attempt.encode()).hexdigest()

    def authenticate(self, request: HttpRequest, **given: Any) -> Any:
        # Every spelling of a name signs in, and so every spelling counts against one limit.
        if user := users.user_named(given["username"]):
            given["username"] = user.username
        return super().authenticate(request, **given)

    def authentication_failed(self, request: HttpRequest, **given: Any) -> None:
        user = users.user_named(given["username"])
        reason = "no such user" if not user else "wrong password" if user.is_active else "deactivated"
        sign_ins.record_failure(user.username if user else sign_ins.UNKNOWN, address_of(request), reason)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        sign_ins.record_sign_in(user, address_of(request))
        with write_transaction():
            SessionStore.clear_expired()
            CacheEntry.objects.filter(expires__lt=timezone.now()).delete()

    def logout(self, request: HttpRequest) -> None:
        user = actor_of(request).user
        super().logout(request)
        sign_ins.record_sign_out(user, address_of(request))

    def set_password(self, user: User, password: str) -> None:
        credentials.set_password(Actor(user), user, password)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Our views say what happened, in our words."""


class MfaAdapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = DefaultMFAAdapter.error_messages | {"incorrect_code": "The code is wrong, or was used."}

    def encrypt(self, text: str) -> str:
        return sealing.pack(text, sealed=True).decode("ascii")

    def decrypt(self, encrypted_text: str) -> str:
        return str(sealing.unpack(encrypted_text.encode("ascii")))
