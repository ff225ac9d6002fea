"""Who can do what to an object, and what one user can reach."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from jobyard.console.exchange.spreadsheets import access_csv
from jobyard.console.jobs.unbacked import unbacked_by
from jobyard.console.pages.actors import actor_of
from jobyard.console.pages.objects.context import object_context
from jobyard.console.pages.queries import parse_query
from jobyard.console.pages.rights.paging import ByName, Downloadable, portion
from jobyard.console.tree.access import get_object
from jobyard.console.tree.effective import ObjectAccess, UserAccess
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import matching


class Wanted(ByName, Downloadable):
    q: str = ""


@require_safe
def of_object(request: HttpRequest, node_id: int) -> HttpResponseBase:
    actor = actor_of(request)
    node = get_object(actor, node_id)
    found, wanted = ObjectAccess(actor, node), parse_query(request, Wanted)
    found.rows = found.rows.filter(username__icontains=wanted.q.strip())
    if wanted.format:
        return access_csv(found)
    page = portion(found.rows, "username", wanted.cursor)
    context = {
        "page": page,
        "explained": found.explain(page.rows),
        "wanted": wanted,
        "may_inspect": Node.objects.alive().permitted(actor, "audit", wide=True).exists(),
    }
    return render(request, "rights/object_access.html", object_context(request, node, "rights") | context)


@require_safe
def of_user(request: HttpRequest, user_id: int) -> HttpResponseBase:
    actor = actor_of(request)
    found, wanted = UserAccess(actor, user_id), parse_query(request, Wanted)
    found.rows = matching(found.rows, wanted.q)
    if wanted.format:
        return access_csv(found)
    page = portion(found.rows, "key", wanted.cursor)
    context = {
        "subject": found.user,
        "is_admin": actor.is_admin,
        "page": page,
        "explained": found.explain(page.rows),
        "wanted": wanted,
        "unbacked": unbacked_by(actor, user_id) if page.is_first and not wanted.q else [],
    }
    return render(request, "rights/user_access.html", context)
