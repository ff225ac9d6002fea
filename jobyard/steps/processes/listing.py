"""Lists files. It is also a program, to list them as another OS user, so it imports nothing of Jobyard."""

import fnmatch
import json
import os
import re
import stat
import sys
from collections.abc import Callable
from typing import NamedTuple

_ENTRIES_PER_TICK = 256


class Search(NamedTuple):
    directory: str
    pattern: str
    recursive: bool
    private_directory: str
    most: int


class Found(NamedTuple):
    path: str
    size: int
    modified_ns: int


class ListingError(Exception):
    pass


def find_files(search: Search, tick: Callable[[], object]) -> list[Found]:
    """Regular files only. No link below the directory is listed or followed."""
    matches = re.compile(fnmatch.translate(search.pattern)).match
    found: list[Found] = []
    pending = [(search.directory, os.path.realpath(search.directory))]
    while pending:
        directory, real = pending.pop()
        if real == search.private_directory:
            continue
        tick()
        try:
            with os.scandir(directory) as entries:
                for count, entry in enumerate(entries, 1):
                    if count % _ENTRIES_PER_TICK == 0:
                        tick()
                    if entry.name.startswith(".") and not search.pattern.startswith("."):
                        continue
                    if search.recursive and entry.is_dir(follow_symlinks=False):
                        pending.append((entry.path, f"{real.rstrip('/')}/{entry.name}"))
                    elif matches(entry.name) and (file := _regular_file(entry)):
                        found.append(file)
                    if len(found) > search.most:
                        raise ListingError(f"More than {search.most:,} files match. Narrow the pattern.")
        except OSError as error:
            if directory == search.directory or not isinstance(error, FileNotFoundError):
                raise ListingError(f"Cannot list the directory {directory!r}: {error.strerror}.") from None
    return found


def _regular_file(entry: os.DirEntry[str]) -> Found | None:
    try:
        status = entry.stat(follow_symlinks=False)
    except FileNotFoundError:  # taken away just now
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    try:
        entry.path.encode()
    except UnicodeEncodeError:
        raise ListingError(f"The name {os.fsencode(entry.path)!r} is not UTF-8 text. Rename it.") from None
    return Found(entry.path, status.st_size, status.st_mtime_ns)


def _main() -> None:
    """Gives up the worker's rights only now, as the other user may be unable to read Python's files."""
    user, search = json.load(sys.stdin)
    try:
        os.setgroups(user["extra_groups"])
        os.setgid(user["group"])
        os.setuid(user["user"])
        json.dump(find_files(Search(*search), tick=lambda: None), sys.stdout)
    except (ListingError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
