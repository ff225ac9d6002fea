"""A schedule's next times and a calendar's year, for their pages and beside their forms."""

from itertools import islice
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from jobyard.console.accounts.actors import Actor
from jobyard.console.schedules.fields import LAST_DAY
from jobyard.console.schedules.times import Timetable, business_days_of, timetable_of
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node
from jobyard.console.tree.searching import visible_objects

TIMES_SHOWN = 10


def dates_context(request: HttpRequest, actor: Actor, node: Node) -> dict[str, Any]:
    """For someone who may read the object."""
    if node.kind == "calendar":
        return year_context(node.definition, request.GET.get("year", ""))
    if node.kind != "schedule":
        return {}
    calendar = access.id_in(node.definition.get("calendar", ""))
    return times_context(timetable_of(node)) | {
        "calendar": calendar and visible_objects(actor).filter(pk=calendar).first()
    }


def times_context(timetable: Timetable) -> dict[str, Any]:
    """As text, since a template would turn a datetime into the server's zone."""
    upcoming = [
        time.astimezone(timetable.zone) for time in islice(timetable.after(timezone.now()), TIMES_SHOWN)
    ]
    clock = "%H:%M:%S" if any(time.second for time in upcoming) else "%H:%M"
    return {
        "summary": timetable.summary,
        "warnings": timetable.warnings,
        "times": [
            (time.isoformat(), f"{time:%a %d %b %Y}", f"{time:{clock}}", time.tzname()) for time in upcoming
        ],
        "ends": len(upcoming) < TIMES_SHOWN,
    }


def year_context(definition: Data, asked: str = "") -> dict[str, Any]:
    calendar = business_days_of(definition)
    first, last, this_year = calendar.first.year, calendar.last.year, timezone.localdate().year
    year = min(max(int(asked) if asked.isdecimal() and len(asked) == 4 else this_year, first), last)
    ran_out = [f"It ends with {last}, so its schedules give no times after that."] * (last <= this_year)
    return {
        "year": year,
        "earlier": year > first and year - 1,
        "later": year < last and year + 1,
        "covers": "Every year" if calendar.last == LAST_DAY and first < 2000 else f"{first} to {last}",
        "days_off": calendar.holidays_in(year).items(),
        "worked": calendar.worked_in(year),
        "warnings": ran_out + calendar.warnings,
    }
