"""Compiles a script so that its values travel in the environment, and are never read as code."""

import re
import shlex
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from pydantic import TypeAdapter

from jobyard.steps import limits
from jobyard.steps.contract import Compiled
from jobyard.steps.errors import MacroError
from jobyard.steps.language.macros import as_text
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.language.shell.builtins import SHELLS
from jobyard.steps.language.shell.places import Place, Quoting, Survey
from jobyard.steps.language.shell.references import Rewriter, Script
from jobyard.steps.language.shell.scanner import survey_script
from jobyard.steps.language.shell.slots import Slot, lay_out, split_script

DEFAULT_INTERPRETER = "/bin/sh -e"

_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NOT_A_SHELL = (
    f"Values can be put only into a script for {', '.join(SHELLS)}. Pass this one in 'environment'. "
    "If it is not meant as a macro, turn off 'substitute'."
)


def shell_of(interpreter: str) -> str | None:
    """Which of the known shells this is, if any."""
    programs = (PurePath(word).name for word in shlex.split(interpreter))
    program = next((name for name in programs if name != "env"), None)
    return program if program in SHELLS else None


def compile_script(text: str, written_with: Mapping[str, Any]) -> Compiled:
    """What it renders is a `Script`."""
    if "\0" in text:
        raise MacroError("A script cannot hold a NUL character.")
    try:
        shell = shell_of(str(written_with.get("interpreter", DEFAULT_INTERPRETER)))
        substitutes = "substitute" not in written_with or _is_true(written_with["substitute"])
    except ValueError:  # those fields report their own faults
        return _Template([text], None)
    return _Template(split_script(text) if substitutes else [text], shell)


def _is_true(written: Any) -> bool:
    return written if isinstance(written, bool) else TypeAdapter(bool).validate_python(written)


class _Layout:
    def __init__(self, parts: list[str | Slot], shell: str | None) -> None:
        self.text, self.slots = lay_out(parts)
        self._shell = shell
        self._survey = survey_script(self.text, self.slots, shell) if shell and self.slots else Survey("", ())
        self.places = self._survey.places

    def is_comment(self, at: int) -> bool:
        return at in self.places and self.places[at].quoting is Quoting.COMMENT

    def safe_place(self, at: int) -> Place:
        slot, place = self.slots[at], self.places.get(at)
        if not self._shell:
            raise slot.refusal(_NOT_A_SHELL)
        if place is None:
            raise slot.refusal(
                f"Its quoting is uncertain, because of {self._survey.doubt}. "
                "Change that, or pass the value in 'environment'."
            )
        if place.refusal:
            raise slot.refusal(place.refusal)
        return place


class _Template:
    def __init__(self, parts: list[str | Slot], shell: str | None) -> None:
        self._shell = shell
        self._layout = layout = _Layout(parts, shell)
        slots = {at: slot for at, slot in layout.slots.items() if not layout.is_comment(at)}
        uses = [Uses(shell_names=frozenset(slot.name for slot in slots.values() if slot.name))]
        self._has_splices = False
        for at, slot in slots.items():
            if slot.macro is None:
                raise MacroError(str(slot.error))
            if slot.name:  # whose it is becomes known only with the run's variables
                continue
            uses.append(slot.macro.uses)
            if slot.macro.splice and shell:
                self._has_splices = True
            else:
                layout.safe_place(at)
        self.uses = Uses.of(uses)

    def render(self, scope: Scope) -> Script:
        # Spliced code may open or close quotes, so the script is read again with it in place.
        layout = _Layout(self._spliced(scope), self._shell) if self._has_splices else self._layout
        rewriter = Rewriter(layout.text)
        for at, slot in layout.slots.items():
            if slot.macro is None or layout.is_comment(at):
                continue
            if slot.name is None or slot.name in scope.spelled_variables:
                rewriter.refer(at, slot, layout.safe_place(at), as_text(slot.macro.evaluate(scope)))
            elif at in layout.places:
                rewriter.leave_to_shell(slot, layout.places[at])
        return rewriter.script()

    def _spliced(self, scope: Scope) -> list[str | Slot]:
        layout = self._layout
        parts: list[str | Slot] = []
        position = size = 0
        for at, slot in layout.slots.items():
            if slot.macro is None or layout.is_comment(at):
                continue
            parts.append(layout.text[position:at])
            position = at + len(slot.text)
            if not slot.macro.splice:
                parts.append(slot)
                continue
            code = as_text(slot.macro.evaluate(scope))
            if slot.macro.splice == "identifier" and not _PLAIN_NAME.fullmatch(code):
                raise slot.refusal("It must be a plain name: letters, digits and _, with no digit first.")
            size += len(code)
            if "\0" in code or size > limits.FIELD_CHARACTERS:
                raise slot.refusal(
                    "It holds a NUL character, or is too long for a script. Pass it in 'stdin'."
                )
            parts.append(code)
        return [*parts, layout.text[position:]]
