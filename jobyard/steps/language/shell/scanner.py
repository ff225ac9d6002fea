"""Follows a script's grammar far enough to know how each place in it is quoted."""

import enum
import re
from collections.abc import Container
from dataclasses import dataclass, field

from jobyard.steps.language.shell.builtins import ASSIGNMENT, Word, check_command, check_test
from jobyard.steps.language.shell.places import Demand, Doubt, QuotedDocument, Quoting, Survey
from jobyard.steps.language.shell.words import WordReader

_BLANKS = re.compile(r"(?:[ \t]|\\\n)*+")
_REDIRECTION = re.compile(r"\d{0,9}(?:<<<|<<-?|[<>]&|>>|>\||<>|[<>](?!\())|&>>?")
_SEPARATOR = re.compile(r";;&?|;&|&&|\|\||[;&|\n]")
_NAME_BEFORE_SUBSCRIPT = re.compile(r"[A-Za-z_]\w*+(?=\[)")
_DELIMITER = re.compile(r"""(?:'[^'\n]*'|"[^"\\\n$`]*"|\\.|[^\s;&|()<>'"\\$`])++(?![^\s;&|()<>])""")
_DELIMITER_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_LINE = re.compile(r"[^\n]*+\n?")
_CONTINUED_LINE = re.compile(r"(?:[^\\\n]|\\.?)*+\n?", re.DOTALL)
_ALWAYS_NUMBERS = ("RANDOM", "SRANDOM", "SECONDS", "OPTIND", "HISTCMD")
_BEFORE_A_COMMAND = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"})


class _Open(enum.Enum):
    GROUP = enum.auto()  # ( ... )
    ARRAY = enum.auto()  # name=( ... )
    TEST = enum.auto()  # [[ ... ]]
    PATTERN = enum.auto()  # of a case, up to its )
    ARM = enum.auto()  # of a case, up to its ;;


@dataclass
class _Commands:
    """The state of one list of commands: the script, or a substitution in it."""

    open: list[_Open] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    named: bool = False  # whether `words` holds more than assignments
    documents: list[tuple[range, bool]] = field(default_factory=list)  # delimiter; whether tabs are cut

    @property
    def inside(self) -> _Open | None:
        return self.open[-1] if self.open else None


def survey_script(text: str, wanted: Container[int], shell: str) -> Survey:
    survey = Survey(shell, wanted)
    scanner = _Scanner(text, range(len(text)), survey)
    try:
        scanner.read_commands(nested=False)
    except (Doubt, RecursionError) as error:
        survey.doubt = str(error) if isinstance(error, Doubt) else "such deep nesting"
        survey.places = {at: place for at, place in survey.places.items() if at < scanner.settled}
    for name, place in survey.assignments:
        if name in survey.numbers or name in _ALWAYS_NUMBERS:
            place.demand = place.demand or Demand.INTEGER_LATER
    return survey


