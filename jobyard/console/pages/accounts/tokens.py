"""One's own profile and tokens. Administrators reach other users' tokens from those users' pages."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from jobyard.console.accounts import credentials, groups, tokens, users
from jobyard.console.accounts.models import User
from jobyard.console.pages.accounts.asking import Question, ask, done
from jobyard.console.pages.accounts.forms import TokenForm
from jobyard.console.pages.accounts.listing import page_of
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.dialogs import show_dialog
from jobyard.console.tree.tokens import issue_token, paths_of


@require_safe
def profile(request: HttpRequest) -> HttpResponse:
    user = actor_of(request).user
    context = {"account": user, "groups": groups.names_of(user), "has_totp": credentials.has_totp(user)}
    return render(request, "accounts/profile.html", context)


@require_safe
def own_tokens(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/tokens.html", token_list(request, actor_of(request).user))


def token_list(request: HttpRequest, user: User) -> dict[str, Any]:
    actor = actor_of(request)
    rows = page_of(request, tokens.visible_tokens(actor).filter(user=user))
    paths = paths_of(actor, rows)
    return {"rows": rows, "tokens": [(token, paths.get(token.within)) for token in rows]}


@never_cache
def create(request: HttpRequest, user_id: int | None = None) -> HttpResponse:
    actor = actor_of(request)
    user = actor.user if user_id is None else users.get_user(actor, user_id)

    def act(name: str, expires: str, path: str, rights: list[str]) -> HttpResponse:
        text = issue_token(actor, user, name, path or None, rights or None, expires or None)
        back = reverse("tokens") if user_id is None else reverse("user", args=[user_id])
        context = {"text": text, "back": back, "head": "accounts/assets.html"}
        return show_dialog(request, "accounts/token_made.html", context)

    title = "New token" if user_id is None else f"New token for {user}"
    return ask(request, Question(title, "Create token", form=TokenForm), act)


def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    actor = actor_of(request)
    token = tokens.get_token(actor, token_id)

    def act() -> str:
        tokens.revoke_token(actor, token.pk)
        if token.user == actor.user:
            return done(request, f"Revoked {token.name}.", "tokens")
        return done(request, f"Revoked {token.name}.", "user", token.user_id)

    note = "Whatever uses it stops working at once, as do the tokens that were made with it."
    return ask(request, Question(f"Revoke {token.name}?", "Revoke", note, dangerous=True), act)
