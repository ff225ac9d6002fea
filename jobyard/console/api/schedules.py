from datetime import UTC, datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.utils import timezone
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import View
from jobyard.console.schedules.fields import Zone
from jobyard.console.schedules.ics import list_events
from jobyard.console.schedules.previewing import preview_schedule
from jobyard.console.tree import paths
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid


class PreviewBody(Written):
    schedule: dict[str, Any]
    after: datetime | None = None
    count: int = Field(default=10, ge=1, le=10_000)


class Preview(View):
    def post(self, request: Request) -> Response:
        body = self.body(PreviewBody)
        written = {key: value for key, value in body.schedule.items() if key not in ("kind", "path")}
        try:
            folder = paths.parent_of(paths.normalise(str(body.schedule.get("path", "/Unsaved"))))
            timetable = preview_schedule(self.actor, written, folder)
        except Invalid as error:
            raise error.within("schedule") from None
        after = body.after or timezone.now()
        times = islice(timetable.after(after if after.tzinfo else after.replace(tzinfo=UTC)), body.count)
        return Response({"times": list(times), "summary": timetable.summary, "warnings": timetable.warnings})


class EventsQuery(Written):
    timezone: Zone = settings.TIME_ZONE


class FileEvents(View):
    def post(self, request: Request) -> Response:
        zone = ZoneInfo(self.query(EventsQuery).timezone)
        listed, warnings = list_events(request.body, timezone.now().year, zone)
        results = [{"event": item.event, "timed": item.timed} for item in listed]
        return Response({"results": results, "next": None, "warnings": warnings})
