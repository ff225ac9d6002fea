"""The page for each way in which a request can fail."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

HEADINGS = {
    400: "That request is not valid",
    403: "You may not do that",
    404: "Nothing here",
    409: "That cannot be done now",
    500: "Something went wrong",
}


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def error_page(request: HttpRequest, status: int, message: str, heading: str = "") -> HttpResponse:
    """Reads neither the database nor the session, as either may be what failed."""
    context = {"status": status, "heading": heading or HEADINGS[status], "message": message}
    if not is_htmx(request):
        return HttpResponse(render_to_string("frame/error.html", context), status=status)
    headers = {"HX-Retarget": "#notices", "HX-Reswap": "innerHTML", "HX-Reselect": ".notice"}
    return HttpResponse(render_to_string("frame/notice.html", context), status=status, headers=headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "It is too large or malformed, or it names a host other than that of JOBYARD_PUBLIC_URL."
    return error_page(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 403, "Your account lacks the right to this page.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "Nothing was changed. Go back, reload the page and try again. Jobyard needs cookies."
    return error_page(request, 403, message, "That form has expired")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, 404, "There is no such page, or you may not see it.")


def server_error(request: HttpRequest) -> HttpResponse:
    return error_page(request, 500, "The cause is in the server's log.")
