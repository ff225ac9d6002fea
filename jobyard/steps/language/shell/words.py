"""Reads the quotes and expansions within one word of a script."""

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from jobyard.steps.language.shell.places import Demand, Doubt, Place, Quoting, Survey

_PLAIN = re.compile(r"\$\{\w+\}")
_PARAMETER = re.compile(r"\$\{(?:[#!]?\w+|#?[-@*#?!]|\$(?!\{))?")
_OPERATOR = re.compile(r":?[-=?+]|[#%/^,:}]|")
_UNBRACED_SUBSCRIPT = re.compile(r"\$\w+\[")
_DOLLAR_SINGLE = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_ESCAPE_OR_BRACE = re.compile(r"\\\$\{|\\.|\$\{", re.DOTALL)
_BACKTICKS = re.compile(r"`(?:[^`\\]|\\.)*+`", re.DOTALL)
_HARMLESS_APOSTROPHES = re.compile(r"""'(?:[^'"}\\`$]|\$\w|\$\{\w+\})*+'""")
_NUMBER_NAME = re.compile(r"\$\{#\w+|\$\([^()]*|([A-Za-z_]\w*)")
_QUOTES = "'\""


@functools.cache
def _any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


def names_in_arithmetic(text: str) -> list[str]:
    return _NUMBER_NAME.findall(text)


