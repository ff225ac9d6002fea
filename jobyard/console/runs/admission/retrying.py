"""Restarting a failed run without being asked."""

import logging
from datetime import timedelta

from django.utils import timezone

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.console.runs.models import Run, State
from jobyard.console.runs.restarting import Restart, carry_on
from jobyard.steps.problems import Invalid

logger = logging.getLogger(__name__)

RETRIER = "Automatic retry"


def retry_if_due(ended: Run) -> None:
    if ended.state != State.FAILED or ended.retry >= ended.retries:
        return
    old = Run.objects.get(pk=ended.pk)  # the caller's copy is from before the run failed
    if old.cancel_requests or not old.started_at or not old.node.definition.get("enabled", True):
        return
    columns = {"retries": old.retries, "retry": old.retry + 1, "retry_delay": old.retry_delay}
    wake_at = timezone.now() + timedelta(seconds=old.retry_delay)
    timing = {"state": State.SCHEDULED, "wake_at": wake_at} if old.retry_delay else {}
    try:
        with write_transaction():
            new = carry_on(old, Restart(), RETRIER, **columns, **timing)
    except Invalid as error:
        logger.warning("Run %s is not retried: %s", old.pk, error)
        return
    actor = Actor(User(username=old.submitter_name), f"run {old.pk}")
    audit.record(actor, "run.retry", old.path, old.node_id, run=new.pk, restart_of=old.pk, retry=new.retry)
