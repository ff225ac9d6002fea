"""Ways in which the steps of a run stop following one another. No step may swallow these."""

from dataclasses import dataclass

FAILURES = frozenset({"failed", "cancelled", "lost"})
CANCELLED = "The run was cancelled."


@dataclass(eq=False)
class Stop(BaseException):
    """Leaves the enclosing steps. `kind` is one of FAILURES, "break" or "exit"."""

    kind: str
    message: str = ""
    step: str = ""  # where it began


@dataclass(eq=False)
class Parked(BaseException):
    """Frees the slot; the run is resumed from its journal at the Unix time `until`."""

    until: float
    reason: str
    cancels_ignored: int


class Abandoned(BaseException):
    """This worker no longer owns the run, and must do nothing more for it."""
