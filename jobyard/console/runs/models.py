from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.tree.models import Node, Revision, permission_filter


class State(models.TextChoices):
    SCHEDULED = "scheduled"
    HELD = "held"
    BLOCKED = "blocked"
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    WARNING = "warning"
    FAILED = "failed"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    LOST = "lost"


RESTARTABLE = frozenset({State.FAILED, State.CANCELLED, State.LOST})


class RunQuerySet(models.QuerySet["Run"]):
    def permitted(self, actor: Actor, right: str = "view", *, listing: bool = False) -> Self:
        """Rights on a run are those on its job, even after the job is deleted."""
        return (
            self.all()
            if actor.is_admin
            else self.filter(permission_filter(actor, right, "node", listing=listing))
        )


class Run(models.Model):
    node = models.ForeignKey(Node, models.PROTECT, related_name="runs", db_index=False)
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+", db_index=False)
    name = models.TextField()
    path = models.TextField()  # the job's, when the run was submitted
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children", db_index=False)
    restart_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="restarts", db_index=False
    )
    first_run_id = models.BigIntegerField(null=True)  # where a chain of restarts began
    restarted_by = models.CharField(max_length=150, default="")
    reason = models.TextField(default="")  # for the restart
    submitter = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    submitter_name = models.CharField(max_length=150)
    idempotency_key = models.CharField(max_length=200, null=True)
    request_digest = models.CharField(max_length=64, default="")
    business_date = models.DateField()
    priority = models.SmallIntegerField(default=0)
    parameters = models.JSONField(default=dict)  # masked; the true ones are a RunValue

    state = models.CharField(max_length=10, choices=State)
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    wake_at = models.DateTimeField(null=True)
    waiting_for = models.TextField(default="")
    worker = models.CharField(max_length=200, default="")
    epoch = models.IntegerField(default=0)  # raised by each claim; a worker's writes must match it
    recoveries = models.SmallIntegerField(default=0)  # workers that died under it since it last parked
    cancel_requests = models.SmallIntegerField(default=0)

    log_size = models.BigIntegerField(default=0)
    warnings = models.BigIntegerField(default=0)
    ignored_errors = models.BigIntegerField(default=0)
    forced_steps = models.IntegerField(default=0)
    error = models.TextField(default="")
    failed_step = models.TextField(default="")
    outputs = models.JSONField(default=dict)  # masked

    objects = RunQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["node", "id"], name="runs_of_a_job"),
            models.Index(fields=["state", "id"], name="runs_in_a_state"),
            models.Index(
                fields=["state", "-priority", "id"], name="runs_in_line", condition=Q(state="queued")
            ),
            models.Index(fields=["wake_at"], name="runs_asleep", condition=Q(wake_at__isnull=False)),
            models.Index(fields=["parent", "id"], name="runs_of_a_parent", condition=Q(parent__isnull=False)),
        ]
        constraints = [
            models.UniqueConstraint(
                "restart_of", name="one_restart_a_run", condition=Q(restart_of__isnull=False)
            ),
            models.UniqueConstraint(
                "submitter",
                "idempotency_key",
                name="one_run_a_key",
                condition=Q(idempotency_key__isnull=False),
            ),
        ]

    @property
    def is_finished(self) -> bool:
        return self.finished_at is not None


class RunValue(models.Model):
    """True values, kept apart from the run's row because they may be large and secret."""

    class Name(models.TextChoices):
        PARAMETERS = "parameters"
        VARIABLES = "variables"  # as frozen at the start, with the secrets to mask
        VALUES = "values"  # set by steps
        OUTPUTS = "outputs"

    pk = models.CompositePrimaryKey("run", "name")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=20, choices=Name)
    data = models.BinaryField()  # see sealing


class StepAttempt(models.Model):
    """A row of the journal. See `jobyard.steps.interpreter.journal.Entry`; times are Unix times."""

    pk = models.CompositePrimaryKey("run", "number")
    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts", db_index=False)
    number = models.BigIntegerField()
    key = models.TextField()  # the folded name
    name = models.TextField()
    type = models.TextField()
    iteration = models.TextField()
    attempt = models.IntegerField()
    state = models.CharField(max_length=10)
    started_at = models.FloatField(null=True)
    finished_at = models.FloatField(null=True)
    error = models.TextField()
    ignored = models.BooleanField()
    reused = models.BooleanField()
    forced = models.TextField()
    log_start = models.BigIntegerField()
    log_end = models.BigIntegerField(null=True)
    private = models.BinaryField(null=True)  # result, progress and notes; see sealing
    masked_result = models.BinaryField(null=True)  # only if `private` is sealed

    class Meta:
        indexes = [models.Index(fields=["run", "key", "number"], name="attempts_of_a_step")]


class LoopItems(models.Model):
    """A chunk of the items that a loop fixed when it started."""

    pk = models.CompositePrimaryKey("run", "loop", "position")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    loop = models.BigIntegerField()
    position = models.BigIntegerField()
    data = models.BinaryField()  # see sealing


class LogChunk(models.Model):
    """Whole UTF-8 characters, masked already, from byte `start` up to `stop` of the log."""

    pk = models.CompositePrimaryKey("run", "stop")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    start = models.BigIntegerField()
    stop = models.BigIntegerField()
    data = models.BinaryField()
