from django.db import models
from django.db.models import Q

from jobyard.console.tree.models import Node


class Plan(models.Model):
    """Where a trigger stands in its schedule."""

    trigger = models.OneToOneField(Node, models.CASCADE, primary_key=True, related_name="+")
    next_at = models.DateTimeField(null=True, db_index=True)  # None while paused, and after the last time
    since = models.DateTimeField()  # apart from `next_at`, no time up to this one is owed
    fault = models.TextField(default="")  # with one, `next_at` is only when to try again


class Outcome(models.TextChoices):
    STARTED = "started"
    MISSED = "missed"
    OVERLAP = "overlap", "Skipped for overlap"
    DISABLED = "disabled", "Skipped while disabled"
    UNFIT = "unfit", "Parameters did not fit"


class Tick(models.Model):
    """What became of a planned time. A stretch of times that started nothing, for one reason, is one row."""

    trigger = models.ForeignKey(Node, models.PROTECT, related_name="+")
    instant = models.DateTimeField()
    until = models.DateTimeField()  # the last time of the stretch
    count = models.BigIntegerField(null=True, default=1)  # None: too many to count
    outcome = models.CharField(max_length=10, choices=Outcome)
    run_id = models.BigIntegerField(null=True)
    error = models.TextField(default="")
    backfilled = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["trigger", "id"], name="misses_of_a_trigger", condition=Q(run_id=None))
        ]
        constraints = [
            models.UniqueConstraint("trigger", "instant", "backfilled", name="one_tick_an_instant"),
            models.UniqueConstraint(
                "trigger", "instant", name="one_run_an_instant", condition=Q(run_id__isnull=False)
            ),
        ]
