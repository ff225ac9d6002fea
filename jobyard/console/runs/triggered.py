"""The run that a trigger makes for one of its times. The authority is that of the saved trigger."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from jobyard.console.accounts.actors import Actor
from jobyard.console.runs.creating import NewRun
from jobyard.console.schedules.models import Outcome, Tick
from jobyard.console.schedules.trigger_definition import (
    SUBMITTER,
    TriggerDefinition,
    given_parameters,
    referred,
    scope_for,
)
from jobyard.console.tree.models import Node


class Launcher:
    """`actor` is whoever asks for a backfill."""

    def __init__(self, trigger: Node, zone: ZoneInfo, actor: Actor | None = None) -> None:
        self.trigger, self._zone, self._actor = trigger, zone, actor
        self.definition = TriggerDefinition.model_validate(trigger.definition)
        self.target = referred(trigger.definition, "target")

    def business_date(self, instant: datetime) -> date:
        return instant.astimezone(self._zone).date()

    def prepare(self, instant: datetime) -> NewRun:
        """Raises Invalid if the parameters do not fit the target as it is now."""
        day, submitter = self.business_date(instant), self._actor.name if self._actor else SUBMITTER
        return NewRun(
            self.target,
            given_parameters(self.trigger, self.target, scope_for(self.target, day, self._zone, submitter)),
            business_date=day,
            priority=self.definition.priority,
            trigger=self.trigger,
            one_at_a_time=self.definition.overlap != "allow",
            submitter_id=self._actor.user.pk if self._actor else None,
            submitter_name=submitter,
        )

    def launch(self, instant: datetime, new: NewRun) -> int:
        """Inside a write transaction. Gives the run's id."""
        run_id = new.save().pk
        Tick.objects.create(
            trigger=self.trigger,
            instant=instant,
            until=instant,
            outcome=Outcome.STARTED,
            run_id=run_id,
            backfilled=self._actor is not None,
        )
        return run_id
