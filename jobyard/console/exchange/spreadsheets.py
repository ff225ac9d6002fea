"""The audit trail and effective access as CSV, written as it is downloaded."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from datetime import UTC
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import StreamingHttpResponse

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.tree.effective import Access, ObjectAccess, Reason, UserAccess

Row = TypeVar("Row", bound=Model)

BATCH = 1_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")  # also at full width


def audit_csv(entries: QuerySet[AuditEntry]) -> StreamingHttpResponse:
    header = ["id", "at", "user", "via", "action", "subject", "object_id", "before", "after", "details"]
    return _download("audit", header, (map(_entry_row, batch) for batch in _batches(entries, newest=True)))


def access_csv(access: ObjectAccess | UserAccess) -> StreamingHttpResponse:
    """A row for each reason."""
    header = ["user", "path", "access", "rights", "group", "granted_on", "via"]
    rows: QuerySet[Any] = access.rows
    batches = (
        (row for item in access.explain(batch) for row in _access_rows(item)) for batch in _batches(rows)
    )
    return _download("access", header, batches)


def _entry_row(entry: AuditEntry) -> list[Any]:
    details = dict(entry.details)
    changes = [details.pop("before", None), details.pop("after", None), details or None]
    at = entry.at.astimezone(UTC).isoformat()
    shown = [
        json.dumps(item, ensure_ascii=False) if isinstance(item, list | dict) else item for item in changes
    ]
    return [entry.pk, at, entry.user_name, entry.via, entry.action, entry.subject, entry.object_id, *shown]


def _access_rows(item: Access) -> Iterator[list[Any]]:
    def row(how: str, reason: Reason, via: str = "") -> list[Any]:
        rights = " ".join(reason.rights)
        return [item.user.username, item.node.path, how, rights, reason.group, reason.source, via]

    for reason in item.reasons:
        yield row("administrator" if reason.administrator else "direct", reason)
    for use in item.indirect:
        names = [f"{via.path} (through {via.through})" if via.through else via.path for via in use.via]
        names += [f"{use.more} other object(s)"] if use.more else []
        yield row("indirect", use.reason or Reason([]), "; ".join(names))


def _batches(rows: QuerySet[Row], *, newest: bool = False) -> Iterator[list[Row]]:
    """Each is a query of its own, so that a slow download holds nothing open in the database."""
    rows = remaining = rows.order_by("-pk" if newest else "pk")
    while batch := list(remaining[:BATCH]):
        yield batch
        remaining = rows.filter(**{"pk__lt" if newest else "pk__gt": batch[-1].pk})


def _download(name: str, header: list[str], batches: Iterable[Iterable[list[Any]]]) -> StreamingHttpResponse:
    def chunks() -> Iterator[str]:
        yield "\ufeff" + _written([header])  # Excel reads UTF-8 only after this mark
        yield from map(_written, batches)

    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingHttpResponse(chunks(), content_type="text/csv; charset=utf-8", headers=headers)


def _written(rows: Iterable[list[Any]]) -> str:
    text = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons would find a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
