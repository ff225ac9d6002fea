import subprocess
import sys

import pytest
from django.db import IntegrityError, connection, transaction

from jobyard.console.accounts.models import AuditEntry
from tests.support.databases import postgresql_server

__all__ = ["postgresql_server"]

CHANGES = ["UPDATE accounts_auditentry SET user_name = 'other'", "DELETE FROM accounts_auditentry"]
REPLACE = "INSERT OR REPLACE INTO accounts_auditentry SELECT * FROM accounts_auditentry"

ADD_A_USER = """
import django, tests.settings
tests.settings.DATABASES["default"] = {database!r}
django.setup()
from django.core.management import call_command
call_command("migrate", "accounts", verbosity=0)
from jobyard.console.accounts.users import add_first_admin
add_first_admin("a password")
"""


@pytest.mark.parametrize("statement", [*CHANGES, REPLACE])
def test_sqlite_refuses_to_change_the_trail(admin, statement):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        connection.cursor().execute(statement)


def test_postgresql_refuses_to_change_the_trail(postgresql_server):
    import psycopg

    server, name = postgresql_server, postgresql_server.create_database()
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": name, "HOST": "127.0.0.1"}
    database |= {"PORT": server.port, "USER": server.user, "PASSWORD": server.password}
    subprocess.run([sys.executable, "-c", ADD_A_USER.format(database=database)], check=True)
    with server.connect(name) as session:
        for statement in [*CHANGES, "TRUNCATE accounts_auditentry"]:
            with pytest.raises(psycopg.IntegrityError, match="append-only"):
                session.execute(statement)
        assert session.execute("SELECT action FROM accounts_auditentry").fetchall() == [("user.add",)]


@pytest.mark.parametrize("column", ["user_name", "action"])
def test_the_newest_entries_of_a_user_or_action_come_from_an_index(db, column):
    plan = AuditEntry.objects.filter(**{column: "x"}).order_by("-id")[:100].explain()
    assert "USING INDEX audit_of" in plan
    assert "TEMP B-TREE" not in plan
