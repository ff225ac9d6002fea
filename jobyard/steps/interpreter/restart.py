"""What a restarted run takes over from the one that failed."""

from dataclasses import replace

from jobyard.steps.interpreter.journal import Checkpoint
from jobyard.steps.problems import Invalid
from jobyard.steps.program import Program, flatten


def carry_over(old: Checkpoint) -> Checkpoint:
    latest = {key: replace(entry, reused=True, log_start=0, log_end=0) for key, entry in old.latest.items()}
    return replace(old, latest=latest, log_size=0)


def force(checkpoint: Checkpoint, step: str, state: str, reason: str) -> None:
    """Lets an operator's word stand in for the failed step."""
    entry = checkpoint.latest[step.casefold()]
    entry.state, entry.forced, entry.error, entry.reused = state, reason, "", False
    if state == "skipped":
        entry.result = None


def check_compatible(old: Program, new: Program, checkpoint: Checkpoint) -> None:
    """Refuses a revision in which work that is done could not be recognised, and would be repeated."""
    before, after = _places(old), _places(new)
    for step in flatten(old.steps):
        entry = checkpoint.latest.get(step.key)
        if entry is None or entry.state == "skipped" or (entry.is_failure and not step.branches):
            continue
        if before[step.key] != after.get(step.key):
            raise Invalid.at(
                "revision",
                f"Step '{entry.name}' has run, but in the latest revision it is renamed, moved, removed "
                "or of another type. Restart on the original revision, or start a new run.",
            )


def _places(program: Program) -> dict[str, tuple[str, ...]]:
    """Each step's type, and the step and branch that hold it."""
    places: dict[str, tuple[str, ...]] = {step.key: (step.type.key,) for step in program.steps}
    for parent in flatten(program.steps):
        for branch, children in parent.branches.items():
            places.update({child.key: (child.type.key, parent.key, branch) for child in children})
    return places
