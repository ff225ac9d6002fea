"""Holds back `GET runs/ID/?wait=` until the run ends, without tying up one of Django's threads."""

import asyncio
import contextlib
import re
import threading
import time
from typing import Any

from django.http import QueryDict

from jobyard.console.live.bodies import Application
from jobyard.console.live.changes import in_thread, subscribe
from jobyard.console.live.identity import Scope, actor_of
from jobyard.console.refusals import Refusal
from jobyard.console.runs.access import get_run
from jobyard.console.runs.models import Run
from jobyard.console.runs.waiting import Waiting
from jobyard.steps.problems import Invalid, validate

_RUN = re.compile(r"/api/v1/runs/([0-9]{1,18})/")

closing = threading.Event()  # the server is shutting down, so all answer now


class WaitForRuns:
    def __init__(self, application: Application) -> None:
        self._application = application

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        match = b"wait=" in scope["query_string"] and _RUN.fullmatch(scope["path"])
        if match and scope["method"] == "GET":
            gone = asyncio.create_task(_disconnection(receive))
            try:
                with contextlib.suppress(Refusal, Invalid):  # the view gives the proper answer
                    seconds = validate(Waiting, QueryDict(scope["query_string"]).dict()).wait
                    await _wait(scope, int(match[1]), seconds, gone)
            finally:
                gone.cancel()
        await self._application(scope, receive, send)


async def _disconnection(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _wait(scope: Scope, run_id: int, seconds: float, gone: asyncio.Task[None]) -> None:
    until = time.monotonic() + seconds
    async with subscribe(run_id) as subscription:
        finished = await in_thread(lambda: get_run(actor_of(scope), run_id).is_finished)
        while not (finished or gone.done() or closing.is_set()) and (left := until - time.monotonic()) > 0:
            await subscription.wait(left)
            finished = await in_thread(Run.objects.filter(pk=run_id, finished_at__isnull=False).exists)
