"""Runs a call that blocks on a helper thread, so that the step's own thread can go on ticking."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

Result = TypeVar("Result")
Action = Callable[[], object]

_TICK_SECONDS = 0.02
_INTERRUPT_SECONDS = 0.25
_BATCH_SECONDS = 0.01


def call(function: Callable[[], Result], tick: Action, interrupt: Action) -> Result:
    """If `tick` raises, interrupts the function, waits for it to end, and raises the same.

    `interrupt` runs on the caller's thread and must not raise. It is repeated, as one that arrives
    just before the function blocks is lost.
    """
    tick()
    future = _start(function)
    try:
        _tick_until_done(future, tick)
    except BaseException:
        interrupt()
        _interrupt_until_done(future, interrupt)
        raise
    return future.result()


def call_or_abandon(
    function: Callable[[], Result], tick: Action, discard: Callable[[Result], object]
) -> Result:
    """For calls that change nothing and cannot be interrupted, such as connecting.

    If `tick` raises, the function is left to end by itself, and what it returns goes to `discard`.
    """
    tick()
    future = _start(function)
    try:
        _tick_until_done(future, tick)
    except BaseException:
        future.add_done_callback(lambda ended: ended.exception() or discard(ended.result()))
        raise
    return future.result()


def clean_up(function: Action, interrupt: Action) -> None:
    """Runs a function that must end even in a cancelled step, and interrupts it if it is slow."""
    future = _start(function)
    _interrupt_until_done(future, interrupt)
    future.result()


def iterate(items: Iterator[Result], tick: Action, interrupt: Action) -> Iterator[Result]:
    """As `call`, for each item of an iterator."""

    def take_batch() -> list[Result]:
        # Limiting the time limits the memory too, whatever the size of one item.
        batch = []
        deadline = time.monotonic() + _BATCH_SECONDS
        for item in items:
            batch.append(item)
            if time.monotonic() > deadline:
                break
        return batch

    while batch := call(take_batch, tick, interrupt):
        yield from batch


def _start(function: Callable[[], Result]) -> Future[Result]:
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    # Not an executor's thread: an abandoned one would hold up the worker's exit.
    threading.Thread(target=run, name="blocking-call", daemon=True).start()
    return future


def _tick_until_done(future: Future[Result], tick: Action) -> None:
    while not wait([future], _TICK_SECONDS).done:
        tick()


def _interrupt_until_done(future: Future[Result], interrupt: Action) -> None:
    while not wait([future], _INTERRUPT_SECONDS).done:
        interrupt()
