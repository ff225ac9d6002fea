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

        password = None
        if sys.stdin.isatty():
            password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
            users.check_password_strength(password)
        users.add_user(Actor.server(), name, password=password, admin=admin)
    click.echo(f"Added {name}{'' if password else ', without a password'}.")


@click.group()
def token() -> None:
    """API tokens. Run these on the server."""


@token.command("create")
@click.argument("name")
@click.option("--label", default="command line", help="What the token is for.")
def create_token(name: str, label: str) -> None:
    """Print a new token for the user NAME. It cannot be shown again."""
    with on_the_server():
        from jobyard.console.accounts import tokens, users
        from jobyard.console.accounts.actors import Actor

        click.echo(tokens.create_token(Actor.server(), users.find_user(name), label))
