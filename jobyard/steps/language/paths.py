"""File paths: a value cannot climb out of what precedes it, and no path leads into Jobyard's home."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from jobyard.steps.context import Host
from jobyard.steps.contract import Compiled, Syntax
from jobyard.steps.errors import MacroError, StepError
from jobyard.steps.language.functions.paths import CLIMB
from jobyard.steps.language.kinds import describe, quoted
from jobyard.steps.language.macros import Macro, sole_macro, split
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.language.sizes import joined
from jobyard.steps.values import to_text


class _PathTemplate:
    def __init__(self, text: str) -> None:
        if "\0" in text:
            raise MacroError("A path cannot hold a NUL character.")
        parts = split(text)
        sole = sole_macro(parts)
        self._parts: list[str | Macro] = [sole] if sole else parts
        macros = [part for part in self._parts if not isinstance(part, str)]
        self.constant = not macros
        self.uses = Uses.of(macro.uses for macro in macros)

    def render(self, scope: Scope) -> str:
        untrusted: list[tuple[Macro, int, int]] = []

        def pieces() -> Iterator[str]:
            length = 0
            for part in self._parts:
                piece = part if isinstance(part, str) else _piece(part, scope, starts_path=not length)
                if not isinstance(part, str) and part.splice != "raw":
                    untrusted.append((part, length, length + len(piece)))
                length += len(piece)
                yield piece

        path = joined(pieces())
        for macro, start, end in untrusted:
            # A value that only borders on two dots counts too: it decides whether they are a segment.
            climb = CLIMB.search(path, max(0, start - len("..")), end + len("../"))
            if climb and climb.start() <= end:
                raise MacroError(f"{macro} would bring '..' into the path. If that is meant, use raw().")
        return path


def _piece(macro: Macro, scope: Scope, starts_path: bool) -> str:
    value = macro.evaluate(scope)
    if isinstance(value, list | dict | bytes):
        raise MacroError(f"{macro} is {describe(value)}, which cannot be part of a path.")
    text = to_text(value)
    if "\0" in text:
        raise MacroError(f"{macro} holds a NUL character, which cannot be part of a path.")
    if starts_path and not text:
        raise MacroError(f"{macro} is empty, so it cannot start a path.")
    if macro.splice == "identifier" and (text in ("", ".", "..") or "/" in text or "\\" in text):
        raise MacroError(f"{macro} must be one file or directory name, not {describe(text)}.")
    return text


def compile_path(text: str, written_with: Mapping[str, Any]) -> Compiled:
    return _PathTemplate(text)


def host_path(text: str, host: Host) -> Path:
    """The path with `~` expanded. Its links stay, so that a step can move or delete a link itself."""
    try:
        path = Path(text).expanduser()
    except (RuntimeError, ValueError):
        raise StepError(f"The path {quoted(text)} starts with the home of an unknown user.") from None
    if not path.is_absolute():
        raise StepError(f"The path {quoted(text)} must be absolute: start it with / or ~.")
    try:
        # Both where the name leads and where it lies, which differ for a link.
        places = (os.path.realpath(path), os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
    except (OSError, ValueError):
        raise StepError(f"The path {quoted(text)} is not a valid file name.") from None
    if any(Path(place).is_relative_to(host.private_directory) for place in places):
        raise StepError(f"The path {quoted(text)} lies in Jobyard's own directory, which steps cannot use.")
    return path


FilePath = Annotated[str, Syntax(compile_path)]
