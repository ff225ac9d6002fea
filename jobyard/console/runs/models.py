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
    awaited = models.BooleanField(default=False)  # its parent waits for it to end
    member = models.BigIntegerField(null=True)  # the number of its row in the journal of its set
    restart_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="restarts", db_index=False
    )
    trigger = models.ForeignKey(Node, models.PROTECT, null=True, related_name="triggered", db_index=False)
    one_at_a_time = models.BooleanField(default=False)  # it is blocked while another run of its trigger is on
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
    woken = models.BooleanField(default=False)  # news came while it was running, so it must not sleep
    worker = models.CharField(max_length=200, default="")
    epoch = models.IntegerField(default=0)  # raised by each claim; a worker's writes must match it
    recoveries = models.SmallIntegerField(default=0)  # workers that died under it since it last parked
    cancel_requests = models.SmallIntegerField(default=0)

    blocker_id = models.BigIntegerField(null=True)  # while blocked: the run that it stands behind
    blocking_rule_id = models.BigIntegerField(null=True)  # an incompatibility, or its trigger
    gated_by = models.BigIntegerField(default=0)  # while queued: the queue that turned it back, if any
    due_at = models.DateTimeField(null=True)  # while held: the time that it was scheduled for
    expires_at = models.DateTimeField(null=True)  # unless it has started by then
    retries = models.SmallIntegerField(default=0)  # automatic ones that it may have in all
    retry = models.SmallIntegerField(default=0)  # which of them it is
    retry_delay = models.FloatField(default=0)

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
                fields=["state", "gated_by", "-priority", "id"],
                name="runs_in_line",
                condition=Q(state="queued"),
            ),
            models.Index(fields=["blocker_id"], name="runs_behind", condition=Q(blocker_id__isnull=False)),
            models.Index(
                fields=["expires_at"],
                name="runs_that_expire",
                condition=Q(expires_at__isnull=False, started_at=None, finished_at=None),
            ),
            models.Index(
                fields=["trigger", "finished_at", "id"],
                name="open_runs_of_a_trigger",
                condition=Q(trigger__isnull=False, finished_at=None),
            ),
            models.Index(
                fields=["trigger", "first_run_id"],
                name="open_restarts_of_a_trigger",
                condition=Q(trigger__isnull=False, first_run_id__isnull=False, finished_at=None),
            ),
            models.Index(
                fields=["trigger", "started_at"],
                name="started_runs_of_a_trigger",
                condition=Q(trigger__isnull=False, started_at__isnull=False, finished_at=None),
            ),
            models.Index(
                fields=["trigger", "id"], name="runs_of_a_trigger", condition=Q(trigger__isnull=False)
            ),
            models.Index(fields=["wake_at"], name="runs_asleep", condition=Q(wake_at__isnull=False)),
            models.Index(fields=["parent", "id"], name="runs_of_a_parent", condition=Q(parent__isnull=False)),
            models.Index(fields=["parent", "awaited"], name="runs_awaited", condition=Q(awaited=True)),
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


class RuleMember(models.Model):
    """A member of an incompatibility's current revision, in a form that a claim can look up."""

    rule = models.ForeignKey(Node, models.CASCADE, related_name="+")
    node = models.ForeignKey(Node, models.CASCADE, related_name="+")
    parameter = models.CharField(max_length=100)  # empty in a global rule
    self_incompatible = models.BooleanField()


class Lock(models.Model):
    """A run's hold on one value of an incompatibility, or its place in the line for it."""

    WHOLE = ""  # the value that conflicts with all others
    HELD, COMMON_LINE = -1, 0  # any other line is that of the children of the run with this id

    run = models.ForeignKey(Run, models.CASCADE, related_name="locks")
    rule = models.ForeignKey(Node, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Node, models.CASCADE, related_name="+", db_index=False)
    self_incompatible = models.BooleanField()
    value = models.CharField(max_length=64)  # a digest
    line = models.BigIntegerField()
    ticket = models.BigIntegerField(db_index=True)  # the order of arrival; the same for all locks of a run

    class Meta:
        indexes = [
            models.Index(fields=["rule", "line", "value", "member", "ticket"], name="line_for_a_value"),
            models.Index(fields=["rule", "line", "member", "ticket"], name="line_for_a_rule"),
        ]


class QueueGate(models.Model):
    """What a queue restricts, if anything: from its current revision, and from an operator."""

    class Mode(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        DRAINING = "draining"

    queue = models.OneToOneField(Node, models.CASCADE, primary_key=True, related_name="+")
    limit = models.IntegerField(null=True)
    enabled = models.BooleanField(default=True)
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.OPEN)


class InstanceCounter(models.Model):
    """Numbers the instances of a template that Start Jobs starts."""

    template = models.OneToOneField(Node, models.CASCADE, primary_key=True, related_name="+")
    last = models.BigIntegerField(default=0)

    @classmethod
    def next_for(cls, template: Node) -> int:
        """Inside a write transaction."""
        counter = cls.objects.get_or_create(template=template)[0]
        counter.last += 1
        counter.save(update_fields=["last"])
        return counter.last


class RunValue(models.Model):
    """True values, kept apart from the run's row because they may be large and secret."""

    class Name(models.TextChoices):
        PARAMETERS = "parameters"
        VARIABLES = "variables"  # as frozen at the start, with the secrets to mask
        VALUES = "values"  # set by steps
        OUTPUTS = "outputs"
        AIMS = "aims"  # parameters for the members of a set; see aiming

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


class Callback(models.Model):
    """The one-time URL of a step's attempt, and what was sent to it."""

    digest = models.CharField(max_length=64, primary_key=True)  # of its token
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    number = models.BigIntegerField()  # the attempt's
    open_until = models.FloatField()  # a Unix time
    cancels_ignored = models.SmallIntegerField()  # a step under `always` outlives the first cancel
    answer = models.BinaryField(null=True)  # see sealing

    class Meta:
        constraints = [models.UniqueConstraint("run", "number", name="one_callback_an_attempt")]


class LogChunk(models.Model):
    """Whole UTF-8 characters, masked already, from byte `start` up to `stop` of the log."""

    pk = models.CompositePrimaryKey("run", "stop")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    start = models.BigIntegerField()
    stop = models.BigIntegerField()
    data = models.BinaryField()
