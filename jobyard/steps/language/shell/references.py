"""Rewrites a script to refer to its values, which go in the environment."""

import re
from dataclasses import dataclass, field

from jobyard.steps import limits
from jobyard.steps.language.shell.places import Demand, Place, QuotedDocument, Quoting
from jobyard.steps.language.shell.slots import Slot

PREFIX = "JOBYARD_VALUE_"
NEVER_SET = "JOBYARD_UNSET"
VARIABLE_BYTES = 127 * 1024  # Linux caps a name and its value at 128 KiB together
ENVIRONMENT_BYTES = limits.VALUE_BYTES  # systems allow less; this only bounds our own work

_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_NAME = re.compile(r"\w+", re.ASCII)
_FALLBACK = re.compile(r":?[-=?]")
_ALTERNATIVE = re.compile(r":?\+")
_ACTIVE_IN_DOCUMENT = re.compile(r"[\\$`]")


@dataclass(frozen=True)
class Script:
    text: str
    values: dict[str, bytes] = field(default_factory=dict)


def for_environment(text: str) -> bytes:
    """Raises ValueError with the reason why it cannot go there."""
    data = text.encode()
    if b"\0" in data:
        raise ValueError("It holds a NUL character, which no argument can. Pass it in 'stdin'.")
    if len(data) > VARIABLE_BYTES:
        raise ValueError(
            f"It is over {VARIABLE_BYTES // 1024} KiB, too large for an argument. Pass it in 'stdin'."
        )
    return data


class Rewriter:
    """Call its methods in the order of the script."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._edits: dict[int, tuple[int, str]] = {}  # by start: the end, and what goes there instead
        self._values: dict[str, bytes] = {}
        self._names: dict[tuple[str | None, str], str] = {}
        self._size = 0
        self._documents: set[QuotedDocument] = set()

    def leave_to_shell(self, slot: Slot, place: Place) -> None:
        if slot.is_plain and place.end is not None:
            self._edits[place.end - 1] = (place.end, "?}")

    def refer(self, at: int, slot: Slot, place: Place, value: str) -> None:
        end = at + len(slot.text)
        if not slot.is_plain:
            self._refer_with_operator(end, slot, place, value)
            return
        name = self._export(slot, place.lead + _meeting(place.demand, slot, value))
        self._edits[place.start] = (end, place.quoting.value % name)
        if place.document:
            self._documents.add(place.document)

    def script(self) -> Script:
        for document in self._documents:
            self._unquote(document)
        pieces: list[str] = []
        position = 0
        for start, (end, replacement) in sorted(self._edits.items()):
            if start >= position:
                pieces += (self._text[position:start], replacement)
                position = end
        return Script("".join(pieces) + self._text[position:], self._values)

    def _refer_with_operator(self, end: int, slot: Slot, place: Place, value: str) -> None:
        if place.end is None:
            raise slot.refusal("The shell applies no operator here. Use double quotes, or $${ for the text.")
        if slot.sign == "!" or self._text.startswith(("[", "@"), end):
            raise slot.refusal("A Jobyard variable is plain text to the shell. Use %{...} to take it apart.")
        fallback = _FALLBACK.match(self._text, end)
        if fallback and (value or not fallback[0].startswith(":")):
            # The value wins. It is quoted by itself, and the fallback stays where it comes to nothing.
            name = self._export(slot, _meeting(place.demand, slot, value))
            self._edits[place.start] = (fallback.end(), f"{place.quoting.value % name}${{{NEVER_SET}+")
        elif fallback or slot.sign or _ALTERNATIVE.match(self._text, end):  # the result holds none of it
            closer = "}" if slot.text.endswith("}") else ""
            self._edits[place.start] = (end, f"${{{slot.sign}{self._export(slot, value)}{closer}")
        else:
            quote = '"' if place.quoting is Quoting.BARE else ""
            _meeting(place.demand, slot, value)
            self._edits[place.start] = (end, f"{quote}${{{self._export(slot, value)}")
            self._edits[place.end - 1] = (place.end, "}" + quote)

    def _export(self, slot: Slot, value: str) -> str:
        if (slot.name, value) not in self._names:
            try:
                data = for_environment(value)
            except ValueError as error:
                raise slot.refusal(str(error)) from None
            self._size += len(data)
            if self._size > ENVIRONMENT_BYTES:
                raise slot.refusal("Together, the values are too large. Pass large ones in 'stdin'.")
            # The shell's own messages show this name, so it ends in the author's where it can.
            hint = f"_{slot.name}" if slot.name and slot.name.isascii() else ""
            name = self._names[slot.name, value] = f"{PREFIX}{len(self._names) + 1}{hint}"
            self._values[name] = data
        return self._names[slot.name, value]

    def _unquote(self, document: QuotedDocument) -> None:
        """Lets the shell expand our references in it, and nothing else."""
        self._edits[document.opening.start] = (document.opening.stop, document.delimiter)
        for active in _ACTIVE_IN_DOCUMENT.finditer(self._text, document.body.start, document.body.stop):
            self._edits.setdefault(active.start(), (active.end(), "\\" + active[0]))


def _meeting(demand: Demand | None, slot: Slot, value: str) -> str:
    if demand is Demand.NAME and not _NAME.fullmatch(value):
        raise slot.refusal("Here it names a shell variable, so it can hold only letters, digits and _.")
    if demand is Demand.INTEGER_LATER and value and not _INTEGER.fullmatch(value):
        raise slot.refusal("It goes into a shell variable that arithmetic uses, so it must be an integer.")
    if demand is Demand.INTEGER:
        if not _INTEGER.fullmatch(value):
            raise slot.refusal("The shell reads a number here, so it must be an integer of up to 18 digits.")
        return str(int(value))  # the shell would read 010 as eight
    return value
