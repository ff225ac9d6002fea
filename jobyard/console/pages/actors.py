from typing import cast

from django.http import HttpRequest

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User


def actor_of(request: HttpRequest) -> Actor:
    """The signed-in viewer. LoginRequiredMiddleware lets nobody else reach a page."""
    return Actor(cast(User, request.user))
