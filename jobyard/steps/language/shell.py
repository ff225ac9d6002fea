"""Compiles a script so that its values travel in the environment."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from jobyard.steps.language.scope import Scope, Uses

DEFAULT_INTERPRETER = "/bin/sh -e"
SHELLS = ("sh", "dash", "bash", "ksh", "zsh")


@dataclass(frozen=True)
class Script:
    text: str
    values: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Untouched:
    text: str
    uses: Uses = field(default_factory=Uses)

    def render(self, scope: Scope) -> Script:
        return Script(self.text)


def is_shell(interpreter: str) -> bool:
    return PurePath(shlex.split(interpreter)[0]).name in SHELLS


def compile_script(text: str, written: Mapping[str, Any]) -> Untouched:
    return Untouched(text)
