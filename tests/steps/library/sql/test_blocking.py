import threading

import pytest

from jobyard.steps import blocking


class Stopped(BaseException):
    pass


def stop_once(started):
    def tick():
        if started.is_set():
            raise Stopped

    return tick


def test_a_stop_is_raised_only_when_the_call_has_ended():
    started, interrupts, ended = threading.Event(), threading.Semaphore(0), []

    def miss_the_first_interrupt():
        started.set()
        ended.extend(interrupts.acquire() for _ in range(2))

    with pytest.raises(Stopped):
        blocking.call(miss_the_first_interrupt, stop_once(started), interrupts.release)
    assert ended == [True, True]


def test_what_an_abandoned_call_returns_is_discarded():
    started, may_end, discarded = threading.Event(), threading.Event(), threading.Event()

    def slow():
        started.set()
        may_end.wait()
        return discarded

    with pytest.raises(Stopped):
        blocking.call_or_abandon(slow, stop_once(started), threading.Event.set)
    may_end.set()
    assert discarded.wait(60)


def test_items_keep_their_order_and_errors_reach_the_caller():
    assert list(blocking.iterate(iter(range(300_000)), int, int)) == list(range(300_000))
    with pytest.raises(ZeroDivisionError):
        list(blocking.iterate((1 / n for n in (1, 0)), int, int))
