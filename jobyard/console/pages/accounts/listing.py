"""Long lists, a page at a time."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest

PAGE_SIZE = 100


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Any:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def page_by_name(request: HttpRequest, rows: QuerySet[Any], column: str) -> Any:
    """Narrowed by the filter box."""
    wanted = request.GET.get("q", "").strip()[:150]
    return page_of(request, rows.filter(**{f"{column}__icontains": wanted}).order_by(Lower(column)))
