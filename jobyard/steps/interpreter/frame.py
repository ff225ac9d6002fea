"""Where in a run a sequence of steps stands."""

import math
from dataclasses import dataclass

from jobyard.steps.interpreter.journal import Entry


@dataclass(slots=True)
class Frame:
    parent: "Frame | None" = None
    owner: Entry | None = None  # the attempt of the step that holds the sequence
    since: int = 0  # entries numbered below this belong to an earlier pass
    iteration: str = ""
    deadline: float = math.inf
    overdue: tuple[str, str] = ("", "")  # the message and the step to blame at the deadline
    cancels_ignored: int = 0
