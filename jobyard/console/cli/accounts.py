"""Commands for users and tokens."""

import sys

import click

from jobyard.console.cli.installation import on_the_server


@click.group()
def user() -> None:
    """Users. Run these on the server."""


@user.command("add")
@click.argument("name")
@click.option("--admin", is_flag=True, help="Make an administrator, who holds every right.")
def add_user(name: str, admin: bool) -> None:
    """Add a user. It asks for a password on a terminal; elsewhere the account gets none."""
    with on_the_server():
        from jobyard.console.accounts import users
        from jobyard.console.accounts.actors import Actor

        password = _ask_for_password() if sys.stdin.isatty() else None
        users.add_user(Actor.server(), name, password=password, admin=admin)
    click.echo(f"Added {name}{'' if password else ', without a password'}.")


@user.command("password")
@click.argument("name")
@click.option("--reactivate", is_flag=True, help="Also reactivate the user.")
@click.option("--reset-totp", is_flag=True, help="Also turn two-step sign-in off.")
def set_password(name: str, reactivate: bool, reset_totp: bool) -> None:
    """Set a password, and forget all failed sign-ins.

    It asks on a terminal, and otherwise reads one line from standard input.
    """
    with on_the_server():
        from django.core.cache import cache

        from jobyard.console.accounts import credentials, users
        from jobyard.console.accounts.actors import Actor

        account = users.find_user(name)
        password = _ask_for_password() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        credentials.set_password(Actor.server(), account, password)
        if reactivate:
            users.set_active(Actor.server(), account, True)
        if reset_totp:
            credentials.reset_totp(Actor.server(), account)
        cache.clear()
        click.echo(f"{account} has a new password.")
        if not account.is_active:
            click.echo("The account is deactivated. --reactivate mends that.")
        if credentials.has_totp(account):
            click.echo("Signing in also takes a code. --reset-totp turns that off.")


def _ask_for_password() -> str:
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))


@click.group()
def token() -> None:
    """API tokens. Run these on the server."""


@token.command("create")
@click.argument("name")
@click.option("--label", default="command line", help="What the token is for.")
@click.option("--path", help="Confine it to this object and what lies below it.")
@click.option("--right", "rights", multiple=True, help="Allow only this right. Repeat it for more.")
@click.option("--expires", help="A duration, such as 30d, or a time, such as 2030-01-31T18:00Z.")
def create_token(
    name: str, label: str, path: str | None, rights: tuple[str, ...], expires: str | None
) -> None:
    """Print a new token for the user NAME. It cannot be shown again."""
    with on_the_server():
        from jobyard.console.accounts.actors import Actor
        from jobyard.console.accounts.users import find_user
        from jobyard.console.tree.tokens import issue_token

        click.echo(issue_token(Actor.server(), find_user(name), label, path, list(rights) or None, expires))
