"""What all REST views share: the actor, checked input, and paging."""

import codecs
import contextlib
import json
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, TypeVar

from django.db.models import Model, QuerySet
from pydantic import Field
from pydantic_core import from_json
from rest_framework.exceptions import NotFound
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from jobyard.console.accounts.actors import Actor
from jobyard.steps import problems
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid

Row = TypeVar("Row", bound=Model)
Shape = TypeVar("Shape", bound=Written)
Id = Annotated[int, Field(ge=0, lt=2**63)]


def _without_loss(digits: str) -> float | str:
    """A number with more digits than a float keeps stays text, which a number parameter reads exactly."""
    with contextlib.suppress(InvalidOperation):
        if Decimal(repr(float(digits))) == Decimal(digits):
            return float(digits)
    return digits


class Page(Written):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Id | None = None


class _OneFormat(DefaultContentNegotiation):
    """Each call has one format, so a client's Accept header is no reason to refuse it."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class View(APIView):
    content_negotiation_class = _OneFormat

    @property
    def actor(self) -> Actor:
        assert isinstance(self.request.auth, Actor)
        return self.request.auth

    def query(self, shape: type[Shape]) -> Shape:
        """An empty value counts as none given."""
        return problems.validate(shape, {key: value for key, value in self.request.GET.items() if value})

    def json(self) -> Any:
        body = self.request.body.removeprefix(codecs.BOM_UTF8) or b"{}"
        try:
            from_json(body, allow_inf_nan=False)  # stricter than `json` on nesting and half characters
            return json.loads(body, parse_float=_without_loss)
        except ValueError as error:
            raise Invalid.at((), f"The body is not valid JSON: {error}.") from None

    def body(self, shape: type[Shape]) -> Shape:
        return problems.validate(shape, self.json())

    def page(self, rows: QuerySet[Row], order: str, page: Page, show: Callable[[Row], Any]) -> Response:
        """`order` is a unique column, with "-" in front for descending; the cursor is its last value."""
        column = order.lstrip("-")
        if page.cursor is not None:
            rows = rows.filter(**{f"{column}__{'lt' if order.startswith('-') else 'gt'}": page.cursor})
        found = list(rows.order_by(order)[: page.limit + 1])
        following = None
        if len(found) > page.limit:
            cursor = getattr(found[page.limit - 1], column)
            following = replace_query_param(self.request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": [show(row) for row in found[: page.limit]], "next": following})


class Unknown(View):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound("There is no such call. Paths end in a slash.")
