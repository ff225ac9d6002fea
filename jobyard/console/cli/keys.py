"""The command for the key that encrypts secrets."""

import click

from jobyard.console.cli.installation import lock_home, on_the_server


@click.group()
def key() -> None:
    """The key that encrypts secrets. Run these on the server."""


@key.command()
def rotate() -> None:
    """Encrypt everything with a new key, and drop the old one.

    Stop the server first. If this is interrupted nothing is lost: run it again.
    """
    with on_the_server():
        from jobyard.console.accounts.actors import Actor
        from jobyard.console.runs.rekeying import rotate_key

        if lock_home(patience=0) is None:  # held until this process ends
            raise click.ClickException("Jobyard is running. Stop it, rotate the key, and start it again.")
        count = rotate_key(Actor.server())
    click.echo(f"Encrypted {count:,} value(s) with a new key, and dropped the old one. Take a new backup.")
