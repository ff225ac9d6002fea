"""What a running step can ask of the worker and the server."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, Protocol

from jobyard.steps.callbacks import Callback
from jobyard.steps.children import Child, StartRequest
from jobyard.steps.contract import ConnectionSettings
from jobyard.steps.values import Value

# A step sets this key of its progress once running it again from the top repeats nothing.
RESUMABLE = "resumable"


class ProcessWatch(Protocol):
    """Ends a step's processes if the worker dies."""

    def watch(self, pid: int, marker: str) -> None: ...

    def release(self, pid: int) -> None: ...


@dataclass(frozen=True)
class Host:
    """The machine that a run is on."""

    private_directory: Path  # Jobyard's home, resolved; no file step may enter it
    worker: str  # unique to this worker process, so that what it left behind can be found
    processes: ProcessWatch
    run_as: str | None = None  # the OS user that the run's queue names


@dataclass(frozen=True)
class Connection:
    path: str
    settings: ConnectionSettings  # with its secrets
    may_be_local: bool  # whoever saved it held `host`


class Output(Protocol):
    """One stream of text into the log, masked across the borders of its writes."""

    def write(self, text: str) -> None: ...

    def close(self) -> None: ...


class Context(Protocol):
    """Call these from the step's own thread only."""

    @property
    def run_id(self) -> int: ...

    @property
    def host(self) -> Host: ...

    @property
    def progress(self) -> dict[str, Value]:
        """Kept while the step is parked; it is run again from the top on waking."""

    @property
    def author_had_host(self) -> bool: ...

    @property
    def callback(self) -> Callback | None:
        """Set if the step's inputs say `has_callback`."""

    def log(self, line: str) -> None: ...

    def output(self) -> Output: ...

    def tick(self) -> None:
        """Stores pending log text, and raises if the step must stop (cancel, timeout).

        Long work calls this every 20 ms or so, and cleans up whatever it raises, `BaseException` too.
        """

    def render(self, field: str) -> Any:
        """The value of a deferred field."""

    def warn(self, message: str) -> None:
        """Makes the step end in `warning` rather than `succeeded`."""

    def sleep_until(self, when: float, reason: str) -> None:
        """Returns at the Unix time `when`, or parks the run until then if that is not soon."""

    def park(self, reason: str, until: float = ...) -> NoReturn:
        """Frees the slot until the run is woken, perhaps for nothing, or until the Unix time `until`."""

    def connection(self, reference: str, type_key: str) -> Connection: ...

    def run_children(self, request: StartRequest) -> list[Child]:
        """Starts those that this step has yet to start, and says how all are doing."""

    def set_value(self, name: str, value: Value) -> None: ...

    def set_variable(self, reference: str, name: str, value: Value) -> None: ...
