"""The run socket."""

import asyncio
import logging

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.http import QueryDict

from jobyard.console.live.changes import in_thread, subscribe
from jobyard.console.live.feed import Feed
from jobyard.console.refusals import Refusal

logger = logging.getLogger(__name__)

REFUSED = 4403
BROKEN = 1011


class RunSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    channel_layer_alias = None  # it listens through a subscription, which merges a backlog of news
    _follower: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        run_id = self.scope["url_route"]["kwargs"]["run_id"]
        offset = QueryDict(self.scope["query_string"]).get("offset") or "0"
        if not offset.isdecimal() or len(offset) > 18:
            await self.close()
            return
        feed = Feed(self.scope, run_id, int(offset))
        try:
            await in_thread(feed.check_rights)
        except Refusal:
            await self.close()
            return
        await self.accept()
        self._follower = asyncio.create_task(self._follow(run_id, feed))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Watchers have nothing to say."""

    async def disconnect(self, code: int) -> None:
        if self._follower:
            self._follower.cancel()

    async def _follow(self, run_id: int, feed: Feed) -> None:
        try:
            async with subscribe(run_id) as subscription:
                while not feed.ended:
                    for message in await in_thread(feed.read):
                        await self.send_json(message)
                    if not (feed.behind or feed.ended):
                        await subscription.wait()
            await self.close(1000)
        except Refusal:
            await self.close(REFUSED)
        except OSError:
            return  # the watcher has gone
        except Exception:
            logger.exception("The socket of run %s broke.", run_id)
            await self.close(BROKEN)


class NoSocket(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    async def connect(self) -> None:
        await self.close()
