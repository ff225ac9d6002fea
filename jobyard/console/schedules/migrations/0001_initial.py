import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tree", "0002_built_in_objects"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "trigger",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tree.node",
                    ),
                ),
                ("next_at", models.DateTimeField(db_index=True, null=True)),
                ("since", models.DateTimeField()),
                ("fault", models.TextField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Tick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("instant", models.DateTimeField()),
                ("until", models.DateTimeField()),
                ("count", models.BigIntegerField(default=1, null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("missed", "Missed"),
                            ("overlap", "Skipped for overlap"),
                            ("disabled", "Skipped while disabled"),
                            ("unfit", "Parameters did not fit"),
                        ],
                        max_length=10,
                    ),
                ),
                ("run_id", models.BigIntegerField(null=True)),
                ("error", models.TextField(default="")),
                ("backfilled", models.BooleanField(default=False)),
                (
                    "trigger",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tree.node"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("run_id", None)),
                        fields=["trigger", "id"],
                        name="misses_of_a_trigger",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("trigger"),
                        models.F("instant"),
                        models.F("backfilled"),
                        name="one_tick_an_instant",
                    ),
                    models.UniqueConstraint(
                        models.F("trigger"),
                        models.F("instant"),
                        condition=models.Q(("run_id__isnull", False)),
                        name="one_run_an_instant",
                    ),
                ],
            },
        ),
    ]
