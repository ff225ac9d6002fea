"""Effective access and the audit trail, as JSON pages or as CSV."""

from dataclasses import asdict
from typing import Any, Literal

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.utils import timezone
from rest_framework.request import Request

from jobyard.console.accounts.models import AuditEntry
from jobyard.console.api.base import Page, View
from jobyard.console.api.objects import summary
from jobyard.console.exchange.spreadsheets import access_csv, audit_csv
from jobyard.console.tree import access
from jobyard.console.tree.effective import Access, ObjectAccess, UserAccess
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.trail import TrailFilter, find_entries


class Report(Page):
    format: Literal["json", "csv"] = "json"


def _access(item: Access) -> Data:
    return {
        "user": item.user.username,
        "object": summary(item.node),
        "rights": item.rights,
        "reasons": [asdict(reason) for reason in item.reasons],
        "indirect": [asdict(use) for use in item.indirect],
    }


class _AccessView(View):
    def report(self, found: ObjectAccess | UserAccess) -> HttpResponseBase:
        wanted = self.query(Report)
        if wanted.format == "csv":
            return access_csv(found)
        rows: QuerySet[Any] = found.rows
        response = self.page(rows, "id", wanted, lambda row: row)
        response.data["results"] = [_access(item) for item in found.explain(response.data["results"])]
        return response


class AccessToObject(_AccessView):
    def get(self, request: Request, node_id: int) -> HttpResponseBase:
        return self.report(ObjectAccess(self.actor, access.get_object(self.actor, node_id)))


class AccessOfUser(_AccessView):
    def get(self, request: Request, user_id: int) -> HttpResponseBase:
        return self.report(UserAccess(self.actor, user_id))


class TrailQuery(Report, TrailFilter):
    pass


def _entry(entry: AuditEntry) -> Data:
    copied = {name: getattr(entry, name) for name in ("id", "at", "via", "action", "subject", "object_id")}
    return copied | {"user": entry.user_name, "details": entry.details}


class Trail(View):
    def get(self, request: Request) -> HttpResponseBase:
        wanted = self.query(TrailQuery)
        with timezone.override("UTC"):  # like every time in this API
            entries = find_entries(self.actor, wanted)
        return audit_csv(entries) if wanted.format == "csv" else self.page(entries, "-id", wanted, _entry)
