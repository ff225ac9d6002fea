"""Who is behind a connection. It is asked again while the connection lasts."""

from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest
from django.http.cookie import parse_cookie
from django.http.request import split_domain_port, validate_host

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.accounts.tokens import actor_for_header
from jobyard.console.refusals import Forbidden

Scope = dict[str, Any]


def actor_of(scope: Scope) -> Actor:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    origin, host = headers.get("origin"), headers.get("host", "")
    # Browsers send our cookie from any site's page, and from other ports of this host too.
    foreign = origin is not None and origin != settings.PUBLIC_URL and urlsplit(origin).netloc != host
    if foreign or not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise Forbidden("This origin may not connect.")
    if "authorization" in headers:
        actor = actor_for_header(headers["authorization"])
    else:
        actor = _signed_in(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    if actor is None:
        raise Forbidden("Sign in, or send a token.")
    return actor


def _signed_in(session_key: str | None) -> Actor | None:
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = get_user(request)
    return Actor(user) if isinstance(user, User) else None
