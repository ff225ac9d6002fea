"""What the interpreter needs from the server that it runs for."""

from typing import Protocol

from jobyard.steps.callbacks import CallbackStore
from jobyard.steps.context import Connection, Host
from jobyard.steps.interpreter.journal import Storage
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

    def set_variable(self, reference: str, name: str, value: Value) -> None: ...
