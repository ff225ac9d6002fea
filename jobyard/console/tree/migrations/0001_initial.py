import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=30)),
                ("name", models.CharField(max_length=200)),
                ("path", models.TextField()),
                ("key", models.TextField(db_index=True)),
                ("inherits_rights", models.BooleanField(default=True)),
                ("deleted_at", models.DateTimeField(null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="children",
                        to="tree.node",
                    ),
                ),
            ],
            options={
                "permissions": [
                    ("view", "See the object and the states of its runs"),
                    ("read", "Read its definition and variables"),
                    ("logs", "Read the logs, parameters, results, errors and outputs of its runs"),
                    ("run", "Start it"),
                    ("operate", "Cancel, restart and skip"),
                    ("approve", "Approve other people's runs"),
                    ("edit", "Change it"),
                    ("create", "Add objects inside it"),
                    ("delete", "Remove it"),
                    ("grant", "Pass on the rights that one holds"),
                    ("audit", "Read its audit trail and effective rights"),
                    ("use", "Refer to it from a definition"),
                    ("host", "Save steps that reach a worker's own shell and files (queues only)"),
                ],
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("right", models.CharField(max_length=20)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="tree.node"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="backlinks", to="tree.node"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("definition", models.JSONField()),
                ("author_name", models.CharField(max_length=150)),
                ("author_had_host", models.BooleanField(default=False)),
                ("author_limits", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="tree.node",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="node",
            name="revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tree.revision"
            ),
        ),
        migrations.CreateModel(
            name="StoredValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("secret", "Secret"),
                            ("concealed", "Concealed"),
                            ("set_by_run", "Set By Run"),
                        ],
                        max_length=20,
                    ),
                ),
                ("data", models.BinaryField()),
                ("run_id", models.BigIntegerField(null=True)),
                ("changed_at", models.DateTimeField(auto_now=True)),
                (
                    "node",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stored_values",
                        to="tree.node",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UserGrant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "content_object",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="user_grants",
                        to="tree.node",
                    ),
                ),
                (
                    "permission",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission"),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Lineage",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "node", "source", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "node",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tree.node",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tree.node",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["source", "node"], name="heirs_of_a_source")],
            },
        ),
        migrations.CreateModel(
            name="GroupGrant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("group", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.group")),
                (
                    "permission",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="auth.permission"),
                ),
                (
                    "content_object",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="group_grants",
                        to="tree.node",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["group", "content_object", "permission"], name="grants_of_a_group")
                ],
                "unique_together": {("group", "permission", "content_object")},
            },
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                models.F("node"), models.F("number"), name="one_revision_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="node",
            constraint=models.UniqueConstraint(
                models.F("key"), condition=models.Q(("deleted_at", None)), name="one_object_a_path"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedvalue",
            constraint=models.UniqueConstraint(models.F("node"), models.F("name"), name="one_value_a_name"),
        ),
        migrations.AddIndex(
            model_name="usergrant",
            index=models.Index(fields=["user", "content_object", "permission"], name="grants_of_a_user"),
        ),
        migrations.AlterUniqueTogether(
            name="usergrant",
            unique_together={("user", "permission", "content_object")},
        ),
    ]
