"""What Start Jobs asks of the server, and what it learns."""

from dataclasses import dataclass, field

from jobyard.steps.values import Value

MOST_CHILDREN = 1_000
TASKS = "orchestratortasks"  # the folded name under which the results of Start Jobs steps are gathered


@dataclass(frozen=True)
class Wanted:
    """One job by `reference`, or all whose names start with `prefix`."""

    reference: str | None
    prefix: str | None
    parameters: dict[str, Value]


@dataclass(frozen=True)
class StartRequest:
    wanted: list[Wanted]
    background: bool
    reset_origin: bool
    suffix: str | None  # set if they are instances of a template
    suffix_parameter: str | None


@dataclass(frozen=True)
class Child:
    name: str
    run_id: int | None  # None if it could not start
    state: str
    finished: bool
    error: str = ""
    details: dict[str, Value] = field(default_factory=dict)  # `outputs` and `jobMetrics`, if they may be read
