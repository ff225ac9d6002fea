"""Who is acting, and through what. Every function that reads or writes for someone takes an Actor."""

from dataclasses import dataclass

from jobyard.console.accounts.models import Token, User
from jobyard.console.refusals import Forbidden


@dataclass(frozen=True)
class Actor:
    user: User
    via: str = "browser"
    token: Token | None = None

    @classmethod
    def server(cls) -> "Actor":
        """Whoever runs a command on the server; they hold its files anyway."""
        return cls(User(username="(server)", is_superuser=True), "command line")

    @property
    def name(self) -> str:
        return self.user.username

    @property
    def is_admin(self) -> bool:
        return self.user.is_active and self.user.is_superuser and not (self.token and self.token.is_narrowed)

    def require_admin(self, doing: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an administrator may {doing}.")
