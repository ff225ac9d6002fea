"""Objects a page at a time. They are never counted, which would take a rights test on each."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest
from pydantic import BaseModel, Field

from jobyard.console.pages.queries import parse_query
from jobyard.console.runs.models import Run
from jobyard.console.tree.models import Node, NodeQuerySet

PAGE_SIZE = 50


class _Wanted(BaseModel):
    page: int = Field(default=1, ge=1, le=1_000_000)


@dataclass(frozen=True)
class Page:
    rows: list[tuple[Node, Run | None]]  # each with its last run, which whoever sees the object may see
    previous: int | None
    next: int | None

    def __bool__(self) -> bool:
        return bool(self.rows or self.previous)


def page_of(request: HttpRequest, first: Callable[[int], NodeQuerySet]) -> Page:
    """`first(n)` gives at least the first n objects, in order."""
    number = parse_query(request, _Wanted).page
    end = number * PAGE_SIZE
    found = list(first(end + 1)[end - PAGE_SIZE : end + 1])
    listed = found[:PAGE_SIZE]
    newest = Subquery(Run.objects.filter(node=OuterRef("pk")).order_by("-id").values("pk")[:1])
    last = Node.objects.filter(pk__in=[node.pk for node in listed]).values(last=newest)
    runs = {run.node_id: run for run in Run.objects.filter(pk__in=last).defer("parameters", "outputs")}
    rows = [(node, runs.get(node.pk)) for node in listed]
    return Page(rows, number - 1 or None, number + 1 if found[PAGE_SIZE:] else None)
