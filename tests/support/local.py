"""The console inside the test's own process: quick, with a worker that runs only when told to."""

import threading
from datetime import timedelta
from unittest.mock import patch

from django.conf import settings
from django.http import HttpResponse
from django.test import Client

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.accounts.tokens import create_token
from jobyard.console.engine.advancing import advance
from jobyard.console.engine.claiming import claim
from jobyard.console.engine.holding import HeldRun
from jobyard.console.runs.models import Run
from tests.steps.harness import make_host
from tests.support.server import Calls


def hold_next():
    run = claim("test worker")
    return run and HeldRun(run, make_host(settings.HOME), threading.Event())


def work():
    """Advances every run that is ready."""
    while held := hold_next():
        advance(held)


def wake_all():
    """Moves the clock on to each run that is parked or scheduled, until none is left."""
    while soonest := Run.objects.exclude(wake_at=None).order_by("wake_at").first():
        then = soonest.wake_at + timedelta(seconds=1)
        with patch("time.time", then.timestamp), patch("django.utils.timezone.now", return_value=then):
            work()


class Person(Calls):
    """A user with an `actor`, a signed-in `browser`, and REST calls of their own."""

    def __init__(self, name, admin=False, user=None, **token_limits):
        self.name = name
        self.user = user or User.objects.create(username=name, is_superuser=admin, is_staff=admin)
        self.actor = Actor(self.user)
        self.token = create_token(Actor.server(), self.user, "test", **token_limits)
        self._rest = Client(headers={"Authorization": f"Bearer {self.token}"})
        self.browser = Client()
        self.browser.force_login(self.user, "django.contrib.auth.backends.ModelBackend")

    def narrowed(self, **token_limits):
        return Person(self.name, user=self.user, **token_limits)

    def call(self, method, path, json=None, content=None, content_type="application/json", headers=None):
        body = (
            content
            if content is not None
            else ""
            if json is None
            else self._rest._encode_json(json, content_type)
        )
        reply = self._rest.generic(method, f"/api/v1/{path}", body, content_type, headers=headers)
        if reply.streaming:
            return HttpResponse(b"".join(reply.streaming_content), headers=reply.headers)
        return reply

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, **options):
        return self.call("POST", path, **options)

    def run(self, target, **body):
        return self.finish(self.submit(target, **body))

    def finish(self, run_id):
        work()
        return self.read(run_id)
