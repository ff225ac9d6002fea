from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import Page, View
from jobyard.console.api.objects import summary
from jobyard.console.runs.backfilling import Backfill, backfill
from jobyard.console.runs.showing import iso
from jobyard.console.schedules.models import Outcome, Tick
from jobyard.console.schedules.pausing import get_trigger, set_paused
from jobyard.console.schedules.standing import standing_of
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node


def _shown(trigger: Node) -> Data:
    standing = standing_of(trigger)
    return summary(trigger) | {
        "paused": standing.paused,
        "next_times": [iso(time) for time in standing.next_times],
        "fault": standing.fault or None,
    }


class TriggerDetail(View):
    def get(self, request: Request, node_id: int) -> Response:
        return Response(_shown(get_trigger(self.actor, node_id)))


class Pause(View):
    paused = True

    def post(self, request: Request, node_id: int) -> Response:
        return Response(_shown(set_paused(self.actor, node_id, self.paused)))


class TickFilter(Page):
    outcome: Outcome | None = None


class Ticks(View):
    def get(self, request: Request, node_id: int) -> Response:
        trigger, wanted = get_trigger(self.actor, node_id), self.query(TickFilter)
        readable = access.may(self.actor, "read", trigger)
        ticks = Tick.objects.filter(trigger=trigger)

        def show(tick: Tick) -> Data:
            return {
                "at": iso(tick.instant),
                "until": iso(tick.until),
                "count": tick.count,
                "outcome": tick.outcome,
                "run": tick.run_id,
                "backfilled": tick.backfilled,
                "error": (tick.error or None) if readable else None,
            }

        return self.page(
            ticks.filter(outcome=wanted.outcome) if wanted.outcome else ticks, "-id", wanted, show
        )


class BackfillTrigger(View):
    def post(self, request: Request, node_id: int) -> Response:
        results = [
            {
                "at": iso(item.instant),
                "business_date": item.business_date.isoformat(),
                "run": item.run_id,
                "had_run": item.had_run,
            }
            for item in backfill(self.actor, node_id, self.body(Backfill))
        ]
        return Response({"results": results, "next": None})
