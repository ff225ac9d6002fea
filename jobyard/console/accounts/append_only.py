"""Triggers by which the database itself refuses to change or remove an audit entry."""

from django.apps.registry import Apps
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_TABLE = "accounts_auditentry"
_MESSAGE = "'The audit trail is append-only.'"
_ABORT = f"BEGIN SELECT RAISE(ABORT, {_MESSAGE}); END"

_STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER audit_no_update BEFORE UPDATE ON {_TABLE} {_ABORT}",
        f"CREATE TRIGGER audit_no_delete BEFORE DELETE ON {_TABLE} {_ABORT}",
        # INSERT OR REPLACE removes a row without firing the trigger above.
        f"CREATE TRIGGER audit_no_replace BEFORE INSERT ON {_TABLE} "
        f"WHEN EXISTS (SELECT 1 FROM {_TABLE} WHERE id = NEW.id) {_ABORT}",
    ],
    "postgresql": [
        "CREATE OR REPLACE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = {_MESSAGE}; END $$",
        f"CREATE TRIGGER audit_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {_TABLE} "
        "FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse()",
    ],
}


def add_triggers(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in _STATEMENTS[editor.connection.vendor]:
        editor.execute(statement, None)
