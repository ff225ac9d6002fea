"""Reads a request's body before Django sees it: a slow client holds no thread, and chunked bodies work."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from jobyard.console.live.identity import Scope
from jobyard.steps.limits import MIB

Application = Callable[[Scope, Any, Any], Awaitable[None]]


class WholeBodies:
    def __init__(self, application: Application) -> None:
        self._application = application

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
                await _refuse(send)
                return
        unread = [{"type": "http.request", "body": bytes(body)}] if body else []
        headers = [header for header in scope["headers"] if header[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(body)))

        async def replay() -> Any:
            return unread.pop() if unread else await receive()

        await self._application({**scope, "headers": headers}, replay, send)


async def _refuse(send: Any) -> None:
    detail = f"A request takes at most {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // MIB} MiB."
    await send(
        {"type": "http.response.start", "status": 413, "headers": [(b"content-type", b"application/json")]}
    )
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail, "errors": []}).encode()})
