"""A dialog that asks for a few values, or for a yes, and then makes one change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import reverse

from jobyard.console.pages.errors import is_htmx
from jobyard.console.refusals import Conflict
from jobyard.steps.problems import Invalid


@dataclass(frozen=True)
class Question:
    title: str
    button: str
    note: str = ""
    form: type[forms.Form] = forms.Form
    initial: dict[str, Any] | None = None
    dangerous: bool = False


def ask(request: HttpRequest, question: Question, act: Callable[..., HttpResponse]) -> HttpResponse:
    """`act` gets the form's values by name. What it refuses is shown beside them."""
    if request.method not in ("GET", "POST"):
        return HttpResponseNotAllowed(["GET", "POST"])
    form = question.form(request.POST if request.method == "POST" else None, initial=question.initial)
    status = 400 if form.is_bound else 200
    if form.is_valid():
        try:
            return act(**form.cleaned_data)
        except Invalid as error:
            for problem in error.problems:
                form.add_error(problem.field if problem.field in form.fields else None, problem.message)
        except Conflict as error:
            form.add_error(None, str(error))
            status = error.status
    return dialog(request, "accounts/question.html", status, question=question, form=form)


def dialog(request: HttpRequest, template: str, status: int = 200, **context: Any) -> HttpResponse:
    """Opened by its address, a dialog is a page."""
    frame = "accounts/as_dialog.html" if is_htmx(request) else "accounts/as_page.html"
    return render(request, template, {"frame": frame, **context}, status=status)


def done(request: HttpRequest, message: str, page: str, *arguments: int) -> HttpResponse:
    messages.success(request, message)
    address = reverse(page, args=arguments)
    if is_htmx(request):
        return HttpResponse(status=204, headers={"HX-Redirect": address})
    return redirect(address)
