"""Writes the audit trail. Call it inside the transaction that makes the change."""

from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import AuditEntry


def record(actor: Actor, action: str, subject: str, object_id: int | None = None, **details: Any) -> None:
    entry(actor, action, subject, object_id, **details).save()


def entry(
    actor: Actor, action: str, subject: str, object_id: int | None = None, **details: Any
) -> AuditEntry:
    """Not yet saved, so that many can be written at once."""
    return AuditEntry(
        user_name=actor.name,
        via=actor.via,
        action=action,
        subject=subject,
        object_id=object_id,
        details=details,
    )
