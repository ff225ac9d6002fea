"""Loops over the files in a directory of the worker."""

import glob
import json
import subprocess
import sys
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from jobyard.steps import blocking
from jobyard.steps.context import Context
from jobyard.steps.contract import Each, Effect, Inputs, Syntax, step
from jobyard.steps.errors import MacroError, StepError
from jobyard.steps.fields import ItemName
from jobyard.steps.language.macros import Macro, as_text, sole_macro, split
from jobyard.steps.language.paths import FilePath, host_path
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.language.sizes import joined
from jobyard.steps.processes import listing
from jobyard.steps.processes.account import Account, find_account
from jobyard.steps.processes.listing import Found, ListingError, Search
from jobyard.steps.values import Value

MOST_FILES = 5_000_000  # they are sorted in memory
_LONGEST_PATTERN = 1_000

_ORDERS: dict[str, Callable[[Found], Any]] = {
    "name": lambda file: file.path,
    "oldest": lambda file: (file.modified_ns, file.path),
    "newest": lambda file: (-file.modified_ns, file.path),
}


class _PatternTemplate:
    """A value is matched literally, unless it is the whole pattern or raw()."""

    def __init__(self, text: str, written_with: Mapping[str, Any]) -> None:
        self._parts = split(text)
        self._sole = sole_macro(self._parts, typed=True)
        self.uses = Uses.of(part.uses for part in self._parts if not isinstance(part, str))
        if all(isinstance(part, str) for part in self._parts):
            _check_pattern(self.render(Scope({})))

    def render(self, scope: Scope) -> str:
        if self._sole:
            return as_text(self._sole.evaluate(scope))
        return joined(part if isinstance(part, str) else _piece(part, scope) for part in self._parts)


def _piece(macro: Macro, scope: Scope) -> str:
    text = as_text(macro.evaluate(scope))
    return text if macro.splice == "raw" else glob.escape(text)


def _check_pattern(pattern: str) -> str:
    if "/" in pattern:
        raise MacroError("A pattern matches a file's name, so it has no '/'. Use 'directory' or 'recursive'.")
    if not 0 < len(pattern) <= _LONGEST_PATTERN:
        raise MacroError(f"A pattern has 1 to {_LONGEST_PATTERN:,} characters. Use * for all files.")
    return pattern


class ForEachFileInputs(Inputs):
    directory: FilePath
    """The directory to look in."""
    pattern: Annotated[str, AfterValidator(_check_pattern), Syntax(_PatternTemplate)] = "*"
    """Which names match, such as `*.csv`. Hidden files match only a pattern that starts with a dot."""
    recursive: bool = False
    """Whether to look in subdirectories too."""
    order: Literal["name", "oldest", "newest"] = "name"
    """By path, or by the time of the last change."""
    as_: ItemName = "file"
    if_none: Literal["continue", "warn", "fail"] = "continue"
    """What to do if no file matches."""


@step(
    "for_each_file",
    title="For Each File",
    category="Flow",
    icon="files",
    effect=Effect.REPEATABLE,
    needs_host=True,
    branches=("steps",),
    loops=True,
)
def for_each_file(inputs: ForEachFileInputs, context: Context) -> Each:
    """Runs its steps once for each matching file in a directory.

    Each item has `path`, `name`, `stem`, `extension`, `directory`, `size` and `modified`.
    """
    host = context.host
    directory = str(host_path(inputs.directory, host))
    search = Search(directory, inputs.pattern, inputs.recursive, str(host.private_directory), MOST_FILES)
    account = find_account(host.run_as)
    try:
        files = (
            _find_as(account, search, context) if account.switch else listing.find_files(search, context.tick)
        )
    except ListingError as error:
        raise StepError(str(error)) from None
    if not files:
        message = f"No file in '{directory}' matches '{inputs.pattern}'."
        if inputs.if_none == "fail":
            raise StepError(message)
        (context.warn if inputs.if_none == "warn" else context.log)(message)
    files.sort(key=_ORDERS[inputs.order])
    return Each(map(_record, files))


def _find_as(account: Account, search: Search, context: Context) -> list[Found]:
    """In a process of that user, so that the system itself decides what may be seen."""
    program = [sys.executable, "-I", "-S", "-X", "utf8", listing.__file__]
    request = json.dumps([account.switch, search]).encode()
    pipe = subprocess.PIPE
    with subprocess.Popen(program, stdin=pipe, stdout=pipe, stderr=pipe, env={}, process_group=0) as process:
        answer, complaint = blocking.call(lambda: process.communicate(request), context.tick, process.kill)
    if process.returncode:
        reason = complaint.decode(errors="replace").strip() or "The listing was cut short."
        raise ListingError(f"As OS user '{account.name}': {reason}")
    return [Found(*row) for row in json.loads(answer)]


def _record(file: Found) -> Value:
    path = PurePath(file.path)
    return {
        "path": file.path,
        "name": path.name,
        "stem": path.stem,
        "extension": path.suffix,
        "directory": str(path.parent),
        "size": file.size,
        "modified": datetime.fromtimestamp(file.modified_ns // 10**9, UTC).isoformat(),
    }
