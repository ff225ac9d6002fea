"""The command that runs everything on one machine."""

import ipaddress
import os
import socket
from functools import partial

import click

from jobyard.console.cli.installation import load_django, lock_home, migrate

_STOPPING = "Stopping once the current steps have ended. Signal again to end them now."


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--slots", default=16, show_default=True, type=click.IntRange(1, 400), help="How many runs at once."
)
def serve(host: str, port: int, slots: int) -> None:
    """Serve the console and run jobs."""
    load_django()
    from django.conf import settings

    from jobyard.console.accounts.users import add_first_admin
    from jobyard.console.engine.supervisor import Supervisor
    from jobyard.console.live import server
    from jobyard.steps.registry import step_types

    # A server that was just killed may need a moment to let go of its home and its port.
    locked = lock_home(patience=3) is not None
    listener = _listen(host, port)
    if not locked:
        raise click.ClickException(f"Another Jobyard is using {settings.HOME}. Stop it, or set JOBYARD_HOME.")
    address, port = listener.getsockname()[:2]
    settings.ALLOWED_HOSTS += [host] if ipaddress.ip_address(address).is_loopback else ["*"]

    migrate()
    if password := add_first_admin(os.environ.pop("JOBYARD_ADMIN_PASSWORD", None)):
        click.echo(f"Sign in as admin with the password {password}\nIt is shown only this once.")
    step_types()
    url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    listens_everywhere = ipaddress.ip_address(address).is_unspecified
    settings.OWN_URL = f"http://{socket.gethostname()}:{port}" if listens_everywhere else url.rstrip("/")
    supervisor = Supervisor(slots, partial(server.serve, server.application(), listener))
    click.echo(f"Jobyard is at {url} and keeps its data in {settings.HOME}")
    supervisor.run(on_stopping=partial(click.echo, _STOPPING))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise click.ClickException(
            f"Cannot listen on {host}, port {port}: {cause}. Try --host or --port."
        ) from None
