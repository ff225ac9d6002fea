from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts import tokens, users
from jobyard.console.accounts.models import Token, User
from jobyard.console.api.base import Page, View
from jobyard.console.runs.showing import iso
from jobyard.console.tree.tokens import issue_token, paths_of
from jobyard.steps.definition import Written


def token_data(token: Token, paths: dict[int, str]) -> dict[str, Any]:
    return {
        "id": token.pk,
        "name": token.name,
        "user": token.user.username,
        "path": None if token.within is None else paths.get(token.within, f"#{token.within}"),
        "rights": token.rights,
        "created_at": iso(token.created_at),
        "expires_at": iso(token.expires_at),
        "last_used_at": iso(token.last_used_at),
    }


class TokenFilter(Page):
    user: str | None = None


class NewToken(Written):
    name: str
    user: str | None = None
    path: str | None = None
    rights: list[str] | None = None
    expires: str | None = None


class Tokens(View):
    def get(self, request: Request) -> Response:
        wanted = self.query(TokenFilter)
        rows = tokens.visible_tokens(self.actor).filter(user=self._owner(wanted.user))
        paths = paths_of(self.actor, rows.exclude(within=None))
        return self.page(rows, "-id", wanted, lambda token: token_data(token, paths))

    def post(self, request: Request) -> Response:
        new = self.body(NewToken)
        text = issue_token(self.actor, self._owner(new.user), new.name, new.path, new.rights, new.expires)
        token = tokens.token_with_text(text)
        assert token
        shown = token_data(token, paths_of(self.actor, [token])) | {"token": text}
        return Response(shown, 201, headers={"Cache-Control": "no-store"})

    def _owner(self, name: str | None) -> User:
        if name is None or name.lower() == self.actor.name.lower():
            return self.actor.user
        self.actor.require_admin("handle other users' tokens")
        return users.find_user(name)


class TokenDetail(View):
    def get(self, request: Request, token_id: int) -> Response:
        token = tokens.get_token(self.actor, token_id)
        return Response(token_data(token, paths_of(self.actor, [token])))

    def delete(self, request: Request, token_id: int) -> Response:
        tokens.revoke_token(self.actor, token_id)
        return Response(status=204)
