"""The commands that read their arguments a second time, as code, arithmetic or a variable's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from jobyard.steps.language.shell.places import Demand, Place, Survey
from jobyard.steps.language.shell.words import names_in_arithmetic

SHELLS = ("sh", "dash", "bash", "ksh", "zsh")
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)(?:\[.*\])?\+?=", re.DOTALL)

_WHOLE_VALUE = re.compile(r"""(\w++)\+?=(["']?)\$\{\w+\}\2""")
_SEQUENCE = re.compile(r"(?<!\$)\{(?:\w*+\.\.\$\{|\$\{\w++\}\.\.)")
_COMPARISONS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})
_DECLARATIONS = frozenset({"declare", "typeset", "local", "export", "readonly"})
_READ_OPTION_WITH_TEXT = re.compile(r"-[a-z]*[dip]")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c")


@dataclass(slots=True)
class Word:
    text: str
    places: list[tuple[int, Place]]  # with their offsets in `text`

    def demand(self, demand: Demand) -> None:
        for _, place in self.places:
            place.demand = demand

    def refuse(self, reason: str) -> None:
        for _, place in self.places:
            place.refusal = reason

    def has_option(self, letters: str) -> bool:
        return self.text.startswith("-") and any(letter in self.text for letter in letters)


def check_test(words: Sequence[Word], survey: Survey) -> None:
    """The words of a [[ ... ]]."""
    for left, right in pairwise(words):
        if right.text in _COMPARISONS:
            _is_arithmetic(left, survey)
        elif left.text in _COMPARISONS:
            _is_arithmetic(right, survey)
        elif left.text == "-v":
            _names_a_variable(right)


def check_command(words: Sequence[Word], survey: Survey) -> None:
    for word in words:
        if word.places and (assignment := _WHOLE_VALUE.fullmatch(word.text)):
            survey.assignments.append((assignment[1], word.places[0][1]))
        if word.places and _SEQUENCE.search(word.text):
            word.refuse("The shell expands {1..n} before it knows any value. Use seq.")
    _check_inner_shell(words)
    command = list(dropwhile(_precedes_the_name, words))
    if not command:
        return
    name, arguments = command[0].text, command[1:]
    if name in ("eval", "trap", "alias"):
        for word in arguments:
            word.refuse(f"{name} would run it as code. Assign it to a shell variable and use '\"$name\"'.")
    elif name == "let":
        for word in arguments:
            _is_arithmetic(word, survey)
    elif name in ("test", "[") and survey.shell in ("ksh", "zsh"):
        check_test(arguments, survey)
    elif name in _DECLARATIONS:
        _check_declaration(arguments, survey)
    elif name in ("unset", "read", "mapfile", "readarray", "printf", "test", "["):
        is_all_names = name not in ("printf", "test", "[")
        for before, word in pairwise(command):
            if before.text == "-v" or (is_all_names and not _READ_OPTION_WITH_TEXT.fullmatch(before.text)):
                _names_a_variable(word)


def _precedes_the_name(word: Word) -> bool:
    return word.text in ("command", "builtin") or bool(ASSIGNMENT.match(word.text))


def _check_inner_shell(words: Sequence[Word]) -> None:
    """Finds `sh -c SCRIPT`, also after sudo, xargs and the like."""
    in_options = False
    for before, word in pairwise(words):
        if before.text.rpartition("/")[2] in SHELLS:
            in_options = True
        elif in_options and _SCRIPT_OPTION.fullmatch(before.text):
            word.refuse("The inner shell would run it as code. Pass it on: sh -c '... \"$1\"' sh VALUE.")
            in_options = False
        elif not before.text.startswith("-") and before.text != "pipefail":
            in_options = False


def _check_declaration(arguments: Sequence[Word], survey: Survey) -> None:
    is_integer = any(word.has_option("i") for word in arguments)
    is_reference = any(word.has_option("n") for word in arguments)
    is_array = any(word.has_option("aA") for word in arguments)
    for word in arguments:
        if is_integer and not word.has_option("i"):
            _is_arithmetic(word, survey)
        elif is_array:
            word.refuse("The shell would read it as a list of code. Write name=(VALUE).")
        elif is_reference:
            word.demand(Demand.NAME)
        else:
            _names_a_variable(word)


def _is_arithmetic(word: Word, survey: Survey) -> None:
    word.demand(Demand.INTEGER)
    survey.numbers.update(names_in_arithmetic(word.text))


def _names_a_variable(word: Word) -> None:
    """Bash evaluates the subscript in a name such as a[i]. What follows an = is only a value."""
    name = word.text.partition("=")[0]
    subscript = name.find("[")
    for offset, place in word.places:
        if offset < len(name):
            place.demand = Demand.INTEGER if 0 <= subscript < offset else Demand.NAME
