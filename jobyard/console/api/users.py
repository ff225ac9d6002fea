from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts import credentials, groups, users
from jobyard.console.accounts.models import User
from jobyard.console.api.base import Page, View
from jobyard.console.api.tokens import token_data
from jobyard.console.database import write_transaction
from jobyard.console.runs.showing import iso
from jobyard.console.tree.tokens import paths_of
from jobyard.steps.definition import Written


def _user_data(user: User) -> dict[str, Any]:
    return {
        "id": user.pk,
        "name": user.username,
        "admin": user.is_superuser,
        "active": user.is_active,
        "groups": groups.names_of(user),
        "sign_in": "oidc" if user.identity else "password" if user.has_usable_password() else None,
        "totp": user.has_totp if hasattr(user, "has_totp") else credentials.has_totp(user),
        "created_at": iso(user.date_joined),
        "last_sign_in_at": iso(user.last_login),
    }


class NameFilter(Page):
    q: str = ""


class NewUser(Written):
    name: str
    admin: bool = False
    groups: list[str] = []
    password: str | None = None
    """Known only so that it is refused with the reason."""


class UserChange(Written):
    name: str | None = None
    admin: bool | None = None
    active: bool | None = None
    groups: list[str] | None = None


class Users(View):
    def get(self, request: Request) -> Response:
        rows = users.all_users(self.actor)
        wanted = self.query(NameFilter)
        return self.page(rows.filter(username__icontains=wanted.q[:150]), "id", wanted, _user_data)

    def post(self, request: Request) -> Response:
        self.actor.require_admin("add users")
        new = self.body(NewUser)
        with write_transaction():
            user = users.add_user(self.actor, new.name, password=new.password, admin=new.admin)
            groups.set_groups(self.actor, user, [groups.find_group(name, "groups") for name in new.groups])
        return Response(_user_data(user), 201)


class UserDetail(View):
    def get(self, request: Request, user_id: int) -> Response:
        return Response(_user_data(users.get_user(self.actor, user_id)))

    def patch(self, request: Request, user_id: int) -> Response:
        user = users.get_user(self.actor, user_id)
        change = self.body(UserChange)
        with write_transaction():
            if change.name is not None:
                users.rename_user(self.actor, user, change.name)
            if change.groups is not None:
                chosen = [groups.find_group(name, "groups") for name in change.groups]
                groups.set_groups(self.actor, user, chosen)
            if change.admin is not None:
                users.set_admin(self.actor, user, change.admin)
            if change.active is not None:
                users.set_active(self.actor, user, change.active)
        return Response(_user_data(user))

    def delete(self, request: Request, user_id: int) -> Response:
        users.delete_user(self.actor, users.get_user(self.actor, user_id))
        return Response(status=204)


class UserTotp(View):
    def delete(self, request: Request, user_id: int) -> Response:
        credentials.reset_totp(self.actor, users.get_user(self.actor, user_id))
        return Response(status=204)


class Me(View):
    def get(self, request: Request) -> Response:
        token = self.actor.token
        assert token
        shown = token_data(token, paths_of(self.actor, [token]))
        return Response(_user_data(self.actor.user) | {"token": shown})
