"""One-time URLs: made for a step, and answered by whoever holds one."""

import hashlib
import secrets
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

import cbor2
from django.conf import settings
from pydantic import BeforeValidator, Field

from jobyard.console import sealing
from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.refusals import Conflict, Gone, NotFound
from jobyard.console.runs.models import Callback, StepAttempt
from jobyard.console.runs.waking import wake
from jobyard.steps.callbacks import Answer, masker_for, token_in
from jobyard.steps.definition import Written
from jobyard.steps.errors import StepError

Write = Callable[[], Any]


class Report(Written):
    status: Annotated[
        Literal["success", "warning", "error"],
        BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value),
    ]
    message: str | None = Field(default=None, max_length=10_000)
    result: Any = None


class RunCallbacks:
    """A worker's side. `fenced` commits a write if the run is still that worker's."""

    def __init__(self, run_id: int, fenced: Callable[[Write], None]) -> None:
        self._run_id = run_id
        self._fenced = fenced

    def new_url(self) -> str:
        base = settings.PUBLIC_URL or settings.OWN_URL
        if not base:
            raise StepError("A callback needs this server's address. Set JOBYARD_PUBLIC_URL.")
        return f"{base}/api/v1/callbacks/{secrets.token_urlsafe(32)}/"

    def open(self, number: int, url: str, until: float, cancels_ignored: int) -> None:
        callback = Callback(
            digest=_digest(token_in(url)),
            run_id=self._run_id,
            number=number,
            open_until=until,
            cancels_ignored=cancels_ignored,
        )
        self._fenced(callback.save)

    def answer(self, number: int, *, close: bool) -> Answer | None:
        this = Callback.objects.filter(run=self._run_id, number=number)
        if close:
            self._fenced(lambda: this.update(open_until=0))
        stored = this.get().answer
        return None if stored is None else Answer(**sealing.unpack(stored))


def find_callback(token: str) -> Callback:
    """The token is all the authority there is."""
    callback = Callback.objects.select_related("run").filter(digest=_digest(token)).first()
    if callback is None:
        raise NotFound("There is no such callback.")
    return callback


def answer_callback(token: str, report: Report) -> None:
    masker = masker_for(token)
    message, result = masker.text(report.message or ""), masker.value(report.result)
    answer = {"status": report.status, "message": message, "result": result}
    sealed = sealing.pack(answer, sealed=True)
    with write_transaction():
        callback = find_callback(token)
        if callback.answer is None:
            _accept(callback, sealed, report.status)
            return
    # Unlike ==, the canonical form tells true from 1.
    if cbor2.dumps(sealing.unpack(callback.answer), canonical=True) != cbor2.dumps(answer, canonical=True):
        raise Conflict("This callback has been given another answer already.")


def _accept(callback: Callback, sealed: bytes, status: str) -> None:
    run = callback.run
    attempt = StepAttempt.objects.only("name", "finished_at").get(run=run, number=callback.number)
    if (
        attempt.finished_at is not None
        or run.is_finished
        or run.cancel_requests > callback.cancels_ignored
        or time.time() >= callback.open_until
    ):
        raise Gone("Nothing waits for this callback any more: its step timed out, failed or was cancelled.")
    Callback.objects.filter(pk=callback.pk).update(answer=sealed)
    caller = Actor(User(username="(service)"), "callback")
    audit.record(caller, "run.callback", run.path, run.node_id, run=run.pk, step=attempt.name, status=status)
    wake(run.pk)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
