"""Brings the news that a run changed to whoever in this process is waiting on it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterable
from typing import ParamSpec, TypeVar

from channels.db import DatabaseSyncToAsync
from channels.layers import get_channel_layer

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

RECHECK_SECONDS = 2  # for a lost announcement, and for rights that were taken away


async def publish(run_ids: Iterable[int]) -> None:
    for run_id in run_ids:
        await get_channel_layer().group_send(f"run.{run_id}", {"type": "changed"})


class Subscription:
    def __init__(self) -> None:
        self.news = asyncio.Event()

    async def wait(self, most: float = RECHECK_SECONDS) -> None:
        """Returns on news, however much of it has piled up, or after a while without."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(most, RECHECK_SECONDS)):
                await self.news.wait()
        self.news.clear()


@contextlib.asynccontextmanager
async def subscribe(run_id: int) -> AsyncIterator[Subscription]:
    layer, subscription = get_channel_layer(), Subscription()
    channel = await layer.new_channel()

    async def listen() -> None:
        while True:
            await layer.receive(channel)
            subscription.news.set()

    await layer.group_add(f"run.{run_id}", channel)
    listener = asyncio.create_task(listen())
    try:
        yield subscription
    finally:
        listener.cancel()
        await layer.group_discard(f"run.{run_id}", channel)


async def in_thread(
    read: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    result: Result = await DatabaseSyncToAsync(read, thread_sensitive=False)(*args, **kwargs)
    return result
