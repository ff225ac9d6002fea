"""Objects as YAML: applying documents, and downloading them."""

from collections import Counter

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET, require_http_methods

from jobyard.console.exchange.applying import apply_documents
from jobyard.console.exchange.exporting import export_tree
from jobyard.console.exchange.reading import read_yaml
from jobyard.console.pages.actors import actor_of
from jobyard.console.refusals import Refusal
from jobyard.console.tree import access
from jobyard.steps.problems import Invalid, Problem


@require_http_methods(["GET", "POST"])
def apply(request: HttpRequest) -> HttpResponse:
    """The text stays in the page and is never sent back, as it may hold secrets."""
    if request.method == "GET":
        return render(request, "editor/apply.html")
    dry_run = "apply" not in request.POST
    try:
        results = apply_documents(actor_of(request), read_yaml(request.POST.get("text", "")), dry_run=dry_run)
    except Invalid as error:
        return _applied(400, problems=error.problems)
    except Refusal as error:
        return _applied(error.status, problems=[Problem((), str(error))])
    counts = Counter(saved.outcome for saved in results)
    return _applied(200, results=results, counts=sorted(counts.items()), dry_run=dry_run)


def _applied(status: int, **context: object) -> JsonResponse:
    return JsonResponse({"html": render_to_string("editor/applied.html", context)}, status=status)


@require_GET
def export(request: HttpRequest, node_id: int) -> HttpResponse:
    actor = actor_of(request)
    node = access.get_object(actor, node_id, "read")
    disposition = content_disposition_header(True, f"{node.name or 'jobyard'}.yaml")
    return HttpResponse(
        export_tree(actor, node.path),
        content_type="application/yaml; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )
