"""The `jobyard` command. Django is loaded only by the commands that need it."""

import click

from jobyard.console.cli import accounts, keys, serving


@click.group()
@click.version_option(package_name="jobyard")
def main() -> None:
    """Jobyard runs a company's batch work."""


main.add_command(serving.serve)
main.add_command(accounts.user)
main.add_command(accounts.token)
main.add_command(keys.key)
