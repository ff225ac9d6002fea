"""Cuts SQL into tokens: just enough to know what is a string, a quoted name or a comment."""

import enum
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from jobyard.steps.errors import MacroError

HOLE = "\0"  # stands where a macro was; no database takes it in a statement


@dataclass(frozen=True)
class Grammar:
    backend: str
    backslashes: bool = False  # whether they escape inside ordinary strings


class Kind(enum.StrEnum):
    SPACE = "space"
    COMMENT = "comment"
    CONDITIONAL = "conditional"  # MySQL's /*! ... */, which the server runs
    STRING = "string"
    NAME = "name"  # in quotes
    DOLLARS = "dollars"
    WORD = "word"
    HOLE = "hole"
    SIGN = "sign"
    BORDER = "border"  # ends a statement and is not sent: GO, a lone /, or what DELIMITER chose


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    key: str  # what to compare with: a word in capitals, or a sign; otherwise the kind


_ESCAPING = r"{0}[^{0}\\]*(?:(?:\\.|{0}{0})[^{0}\\]*)*{0}"
_PLAIN = r"{0}[^{0}]*(?:{0}{0}[^{0}]*)*{0}"
_DELIMITER_COMMAND = re.compile(r"delimiter[ \t]+([^\s\0]+)", re.IGNORECASE)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_BORDER_LINES = {"mssql": "go", "oracle": "/"}


@functools.cache
def _pattern(grammar: Grammar) -> re.Pattern[str]:
    backend = grammar.backend
    quoted = _ESCAPING if grammar.backslashes else _PLAIN
    strings = [r"(?:[nxb]|u&|_\w+)?" + quoted.format("'")]
    names = [(quoted if backend == "mysql" else _PLAIN).format('"'), _PLAIN.format("`")]
    comment = r"--[^\n]*"
    if backend == "postgresql":
        strings.append("e" + _ESCAPING.format("'"))
        comment = r"--[^\r\n]*"
    if backend == "oracle":
        strings.append(r"n?q'(?:\[.*?]|\(.*?\)|\{.*?}|<.*?>|(?P<quote>\S).*?(?P=quote))'")
    if backend == "mysql":
        comment = r"(?:#|--(?=\s|\Z)|^--)[^\n]*"
    if backend in ("sqlite", "mssql"):
        names.append(r"\[[^]]*(?:]][^]]*)*]")
    alternatives = {
        "border": rf"^[ \t]*{_BORDER_LINES[backend]}[ \t\r]*$" if backend in _BORDER_LINES else "(?!)",
        "space": r"[^\S\n]+|\n",
        "comment": comment,
        "block": r"/\*",
        "string": "|".join(strings),
        "name": "|".join(names),
        "dollars": r"\$(?:[^\W\d]\w*)?\$",
        "unclosed": r"['\"`]" + (r"|\[" if backend in ("sqlite", "mssql") else ""),
        "word": r"\w[\w$]*",
        "hole": HOLE,
        "sign": r".",
    }
    pattern = "|".join(f"(?P<{kind}>{body})" for kind, body in alternatives.items())
    return re.compile(pattern, re.IGNORECASE | re.DOTALL | re.MULTILINE)


def tokenize(text: str, grammar: Grammar) -> Iterator[Token]:
    """The tokens cover the text without gaps. Raises MacroError if a quote or comment is left open."""
    match_at = _pattern(grammar).match
    delimiter = ""  # set by MySQL's DELIMITER command, in place of the semicolon
    between_statements = True
    start = 0
    while match := match_at(text, start):
        kind, end = match.lastgroup or "", match.end()
        if between_statements and grammar.backend == "mysql" and (
            command := _DELIMITER_COMMAND.match(text, start)
        ):  # fmt: skip
            delimiter = "" if command[1] == ";" else command[1]
            kind, end = "border", command.end()
        elif delimiter and text.startswith(delimiter, start):
            kind, end = "border", start + len(delimiter)
        elif delimiter and kind == "word" and delimiter in match[0]:  # as in END$$
            end = text.index(delimiter, start)
        elif kind in ("block", "dollars", "unclosed"):
            kind, end = _enclosed(text, match, grammar)
        piece = text[start:end]
        key = (
            piece.upper() if kind == "word" or (kind == "sign" and not (delimiter and piece == ";")) else kind
        )
        yield Token(Kind(kind), piece, start, key)
        if kind not in ("space", "comment"):
            between_statements = key in (";", "border")
        start = end


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _enclosed(text: str, opening: re.Match[str], grammar: Grammar) -> tuple[str, int]:
    """The kind and the end of a token that the pattern alone cannot close."""
    if opening.lastgroup == "dollars" and (found := text.find(opening[0], opening.end())) >= 0:
        return "dollars", found + len(opening[0])
    if opening.lastgroup == "block" and grammar.backend in ("postgresql", "mssql"):  # comments nest
        depth = 1
        for mark in _COMMENT_MARK.finditer(text, opening.end()):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return "comment", mark.end()
    elif opening.lastgroup == "block" and (found := text.find("*/", opening.end())) >= 0:
        runs = grammar.backend == "mysql" and text.startswith(("!", "M!"), opening.end())
        return "conditional" if runs else "comment", found + 2
    raise MacroError(f"The {opening[0]} on line {line_of(text, opening.start())} is never closed.")
