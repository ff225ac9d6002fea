"""Says what holds a run back, naming only what the viewer may see."""

import functools
from dataclasses import dataclass
from typing import Any

from jobyard.console.accounts.actors import Actor
from jobyard.console.runs.admission import locks
from jobyard.console.runs.admission.queues import Gates
from jobyard.console.runs.admission.values import value_of
from jobyard.console.runs.models import Lock, RuleMember, Run, State
from jobyard.console.tree.models import Node
from jobyard.steps.values import to_text

LONGEST_VALUE = 200


@dataclass(frozen=True)
class Blockage:
    """Each part is None if the viewer may not see it."""

    run_id: int | None
    rule: Node | None
    is_trigger: bool = False
    parameter: str | None = None
    value: str | None = None

    def data(self) -> dict[str, Any]:
        rule = self.rule and self.rule.path
        return {"run": self.run_id, "rule": rule, "property": self.parameter, "value": self.value}

    def __str__(self) -> str:
        other = f"run {self.run_id}" if self.run_id else "another run"
        if self.is_trigger:
            return f"{other} of the same trigger"
        value = "" if self.value is None else f" ({self.parameter} = {self.value})"
        return f"{other}, under {self.rule.path if self.rule else 'an incompatibility'}{value}"


class Explainer:
    """For one reply: it remembers what it has looked up, so a list of runs in one line costs little."""

    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self._node = functools.cache(self._permitted_node)
        self._run = functools.cache(self._visible_run)
        self._holders: dict[tuple[int, int, str], int | None] = {}

    def data(self, run: Run) -> dict[str, Any]:
        blockage = self.blockage(run)
        return {
            "waiting_for": str(blockage) if blockage else self.queue_wait(run) or run.waiting_for or None,
            "blocked_by": blockage and blockage.data(),
        }

    def blockage(self, run: Run) -> Blockage | None:
        if run.state != State.BLOCKED or run.blocker_id is None or run.blocking_rule_id is None:
            return None
        rule = self._node(run.blocking_rule_id, "view")
        lock = Lock.objects.filter(run=run, rule=run.blocking_rule_id).first()
        if lock is None:
            return Blockage(self._run(run.blocker_id), rule, run.blocking_rule_id == run.trigger_id)
        other = self._run(self._holder(run, lock) or run.blocker_id)
        return Blockage(other, rule, False, *self.compared(run, lock))

    def compared(self, run: Run, lock: Lock) -> tuple[str | None, str | None]:
        """The run's own parameter and its value."""
        if lock.value == Lock.WHOLE or not self._node(run.node_id, "logs"):
            return None, None
        members = RuleMember.objects.filter(rule=lock.rule_id, node=run.node_id)
        name = members.values_list("parameter", flat=True).first() or ""
        return name, to_text(value_of(run.parameters, name))[:LONGEST_VALUE]

    def queue_wait(self, run: Run) -> str | None:
        gate = self._gates.of(run) if run.state == State.QUEUED else None
        if not gate or not (obstacle := self._gates.obstacle(gate)):
            return None
        queue = self._node(gate.pk, "view")
        return f"{f'the queue {queue.path}' if queue else 'its queue'}, which is {obstacle}"

    @functools.cached_property
    def _gates(self) -> Gates:
        return Gates()

    def _holder(self, run: Run, lock: Lock) -> int | None:
        """More telling than the waiter just ahead, which is what the run itself points at."""
        if run.parent_id:
            return locks.holder(lock, locks.ancestors_of(run))
        key = lock.rule_id, lock.member_id, lock.value
        if key not in self._holders:
            self._holders[key] = locks.holder(lock, [])
        return self._holders[key]

    def _permitted_node(self, node_id: int, right: str) -> Node | None:
        return Node.objects.filter(pk=node_id).permitted(self._actor, right).first()

    def _visible_run(self, run_id: int) -> int | None:
        return run_id if Run.objects.permitted(self._actor).filter(pk=run_id).exists() else None
