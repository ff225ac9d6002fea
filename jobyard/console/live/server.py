"""The web process: static files, Django on a pool of threads, and sockets, on one port."""

import asyncio
import os
import signal
import socket
from types import FrameType
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver, path, re_path
from servestatic import ServeStaticASGI

from jobyard.console.engine.wiring import HEARTBEAT_SECONDS, Wiring
from jobyard.console.live import changes, waiting
from jobyard.console.live.bodies import WholeBodies
from jobyard.console.live.sockets import NoSocket, RunSocket

THREADS = 16

SOCKETS = [path("ws/runs/<int:run_id>/", RunSocket.as_asgi(), name="run_socket")]


def application() -> Any:
    # Django's own ASGI handler starts a thread and a database connection for each request.
    django: Any = WSGIMiddleware(WSGIHandler(), workers=THREADS)  # type: ignore[arg-type]
    get_resolver().url_patterns  # noqa: B018 - imports the views before the processes part ways
    http = ServeStaticASGI(WholeBodies(waiting.WaitForRuns(django)))
    for finder in get_finders():
        for storage in finder.storages.values():  # type: ignore[attr-defined]
            http.add_files(storage.location, prefix=settings.STATIC_URL)
    return ProtocolTypeRouter(
        {"http": http, "websocket": URLRouter([*SOCKETS, re_path("", NoSocket.as_asgi())])}
    )


class WebServer(uvicorn.Server):
    def __init__(self, app: Any, wiring: Wiring) -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.TRUSTED_PROXIES,
            ws_max_size=4096,
            timeout_graceful_shutdown=5,
        )
        super().__init__(config)
        self._wiring = wiring
        self._tasks: set[asyncio.Task[None]] = set()

    async def main_loop(self) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        loop = asyncio.get_running_loop()
        loop.add_reader(self._wiring.lifeline.reader, os._exit, 1)
        loop.add_reader(self._wiring.changes.reader, self._relay_changes)
        await super().main_loop()

    async def on_tick(self, counter: int) -> bool:
        if counter % (10 * HEARTBEAT_SECONDS) == 0:  # ten ticks a second
            self._wiring.heartbeats.send(os.getpid())
        return await super().on_tick(counter)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig != signal.SIGINT:  # Ctrl-C reaches every process, but the supervisor decides who stops when
            waiting.closing.set()
            self.should_exit = True

    def _relay_changes(self) -> None:
        task = asyncio.create_task(changes.publish(self._wiring.changes.drain()))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def serve(app: Any, listener: socket.socket, wiring: Wiring) -> None:
    WebServer(app, wiring).run([listener])
