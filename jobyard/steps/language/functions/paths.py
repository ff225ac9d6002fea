"""Functions on the text of paths. None touches a file."""

import re
from pathlib import PurePosixPath

from jobyard.steps.errors import MacroError
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import describe
from jobyard.steps.language.sizes import joined

# A path can end up on a Windows server, where a backslash also ends a segment.
CLIMB = re.compile(r"(?<![^/\\])\.\.(?![^/\\])")


@function("Paths", "basename('/in/a.csv')", "'a.csv'")
def basename(path: str) -> str:
    """The last name in a path."""
    return PurePosixPath(path).name


@function("Paths", "dirname('/in/a.csv')", "'/in'")
def dirname(path: str) -> str:
    """The path without its last name."""
    return str(PurePosixPath(path).parent)


@function("Paths", "stem('/in/a.csv')", "'a'")
def stem(path: str) -> str:
    """The last name without its extension."""
    return PurePosixPath(path).stem


@function("Paths", "extension('/in/a.tar.gz')", "'.gz'")
def extension(path: str) -> str:
    """The last extension, with its dot; empty if there is none."""
    return PurePosixPath(path).suffix


@function("Paths", "join_path('/in', 'uk', 'a.csv')", "'/in/uk/a.csv'")
def join_path(directory: str, name: str, *names: str) -> str:
    """A path below the directory. A part that is empty, starts with / or has a .. segment is an error."""
    if not directory:
        raise MacroError("In join_path(), 'directory' cannot be empty.")
    parts = (name, *names)
    for part in parts:
        if not part or part.startswith("/") or "\0" in part or CLIMB.search(part):
            raise MacroError(f"In join_path(), {describe(part)} does not name something below the directory.")
    return joined((part.rstrip("/") for part in (directory, *parts)), "/")
