import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tree", "0002_built_in_objects"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="InstanceCounter",
            fields=[
                (
                    "template",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tree.node",
                    ),
                ),
                ("last", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="QueueGate",
            fields=[
                (
                    "queue",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tree.node",
                    ),
                ),
                ("limit", models.IntegerField(null=True)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "mode",
                    models.CharField(
                        choices=[("open", "Open"), ("paused", "Paused"), ("draining", "Draining")],
                        default="open",
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RuleMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("parameter", models.CharField(max_length=100)),
                ("self_incompatible", models.BooleanField()),
                (
                    "node",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tree.node"
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="tree.node"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField()),
                ("path", models.TextField()),
                ("awaited", models.BooleanField(default=False)),
                ("member", models.BigIntegerField(null=True)),
                ("one_at_a_time", models.BooleanField(default=False)),
                ("first_run_id", models.BigIntegerField(null=True)),
                ("restarted_by", models.CharField(default="", max_length=150)),
                ("reason", models.TextField(default="")),
                ("submitter_name", models.CharField(max_length=150)),
                ("idempotency_key", models.CharField(max_length=200, null=True)),
                ("request_digest", models.CharField(default="", max_length=64)),
                ("business_date", models.DateField()),
                ("priority", models.SmallIntegerField(default=0)),
                ("parameters", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("scheduled", "Scheduled"),
                            ("held", "Held"),
                            ("blocked", "Blocked"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("warning", "Warning"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                            ("expired", "Expired"),
                            ("lost", "Lost"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("wake_at", models.DateTimeField(null=True)),
                ("waiting_for", models.TextField(default="")),
                ("woken", models.BooleanField(default=False)),
                ("worker", models.CharField(default="", max_length=200)),
                ("epoch", models.IntegerField(default=0)),
                ("recoveries", models.SmallIntegerField(default=0)),
                ("cancel_requests", models.SmallIntegerField(default=0)),
                ("blocker_id", models.BigIntegerField(null=True)),
                ("blocking_rule_id", models.BigIntegerField(null=True)),
                ("gated_by", models.BigIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("retries", models.SmallIntegerField(default=0)),
                ("retry", models.SmallIntegerField(default=0)),
                ("retry_delay", models.FloatField(default=0)),
                ("log_size", models.BigIntegerField(default=0)),
                ("warnings", models.BigIntegerField(default=0)),
                ("ignored_errors", models.BigIntegerField(default=0)),
                ("forced_steps", models.IntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("failed_step", models.TextField(default="")),
                ("outputs", models.JSONField(default=dict)),
                (
                    "node",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="tree.node",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="runs.run",
                    ),
                ),
                (
                    "restart_of",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="restarts",
                        to="runs.run",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tree.revision",
                    ),
                ),
                (
                    "submitter",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "trigger",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="triggered",
                        to="tree.node",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LoopItems",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "run",
                        "loop",
                        "position",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("loop", models.BigIntegerField()),
                ("position", models.BigIntegerField()),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogChunk",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "run", "stop", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("stop", models.BigIntegerField()),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("self_incompatible", models.BooleanField()),
                ("value", models.CharField(max_length=64)),
                ("line", models.BigIntegerField()),
                ("ticket", models.BigIntegerField(db_index=True)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tree.node",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tree.node",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="locks", to="runs.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Callback",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("number", models.BigIntegerField()),
                ("open_until", models.FloatField()),
                ("cancels_ignored", models.SmallIntegerField()),
                ("answer", models.BinaryField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunValue",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "run", "name", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        choices=[
                            ("parameters", "Parameters"),
                            ("variables", "Variables"),
                            ("values", "Values"),
                            ("outputs", "Outputs"),
                            ("aims", "Aims"),
                        ],
                        max_length=20,
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StepAttempt",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "run", "number", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("key", models.TextField()),
                ("name", models.TextField()),
                ("type", models.TextField()),
                ("iteration", models.TextField()),
                ("attempt", models.IntegerField()),
                ("state", models.CharField(max_length=10)),
                ("started_at", models.FloatField(null=True)),
                ("finished_at", models.FloatField(null=True)),
                ("error", models.TextField()),
                ("ignored", models.BooleanField()),
                ("reused", models.BooleanField()),
                ("forced", models.TextField()),
                ("log_start", models.BigIntegerField()),
                ("log_end", models.BigIntegerField(null=True)),
                ("private", models.BinaryField(null=True)),
                ("masked_result", models.BinaryField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attempts",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["node", "id"], name="runs_of_a_job"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["state", "id"], name="runs_in_a_state"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("state", "queued")),
                fields=["state", "gated_by", "-priority", "id"],
                name="runs_in_line",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("blocker_id__isnull", False)), fields=["blocker_id"], name="runs_behind"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(
                    ("expires_at__isnull", False), ("finished_at", None), ("started_at", None)
                ),
                fields=["expires_at"],
                name="runs_that_expire",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("finished_at", None), ("trigger__isnull", False)),
                fields=["trigger", "finished_at", "id"],
                name="open_runs_of_a_trigger",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(
                    ("finished_at", None), ("first_run_id__isnull", False), ("trigger__isnull", False)
                ),
                fields=["trigger", "first_run_id"],
                name="open_restarts_of_a_trigger",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(
                    ("finished_at", None), ("started_at__isnull", False), ("trigger__isnull", False)
                ),
                fields=["trigger", "started_at"],
                name="started_runs_of_a_trigger",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("trigger__isnull", False)),
                fields=["trigger", "id"],
                name="runs_of_a_trigger",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("wake_at__isnull", False)), fields=["wake_at"], name="runs_asleep"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("parent__isnull", False)),
                fields=["parent", "id"],
                name="runs_of_a_parent",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("awaited", True)), fields=["parent", "awaited"], name="runs_awaited"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                models.F("restart_of"),
                condition=models.Q(("restart_of__isnull", False)),
                name="one_restart_a_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                models.F("submitter"),
                models.F("idempotency_key"),
                condition=models.Q(("idempotency_key__isnull", False)),
                name="one_run_a_key",
            ),
        ),
        migrations.AddIndex(
            model_name="lock",
            index=models.Index(fields=["rule", "line", "value", "member", "ticket"], name="line_for_a_value"),
        ),
        migrations.AddIndex(
            model_name="lock",
            index=models.Index(fields=["rule", "line", "member", "ticket"], name="line_for_a_rule"),
        ),
        migrations.AddConstraint(
            model_name="callback",
            constraint=models.UniqueConstraint(
                models.F("run"), models.F("number"), name="one_callback_an_attempt"
            ),
        ),
        migrations.AddIndex(
            model_name="stepattempt",
            index=models.Index(fields=["run", "key", "number"], name="attempts_of_a_step"),
        ),
    ]
