"""What the interpreter needs from the server that it runs for."""

from typing import Protocol

from jobyard.steps.callbacks import CallbackStore
from jobyard.steps.children import Child, StartRequest
from jobyard.steps.context import Connection, Host
from jobyard.steps.interpreter.journal import Entry, Storage
from jobyard.steps.values import Value


class Server(Storage, Protocol):
    @property
    def run_id(self) -> int: ...

    @property
    def host(self) -> Host: ...

    @property
    def cancel_requests(self) -> int:
        """How often the run was cancelled. Read very often, so it must cost nothing."""

    @property
    def stopping(self) -> bool:
        """Whether to park before the next step."""

    @property
    def author_had_host(self) -> bool: ...

    @property
    def callbacks(self) -> CallbackStore: ...

    def connection(self, reference: str, type_key: str) -> Connection: ...

    def run_children(self, request: StartRequest, entry: Entry) -> list[Child]:
        """Keeps them under `children` in the entry's progress, which is stored as they start."""

    def stop_children(self) -> bool:
        """Cancels the runs that this one waits for. Gives whether any has yet to end."""

    def set_variable(self, reference: str, name: str, value: Value) -> None: ...