class _Scanner(WordReader):
    settled = 0  # the end of the last whole line of commands
    _depth = 0

    def read_commands(self, *, nested: bool) -> None:
        outer, state = self.own, _Commands()
        self._depth += 1
        while self._read_token(state):
            pass
        self._end_command(state)
        if state.open or (nested and self.at >= len(self.text)):
            raise Doubt("a parenthesis, [[ or case that is not closed")
        if nested and state.documents:
            raise Doubt("a here-document that begins inside $(...) and ends outside it")
        if not nested and self.at < len(self.text):
            raise Doubt("a ) that closes nothing")
        self.at += nested
        self._depth -= 1
        self.own = outer

    def _read_token(self, state: _Commands) -> bool:
        """False at the end of the text, and at a `)` that these commands did not open."""
        spaced = self.skip(_BLANKS) or self.text[self.at - 1 : self.at] == "\n"
        character = self.text[self.at : self.at + 1]
        self.own = []
        if not character or (character == ")" and not state.open):
            return False
        if character == "#" and (spaced or state.inside is not _Open.TEST):
            start = self.at
            self.at = self._line_end()
            self.mark_literal(start, self.at, Quoting.COMMENT)
        elif state.inside is _Open.TEST and character in "()<>&|":
            self.at += 1
        elif character == "(":
            self._open_parenthesis(state)
        elif character == ")":
            self._close_parenthesis(state)
        elif redirection := self.skip(_REDIRECTION):
            self._read_redirection(state, redirection.lstrip("0123456789"))
        elif separator := self.skip(_SEPARATOR):
            self._separate(state, separator)
        else:
            self._take_word(state, self._read_word(state))
        return True

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _read_word(self, state: _Commands | None = None) -> Word:
        start = self.at
        if state and not state.named and state.inside not in (_Open.TEST, _Open.PATTERN):
            is_element = self.skip(_NAME_BEFORE_SUBSCRIPT) or state.inside is _Open.ARRAY
            if is_element and self.text.startswith("[", self.at):
                self.read_arithmetic("[")
        while self.read_until(" \t\n;&|()<>", Quoting.BARE, "'\""):
            if self.text.startswith(("<(", ">("), self.at):
                self.at += 2
                self.read_commands(nested=True)
            elif self.text.startswith("(", self.at) and self.text.endswith(tuple("@?*+"), start, self.at):
                self._read_extended_pattern()
            else:
                break
        return Word(self.text[start : self.at], [(index - start, place) for index, place in self.own])

    def _read_extended_pattern(self) -> None:
        self.at += 1
        while (found := self.read_until("()", Quoting.BARE, "'\"")) == "(":
            self._read_extended_pattern()
        if not found:
            raise Doubt("a parenthesis that is not closed")
        self.at += 1

    def _take_word(self, state: _Commands, word: Word) -> None:
        text, words = word.text.removesuffix("\\\n"), state.words
        opening = words[0].text if len(words) == 2 else None
        if state.inside is _Open.ARRAY:
            return
        if state.inside is _Open.TEST:
            words.append(word)
            if text == "]]":
                check_test(words, self.survey)
                words.clear()
                state.open.pop()
        elif text == "esac" and not words and state.inside in (_Open.PATTERN, _Open.ARM):
            state.open.pop()
        elif state.inside is _Open.PATTERN:
            words.append(word)
        elif (opening, text) in (("case", "in"), ("function", "{"), ("for", "do")):
            self._end_command(state)
            if text == "in":
                state.open.append(_Open.PATTERN)
        elif text == "[[" and not words:
            state.open.append(_Open.TEST)
        elif words or text not in _BEFORE_A_COMMAND:
            words.append(word)
            state.named = state.named or not ASSIGNMENT.match(text)

    def _open_parenthesis(self, state: _Commands) -> None:
        if state.inside is _Open.PATTERN:
            if state.words:
                raise Doubt("a ( inside a case pattern")
        elif self.text.startswith("((", self.at):
            self._end_command(state)
            self.read_arithmetic("((")
            return
        else:
            is_array = self.text.endswith("=", 0, self.at)
            self._end_command(state)
            state.open.append(_Open.ARRAY if is_array else _Open.GROUP)
        self.at += 1

    def _close_parenthesis(self, state: _Commands) -> None:
        if state.inside is _Open.ARM:
            raise Doubt("a ) that closes nothing")
        self.at += 1
        if state.inside is _Open.PATTERN:
            state.words.clear()
            state.open[-1] = _Open.ARM
        else:
            self._end_command(state)
            state.open.pop()

    def _separate(self, state: _Commands, separator: str) -> None:
        awaits_in = len(state.words) == 2 and state.words[0].text == "case"
        if state.inside not in (_Open.TEST, _Open.PATTERN) and not awaits_in:
            self._end_command(state)
        if separator.startswith((";;", ";&")) and state.inside is _Open.ARM:
            state.open[-1] = _Open.PATTERN
        if separator == "\n":
            for opening, cuts_tabs in state.documents:
                self._read_document(opening, cuts_tabs=cuts_tabs)
            state.documents.clear()
            if self._depth == 1 and not state.open:
                self.settled = self.at

    def _end_command(self, state: _Commands) -> None:
        check_command(state.words, self.survey)
        state.words.clear()
        state.named = False

    def _read_redirection(self, state: _Commands, operator: str) -> None:
        self.skip(_BLANKS)
        if operator in ("<<", "<<-"):
            start = self.at
            if not self.skip(_DELIMITER):
                raise Doubt("a here-document whose end marker is not plain text")
            state.documents.append((range(start, self.at), operator == "<<-"))
            return
        target = self._read_word()
        if operator in ("<&", ">&"):  # bash expands anything but a number a second time
            target.demand(Demand.INTEGER)

    def _read_document(self, opening: range, *, cuts_tabs: bool) -> None:
        written = self.text[opening.start : opening.stop]
        delimiter = _DELIMITER_QUOTING.sub(r"\1\2\3", written)
        is_quoted = delimiter != written
        start = end = self.at
        while line := self.skip(_LINE if is_quoted else _CONTINUED_LINE):
            if (line.lstrip("\t") if cuts_tabs else line).removesuffix("\n") == delimiter:
                break
            end = self.at
        if not is_quoted:
            body = self.inner(self.text[start:end], self.origin[start:end])
            body.is_document = True
            body.read_until("", Quoting.DOUBLE)
            return
        # To take a value it has to lose its quotes, which needs a plain marker and no backticks around.
        can_unquote = isinstance(self.origin, range) and re.fullmatch(r"\w[\w.-]*", delimiter)
        shift = self.origin[0]
        for place in self.mark_literal(start, end, Quoting.DOUBLE):
            if can_unquote:
                place.document = QuotedDocument(
                    delimiter,
                    range(opening.start + shift, opening.stop + shift),
                    range(start + shift, end + shift),
                )
            else:
                place.refusal = "Take the quotes off the here-document's end marker."
