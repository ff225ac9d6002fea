"""Short forms that open over a page. Asked for without htmx, each is a page of its own."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render

from jobyard.console.pages.errors import is_htmx
from jobyard.console.refusals import Conflict, Forbidden
from jobyard.steps.problems import Invalid


def posted(request: HttpRequest) -> Any:
    """What to bind a form to."""
    return request.POST if request.method == "POST" else None


def dialog(
    request: HttpRequest,
    template: str,
    form: forms.Form,
    act: Callable[[], str | HttpResponse | None],
    context: dict[str, Any],
) -> HttpResponse:
    """`act` gives the address to go on to, a reply, or None to stay open.

    `template` extends frame/dialog_form.html.
    """
    if request.method not in ("GET", "HEAD", "POST"):
        return HttpResponseNotAllowed(["GET", "HEAD", "POST"])
    status = 400 if form.is_bound else 200
    if form.is_valid():
        try:
            address = act()
        except Invalid as error:
            for problem in error.problems:
                beside = problem.field in form.fields
                form.add_error(problem.field if beside else None, problem.message if beside else str(problem))
        except (Forbidden, Conflict) as refusal:
            form.add_error(None, str(refusal))
            status = refusal.status
        else:
            if isinstance(address, HttpResponse):
                return address
            if address and is_htmx(request):
                return HttpResponse(headers={"HX-Redirect": address})
            if address:
                return redirect(address)
            status = 200
    return show_dialog(request, template, {**context, "form": form}, status)


def show_dialog(
    request: HttpRequest, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    layout = "frame/dialog.html" if is_htmx(request) else "frame/dialog_page.html"
    return render(request, layout, {**context, "form_template": template}, status=status)