class WordReader(ABC):
    """`origin` gives each character's offset in the script, as backticks are read from a copy."""

    def __init__(self, text: str, origin: Sequence[int], survey: Survey) -> None:
        self.text = text
        self.origin = origin
        self.survey = survey
        self.at = 0
        self.is_document = False
        self.own: list[tuple[int, Place]] = []  # of the current word, less those of commands inside it

    @abstractmethod
    def read_commands(self, *, nested: bool) -> None:
        """Reads to the end of the text or, if nested, past the closing parenthesis."""

    def read_until(self, stops: str, quoting: Quoting, quotes: str = "") -> str:
        """Stops at one of `stops` and returns it, or returns nothing at the end of the text."""
        special = _any_of(stops + quotes + "\\$`")
        while found := special.search(self.text, self.at):
            self.at, character = found.start(), found[0]
            if character in stops:
                return character
            if character == "\\":
                self._read_pair(quoting, lead="" if quoting is Quoting.BARE else "\\")
            elif character == "$":
                self._read_dollar(quoting)
            elif character == "`":
                self._read_backticks(quoting, in_double_quotes=stops == '"')
            elif character == "'":
                self._read_single()
            else:
                self.at += 1
                self._read_past('"', Quoting.DOUBLE, "a double quote")
        self.at = len(self.text)
        return ""

    def read_arithmetic(self, opener: str) -> None:
        """Reads from an opener such as `((` or `[` to past what closes it."""
        brackets = "()" if opener.endswith("(") else "[]"
        self.at += len(opener)
        start, first, depth = self.at, len(self.own), 1
        while depth:
            bracket = self.read_until(brackets, Quoting.DOUBLE, _QUOTES)
            if not bracket:
                raise Doubt(f"a {opener} that is not closed")
            depth += 1 if bracket == brackets[0] else -1
            self.at += 1
        if brackets == "()":
            if not self.text.startswith(")", self.at):
                raise Doubt(f"a {opener} that is not arithmetic (put a space between the parentheses)")
            self.at += 1
        if opener != "[":  # a subscript may be the key of an associative array
            self.survey.numbers.update(names_in_arithmetic(self.text[start : self.at]))
        self._demand_integers(first)

    def mark_literal(self, start: int, end: int, quoting: Quoting) -> list[Place]:
        """Notes the places in text that the shell does not expand."""
        places = []
        while (start := self.text.find("${", start, end)) >= 0:
            places.append(self._mark(start, quoting))
            start += 2
        return places

    def inner(self, text: str, origin: Sequence[int]) -> Self:
        return type(self)(text, origin, self.survey)

    def _is_wanted(self, index: int) -> bool:
        return self.text.startswith("${", index) and self.origin[index + 1] - 1 in self.survey.wanted

    def _mark(self, index: int, quoting: Quoting, lead: str | None = None) -> Place:
        place = Place(self.origin[index if lead is None else index - 1], quoting, lead or "")
        if self._is_wanted(index):
            self.survey.places[self.origin[index + 1] - 1] = place
            self.own.append((index, place))
        return place

    def _demand_integers(self, first: int) -> None:
        for _, place in self.own[first:]:
            place.demand = Demand.INTEGER

    def _read_past(self, closer: str, quoting: Quoting, what: str, quotes: str = "") -> None:
        if not self.read_until(closer, quoting, quotes):
            raise Doubt(f"{what} that is not closed")
        self.at += 1

    def _read_pair(self, quoting: Quoting, lead: str) -> None:
        """A backslash and what it escapes, or `$$`. The second character may begin a macro."""
        second = self.at + 1
        self.at += 2
        if self._is_wanted(second):
            self._mark(second, quoting, lead)
            if plain := _PLAIN.match(self.text, second):
                self.at = plain.end()

    def _read_single(self) -> None:
        end = self.text.find("'", self.at + 1)
        if end < 0:
            raise Doubt("a single quote that is not closed")
        self.mark_literal(self.at, end, Quoting.SINGLE)
        self.at = end + 1

    def _read_dollar(self, quoting: Quoting) -> None:
        following = self.text[self.at + 1 : self.at + 3]
        if following == "((":
            self.read_arithmetic("$((")
        elif following.startswith("("):
            self.at += 2
            self.read_commands(nested=True)
        elif following.startswith("["):
            self.read_arithmetic("$[")
        elif following.startswith("{"):
            self._read_braces(quoting)
        elif following.startswith("$"):
            self._read_pair(quoting, lead="$")
        elif following.startswith("'") and quoting is Quoting.BARE:
            self._read_dollar_single()
        elif following == "\\\n":
            raise Doubt("a line that is continued right after a $")
        elif self.survey.shell == "zsh" and (name := _UNBRACED_SUBSCRIPT.match(self.text, self.at)):
            self.at = name.end() - 1
            self.read_arithmetic("[")
        else:
            self.at += 1

    def _read_dollar_single(self) -> None:
        quoted = _DOLLAR_SINGLE.match(self.text, self.at)
        is_known = not self.survey.may_be_dash
        if not quoted:
            raise Doubt("a $' that is not closed")
        if not is_known and "'" in quoted[1]:
            raise Doubt("a \\' inside $'...' (set 'interpreter' to bash)")
        for found in _ESCAPE_OR_BRACE.finditer(self.text, *quoted.span(1)):
            if found[0].endswith("${"):
                place = self._mark(found.end() - 2, Quoting.DOLLAR_SINGLE, found[0][:-2] or None)
                if not is_known:
                    place.refusal = "Not every sh knows $'...'. Set 'interpreter' to bash."
        self.at = quoted.end()

    def _read_backticks(self, quoting: Quoting, *, in_double_quotes: bool) -> None:
        quoted = _BACKTICKS.match(self.text, self.at)
        if not quoted:
            raise Doubt("a backtick that is not closed")
        if quoting is Quoting.DOUBLE and not in_double_quotes and '\\"' in quoted[0]:
            raise Doubt('a \\" inside backticks (use $(...) instead)')
        characters = re.compile(r'\\[$`\\"]|.' if in_double_quotes else r"\\[$`\\]|.", re.DOTALL)
        text, origin = [], []
        for character in characters.finditer(self.text, self.at + 1, quoted.end() - 1):
            text.append(character[0][-1])
            origin.append(self.origin[character.start()])
        self.inner("".join(text), origin).read_commands(nested=False)
        self.at = quoted.end()

    def _read_braces(self, quoting: Quoting) -> None:
        place = self._mark(self.at, quoting)
        self.skip(_PARAMETER)
        if self.text.startswith((" ", "\t", "\n", "|"), self.at):
            raise Doubt("a ${ with a space in its name")
        if self.text.startswith("[", self.at):
            self.read_arithmetic("[")
        operator = self.skip(_OPERATOR)
        start, first = self.at, len(self.own)
        is_default = operator.endswith(("-", "=", "?", "+"))
        if is_default and quoting is Quoting.DOUBLE:
            self._read_quoted_default()
        elif operator != "}":  # a pattern is read as if bare, even within double quotes
            self._read_past("}", Quoting.BARE, "a ${", _QUOTES)
        place.end = self.origin[self.at - 1] + 1
        has_quotes = is_default and self.text.find('"', start, self.at) >= 0
        if operator == ":":
            self._demand_integers(first)
        for _, inside in self.own[first:]:
            if not operator:
                inside.refusal = "It would be part of a shell variable's name. Use identifier(...) for that."
            elif operator in ("=", ":=", "/") and quoting is Quoting.BARE:
                inside.refusal = "The shell would split it. Put the ${...} around it in double quotes."
            elif operator in ("#", "%") and self.is_document and self.survey.may_be_dash:
                inside.refusal = (
                    "In a here-document sh may read it as a pattern. Trim in an assignment first."
                )
            elif self.survey.shell == "ksh" and quoting is Quoting.DOUBLE and has_quotes:
                inside.refusal = 'ksh may split it. Take the inner quotes out of "${name:-"..."}".'

    def _read_quoted_default(self) -> None:
        """Apostrophes are plain text here, yet bash pairs them while it looks for the brace."""
        while self.read_until("}'", Quoting.DOUBLE, '"') == "'":
            pair = _HARMLESS_APOSTROPHES.match(self.text, self.at)
            if not pair:
                raise Doubt('an apostrophe inside "${name:-...}"')
            self.at += 1
            self._read_past("'", Quoting.DOUBLE, "an apostrophe")
        self._read_past("}", Quoting.DOUBLE, "a ${")

    def skip(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        skipped = found[0] if found else ""
        self.at += len(skipped)
        return skipped
