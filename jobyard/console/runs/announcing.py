"""Hints that something changed. The database holds the truth, so a lost or repeated hint is harmless."""

from functools import partial

from django.db import transaction


class Announcer:
    """This one tells nobody. A server installs one that reaches its workers and watchers."""

    def work_ready(self) -> None: ...

    def run_changed(self, run_id: int) -> None: ...

    def cancel_requested(self) -> None: ...


_announcer = Announcer()


def install(announcer: Announcer) -> None:
    global _announcer
    _announcer = announcer


def work_ready() -> None:
    transaction.on_commit(_announcer.work_ready)


def run_changed(run_id: int) -> None:
    transaction.on_commit(partial(_announcer.run_changed, run_id))


def cancel_requested() -> None:
    transaction.on_commit(_announcer.cancel_requested)
