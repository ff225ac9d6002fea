"""Opening the installation on this machine, for the commands that run on the server."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

import click


def load_django() -> None:
    import django

    from jobyard.console import home

    os.environ["DJANGO_SETTINGS_MODULE"] = "jobyard.console.settings"
    try:
        home.prepare()
    except OSError as error:
        raise click.ClickException(
            f"Cannot use {home.location()} as JOBYARD_HOME: {error.strerror or error}."
        ) from None
    try:
        django.setup()
    except ValueError as error:
        raise click.ClickException(f"A JOBYARD_* setting is wrong: {error}") from None


def lock_home(patience: float) -> int | None:
    """The descriptor that holds the lock, or None if a server does. Child processes inherit it."""
    from django.conf import settings

    descriptor = os.open(settings.HOME / "server.lock", os.O_RDWR | os.O_CREAT, 0o600)
    until = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= until:
                os.close(descriptor)
                return None
            time.sleep(0.05)
        else:
            return descriptor


def migrate() -> None:
    from django.core.management import call_command

    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextlib.contextmanager
def on_the_server() -> Iterator[None]:
    """Works with the server running or not, and turns a refusal into one line."""
    load_django()
    from jobyard.console.refusals import Refusal
    from jobyard.steps.problems import Invalid

    if (lock := lock_home(patience=0)) is not None:
        migrate()
        os.close(lock)
    try:
        yield
    except (Invalid, Refusal) as error:
        raise click.ClickException(str(error)) from None
