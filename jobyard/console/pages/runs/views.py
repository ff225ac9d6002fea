from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe
from pydantic import BaseModel

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.errors import is_htmx
from jobyard.console.pages.objects.context import crumbs, object_context
from jobyard.console.pages.queries import Number, parse_query
from jobyard.console.pages.runs.attempts import StepQuery, step_context
from jobyard.console.pages.runs.context import run_context
from jobyard.console.pages.runs.listing import RunFilter, list_runs
from jobyard.console.runs import logs
from jobyard.console.runs.access import get_run
from jobyard.console.tree import paths
from jobyard.console.tree.access import get_object

LOG_TAIL_BYTES = 256 * 1024  # how much of its log a run's page opens with


@require_safe
def all_runs(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/all.html", list_runs(actor_of(request), parse_query(request, RunFilter)))


@require_safe
def rows(request: HttpRequest) -> HttpResponse:
    return render(request, "runs/rows.html", list_runs(actor_of(request), parse_query(request, RunFilter)))


@require_safe
def runs_of_object(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    wanted = parse_query(request, RunFilter).model_copy(update={"job": f"#{node.pk}"})
    return render(
        request, "runs/of_object.html", object_context(request, node, "runs") | list_runs(actor, wanted)
    )


@require_safe
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    run = get_run(actor, run_id)
    context = run_context(actor, run)
    if is_htmx(request):
        return render(request, "runs/refresh.html", context)
    context["crumbs"] = crumbs(actor, paths.from_root(run.node.path)[1:]) if context["node"] else []
    context["log_offset"] = max(0, run.log_size - LOG_TAIL_BYTES)
    return render(request, "runs/run.html", context)


@require_safe
def step(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_run(actor_of(request), run_id)
    return render(request, "runs/step.html", step_context(run, parse_query(request, StepQuery)))


class LogPart(BaseModel):
    start: Number = 0
    end: Number | None = None


@require_safe
def log(request: HttpRequest, run_id: int) -> StreamingHttpResponse:
    size = get_run(actor_of(request), run_id, "logs").log_size
    part = parse_query(request, LogPart)
    return StreamingHttpResponse(
        logs.read(run_id, part.start, size if part.end is None else min(size, part.end)),
        content_type="text/plain; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"run-{run_id}.log")},
    )
