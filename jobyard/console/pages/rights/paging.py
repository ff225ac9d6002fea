"""Pages of a long list, found by the last value shown, so that a late one costs no more than the first."""

from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import QuerySet

from jobyard.console.pages.queries import Number
from jobyard.steps.definition import Written

PAGE_SIZE = 50


class ByNumber(Written):
    cursor: Number | None = None


class ByName(Written):
    cursor: str | None = None


class Downloadable(Written):
    format: Literal["csv"] | None = None


@dataclass(frozen=True)
class Portion:
    rows: list[Any]
    is_first: bool
    next_cursor: int | str | None


def portion(rows: QuerySet[Any], order: str, cursor: int | str | None) -> Portion:
    """`order` is a unique column, with "-" in front for descending."""
    column, beyond = (order[1:], "lt") if order[0] == "-" else (order, "gt")
    rest = rows if cursor is None else rows.filter(**{f"{column}__{beyond}": cursor})
    *shown, following = [*rest.order_by(order)[: PAGE_SIZE + 1], None][: PAGE_SIZE + 1]
    return Portion(shown, cursor is None, getattr(shown[-1], column) if following else None)
