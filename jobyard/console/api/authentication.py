from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.accounts.tokens import actor_for_header


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Actor]:
        actor = actor_for_header(request.META.get("HTTP_AUTHORIZATION", ""))
        if actor is None:
            raise AuthenticationFailed("Send a valid token, as `Authorization: Bearer TOKEN`.")
        return actor.user, actor

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
