"""A dialog that asks for a few values, or for a yes, and then makes one change."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from jobyard.console.pages.dialogs import dialog, posted


@dataclass(frozen=True)
class Question:
    title: str
    button: str
    note: str = ""
    form: type[forms.Form] = forms.Form
    initial: dict[str, Any] | None = None
    dangerous: bool = False


def ask(request: HttpRequest, question: Question, act: Callable[..., str | HttpResponse]) -> HttpResponse:
    """`act` gets the form's values by name."""
    form = question.form(posted(request), initial=question.initial)
    context = {"question": question, "head": "accounts/assets.html"}
    return dialog(request, "accounts/question.html", form, lambda: act(**form.cleaned_data), context)


def done(request: HttpRequest, message: str, page: str, *arguments: int) -> str:
    messages.success(request, message)
    return reverse(page, args=arguments)
