"""Finds the macros in a script. Unlike other fields, a script has `${...}` of its own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from jobyard.steps.errors import MacroError
from jobyard.steps.language.macros import Macro, Variable, read_expression

# In the idiom "\$${price}" the first dollar sign is escaped, so it does not begin the literal form.
_OPENING = re.compile(
    r"\\\$(?=\$\{)|(?P<literal>\$\$\{|%%\{)|%\{|\$\{(?P<sign>[#!]?)(?P<name>\w+)(?P<end>\}?)"
)
_STAND_IN = "${_}"


@dataclass(frozen=True, slots=True)
class Slot:
    """`text` is what the scanner sees: always the start of a `${...}`."""

    text: str
    line: int
    macro: Macro | None
    error: MacroError | None = None  # why there is no macro, which does not matter in a comment
    sign: str = ""  # as in ${#name}

    @property
    def name(self) -> str | None:
        return self.macro.name if isinstance(self.macro, Variable) else None

    @property
    def is_plain(self) -> bool:
        """False for `${name:-x}` and the like, where the shell does something to the value."""
        return self.text.endswith("}") and not self.sign

    def refusal(self, reason: str) -> MacroError:
        return MacroError(f"{self.macro} on line {self.line}: {reason}")


def split_script(text: str) -> list[str | Slot]:
    parts: list[str | Slot] = []
    position = counted = 0
    line = 1
    while opening := _OPENING.search(text, position):
        parts.append(text[position : opening.start()])
        line += text.count("\n", counted, opening.start())
        counted, position = opening.span()
        if opening["literal"]:
            parts.append(opening[0][1:])
        elif opening["name"] and opening["name"].isidentifier():
            parts.append(Slot(opening[0], line, Variable(opening["name"]), sign=opening["sign"]))
        elif opening[0] == "%{":
            try:
                expression, position = read_expression(text, opening.start())
                parts.append(Slot(_STAND_IN, line, expression))
            except MacroError as error:
                # Only a comment can excuse it, so there is no point in reading on without one.
                if "#" not in text[text.rfind("\n", 0, counted) + 1 : counted]:
                    raise
                parts.append(Slot(_STAND_IN, line, None, error))
                position = len(text) if (end := text.find("\n", position)) < 0 else end
        else:
            parts.append(opening[0])
    return [*parts, text[position:]]


def lay_out(parts: Iterable[str | Slot]) -> tuple[str, dict[int, Slot]]:
    """The text for the scanner, and the slots by their offsets in it."""
    pieces, slots, length = [], {}, 0
    for part in parts:
        if isinstance(part, Slot):
            slots[length] = part
        pieces.append(part if isinstance(part, str) else part.text)
        length += len(pieces[-1])
    return "".join(pieces), slots
