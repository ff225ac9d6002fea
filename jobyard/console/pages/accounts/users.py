"""The administrators' pages for users."""

from collections.abc import Callable
from functools import partial

from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from jobyard.console.accounts import credentials, groups, users
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.pages.accounts import forms
from jobyard.console.pages.accounts.asking import Question, ask, done
from jobyard.console.pages.accounts.listing import page_by_name
from jobyard.console.pages.accounts.tokens import token_list
from jobyard.console.pages.actors import actor_of
from jobyard.console.refusals import Conflict


@require_safe
def user_list(request: HttpRequest) -> HttpResponse:
    rows = page_by_name(request, users.all_users(actor_of(request)), "username")
    return render(request, "accounts/users.html", {"rows": rows})


@require_safe
def user_page(request: HttpRequest, user_id: int) -> HttpResponse:
    account = users.get_user(actor_of(request), user_id)
    return render(request, "accounts/user.html", {"account": account, **token_list(request, account)})


def add(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    actor.require_admin("add users")

    def act(name: str, password: str, admin: bool) -> str:
        user = users.add_user(actor, name, password=password or None, admin=admin)
        return done(request, f"Added {user}.", "user", user.pk)

    return ask(request, Question("Add a user", "Add user", form=forms.NewUserForm), act)


def _change(
    request: HttpRequest, user: User, question: Question, change: Callable[..., None], outcome: str
) -> HttpResponse:
    def act(**values: object) -> str:
        actor = actor_of(request)
        change(actor, user, **values)
        if user == actor.user and not Actor(user).is_admin:
            return done(request, f"{user} {outcome}.", "profile")
        return done(request, f"{user} {outcome}.", "user", user.pk)

    return ask(request, question, act)


def rename(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "Rights and tokens stay. Earlier runs and audit entries keep the old name."
    question = Question(f"Rename {user}", "Rename", note, forms.NameForm, {"name": user.username})
    return _change(request, user, question, users.rename_user, "is the new name")


def set_password(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    if user == request.user:
        raise Conflict("Change your own password in your profile, which asks for the current one.")
    note = "They are signed out everywhere. Their tokens stay."
    question = Question(f"Set the password of {user}", "Set password", note, forms.PasswordForm)
    return _change(request, user, question, credentials.set_password, "has a new password")


def reset_totp(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "Their authenticator app and recovery codes stop working, and the password alone signs them in."
    question = Question(f"Reset two-step sign-in for {user}?", "Reset", note, dangerous=True)
    return _change(request, user, question, credentials.reset_totp, "signs in with the password alone")


def set_groups(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "Groups that the provider maps are set again at each sign-in." if user.identity else ""
    if not Group.objects.exists():
        note = "There are no groups yet. Add one on the Groups page."
    question = Question(f"Groups of {user}", "Save", note, forms.GroupsForm, {"groups": user.groups.all()})
    return _change(request, user, question, groups.set_groups, "is in the chosen groups")


def promote(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "An administrator holds every right, manages users, and can run commands on the server."
    question = Question(f"Make {user} an administrator?", "Make administrator", note)
    return _change(request, user, question, partial(users.set_admin, admin=True), "is an administrator")


def demote(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "They keep only what is granted to them and to their groups."
    question = Question(f"Make {user} an ordinary user?", "Make ordinary user", note, dangerous=True)
    return _change(request, user, question, partial(users.set_admin, admin=False), "is an ordinary user")


def deactivate(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "They are signed out, and their tokens are revoked for good. Their rights and groups are kept."
    question = Question(f"Deactivate {user}?", "Deactivate", note, dangerous=True)
    return _change(request, user, question, partial(users.set_active, active=False), "is deactivated")


def reactivate(request: HttpRequest, user_id: int) -> HttpResponse:
    user = users.get_user(actor_of(request), user_id)
    note = "They can sign in again, with the rights that they had. Their old tokens stay revoked."
    question = Question(f"Reactivate {user}?", "Reactivate", note)
    return _change(request, user, question, partial(users.set_active, active=True), "is active")


def delete(request: HttpRequest, user_id: int) -> HttpResponse:
    actor = actor_of(request)
    user = users.get_user(actor, user_id)
    note = "Their rights and tokens go for good. Revisions, runs and the audit trail keep their name."
    if user.identity:
        note += " The provider can give them a new account: to keep them out, deactivate them instead."

    def act() -> str:
        users.delete_user(actor, user)
        return done(request, f"Deleted {user}.", "users")

    return ask(request, Question(f"Delete {user}?", "Delete", note, dangerous=True), act)
