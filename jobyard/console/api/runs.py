from collections.abc import Callable

from django.http import StreamingHttpResponse
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.actors import Actor
from jobyard.console.api.base import Id, Page, View
from jobyard.console.runs import logs
from jobyard.console.runs.access import details_visible, find_runs, get_run, triggered_by
from jobyard.console.runs.admission.explaining import Explainer
from jobyard.console.runs.cancelling import cancel_run
from jobyard.console.runs.journal import attempts_of
from jobyard.console.runs.models import Run, State
from jobyard.console.runs.restarting import Restart, restart_run
from jobyard.console.runs.showing import run_data, step_data
from jobyard.console.runs.submitting import Submission, submit_run
from jobyard.console.runs.waiting import Waiting
from jobyard.console.tree import access
from jobyard.steps.definition import Written


def shown_to(actor: Actor) -> Callable[[Run], dict[str, object]]:
    explainer = Explainer(actor)
    return lambda run: run_data(run, details=details_visible(run)) | explainer.data(run)


class RunFilter(Page):
    target: str | None = None
    parent: Id | None = None
    trigger: str | None = None
    state: State | None = None


class Runs(View):
    def get(self, request: Request) -> Response:
        wanted = self.query(RunFilter)
        within = access.named(wanted.target).first() if wanted.target else None
        runs = find_runs(self.actor, within, wanted.state)
        if wanted.target and not within:
            runs = runs.none()
        if wanted.trigger:
            runs = triggered_by(self.actor, runs, wanted.trigger)
        if wanted.parent is not None:
            runs = runs.filter(parent=wanted.parent)
        return self.page(runs, "-id", wanted, shown_to(self.actor))

    def post(self, request: Request) -> Response:
        run = submit_run(self.actor, self.body(Submission), request.META.get("HTTP_IDEMPOTENCY_KEY"))
        return Response(run_data(run, details=access.may(self.actor, "logs", run.node)), 201)


class RunDetail(View):
    def get(self, request: Request, run_id: int) -> Response:
        self.query(Waiting)  # the waiting itself is done in front of this view, without a thread
        return Response(shown_to(self.actor)(get_run(self.actor, run_id)))


class StepFilter(Page):
    limit: int = Field(default=1000, ge=1, le=1000)
    name: str | None = None


class Steps(View):
    def get(self, request: Request, run_id: int) -> Response:
        wanted = self.query(StepFilter)
        details = details_visible(get_run(self.actor, run_id))
        attempts = (
            attempts_of(run_id).filter(key=wanted.name.casefold()) if wanted.name else attempts_of(run_id)
        )
        return self.page(attempts, "number", wanted, lambda attempt: step_data(attempt, details=details))


class LogQuery(Written):
    offset: Id = 0


class Log(View):
    def get(self, request: Request, run_id: int) -> StreamingHttpResponse:
        offset = self.query(LogQuery).offset
        size = get_run(self.actor, run_id, "logs").log_size
        headers = {"X-Next-Offset": str(max(size, offset))}
        return StreamingHttpResponse(
            logs.read(run_id, offset, size), content_type="text/plain; charset=utf-8", headers=headers
        )


class Cancel(View):
    def post(self, request: Request, run_id: int) -> Response:
        return Response(shown_to(self.actor)(cancel_run(self.actor, run_id)))


class RestartRun(View):
    def post(self, request: Request, run_id: int) -> Response:
        return Response(shown_to(self.actor)(restart_run(self.actor, run_id, self.body(Restart))), 201)
