"""What every page needs around its view."""

from collections.abc import Callable
from functools import cache
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import resolve_url
from django.utils import timezone
from django.utils.cache import add_never_cache_headers

from jobyard.console.pages.errors import error_page, is_htmx
from jobyard.console.refusals import Refusal
from jobyard.steps.problems import Invalid

ZONE_COOKIE = "jobyard_zone"  # set by static/js/preferences.js

known_zones = cache(available_timezones)


class PageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        zone = request.COOKIES.get(ZONE_COOKIE)
        with timezone.override(zone if zone and zone in known_zones() else None):
            response = self.get_response(request)
        if is_htmx(request) and response.get("Location", "").startswith(resolve_url(settings.LOGIN_URL)):
            return _leave_for_sign_in(request)
        if response.get("Content-Type", "").startswith("text/html"):
            # Going back must show neither a fragment in place of its page, nor a page after signing out.
            add_never_cache_headers(response)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Invalid):
            return error_page(request, 400, str(error))
        if isinstance(error, Refusal):
            return error_page(request, error.status, str(error))
        return None


def _leave_for_sign_in(request: HttpRequest) -> HttpResponse:
    """htmx would follow a redirect, and put the sign-in page where a fragment belongs."""
    page = urlsplit(request.headers.get("HX-Current-URL", "/"))._replace(scheme="", netloc="").geturl()
    return HttpResponse(status=204, headers={"HX-Redirect": redirect_to_login(page)["Location"]})
