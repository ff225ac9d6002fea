from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.objects.context import object_context
from jobyard.console.tree.access import get_object


def home(request: HttpRequest) -> HttpResponse:
    return render(request, "base.html")


def overview(request: HttpRequest, node_id: int) -> HttpResponse:
    node = get_object(actor_of(request), node_id)
    return render(request, "objects/base.html", object_context(request, node, "overview"))
