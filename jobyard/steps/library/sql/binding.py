"""Turns a block into statements whose values travel apart from their text."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from jobyard.steps.errors import MacroError
from jobyard.steps.language.kinds import quoted
from jobyard.steps.language.macros import Macro, as_text
from jobyard.steps.library.sql.splitting import is_code, main_verb, outer_keys, split_statements
from jobyard.steps.library.sql.template import Block
from jobyard.steps.library.sql.tokens import HOLE, Grammar, Kind, Token
from jobyard.steps.values import CutOff, Value, to_text

_WRITING_VERBS = frozenset({"INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE", "LOAD", "COPY", "CALL"})
_TYPED_LITERALS = frozenset({"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL"})
_INTERVAL_UNITS = frozenset({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"})
_NO_ROWS = {
    "sqlite": "",
    "mysql": "SELECT NULL FROM DUAL WHERE 1 = 0",
    "oracle": "SELECT NULL FROM DUAL WHERE 1 = 0",
}
_MYSQL_ESCAPES = {"0": "\0", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": r"\%", "_": r"\_"}
_POSTGRESQL_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_MYSQL_ESCAPE = re.compile(r"''|\\(.)", re.DOTALL)
_POSTGRESQL_ESCAPE = re.compile(
    r"''|\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|x[0-9A-Fa-f]{1,2}|[0-7]{1,3}|.)", re.DOTALL
)


class QuotedText(str):
    """Text that the author wrote as a string literal, which a JSON column reads as JSON source."""


@dataclass(frozen=True)
class Statement:
    number: int
    line: int
    opening: tuple[str, ...]  # its first few keys
    verb: str
    selects_into: bool
    text: str  # with a HOLE for each value
    values: list[Value]

    @property
    def writes(self) -> bool:
        return self.verb in _WRITING_VERBS

    def with_placeholders(self, placeholder: str) -> str:
        """`placeholder` is the driver's, with {} for a number that counts from 1."""
        first, *others = (self.text.replace("%", "%%") if "%" in placeholder else self.text).split(HOLE)
        return first + "".join(placeholder.format(number) + piece for number, piece in enumerate(others, 1))


def bind(block: Block, grammar: Grammar, quote: Callable[[str], str]) -> Iterator[Statement]:
    source = block.source.with_raw_text(grammar, block.scope)
    binder = _Binder(Block(source, block.scope), grammar, quote)
    line, counted = 1, 0
    for number, tokens in enumerate(split_statements(source.tokens(grammar), grammar), 1):
        line += source.text.count("\n", counted, tokens[0].start)
        counted = tokens[0].start
        keys = outer_keys(tokens)
        verb = main_verb(keys)
        text, values = binder.bind(tokens)
        yield Statement(
            number, line, tuple(keys[:4]), verb, verb == "SELECT" and "INTO" in keys, text, values
        )


def exact_json(value: Value) -> str:
    """Unlike `to_text`, this keeps a decimal a number however many digits it has."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{exact_json(key)}: {exact_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(exact_json, value)) + "]"
    if isinstance(value, CutOff):
        raise MacroError(value.reason)
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(to_text(value) if isinstance(value, bytes) else value, ensure_ascii=False)


def read_json(text: str | bytes) -> Value:
    return json.loads(text, parse_float=lambda digits: float_if_exact(Decimal(digits)))


def float_if_exact(number: Decimal) -> float | Decimal:
    return float(number) if Decimal(repr(float(number))) == number else number


class _Binder:
    def __init__(self, block: Block, grammar: Grammar, quote: Callable[[str], str]) -> None:
        self._source = block.source
        self._scope = block.scope
        self._grammar = grammar
        self._quote = quote

    def bind(self, tokens: list[Token]) -> tuple[str, list[Value]]:
        pieces = [token.text for token in tokens]
        places = [place for place, token in enumerate(tokens) if is_code(token)]
        keys = [tokens[place].key for place in places] + ["", ""]  # so that neighbours always exist
        values: list[Value] = []
        in_lists = [False]  # for each open parenthesis, whether it holds the items of an IN
        for at, place in enumerate(places):
            token = tokens[place]
            if token.key == "(":
                in_lists.append(keys[at - 1] == "IN" and keys[at + 1] not in ("SELECT", "WITH"))
            elif token.key == ")" and len(in_lists) > 1:
                in_lists.pop()
            elif token.kind is Kind.STRING and HOLE in token.text:
                values.append(self._literal(token))
                pieces[place] = HOLE
                if self._is_typed_literal(keys[at - 1], keys[at + 1]):
                    pieces[places[at - 1]], pieces[place] = "CAST(", f"{HOLE} AS {keys[at - 1]})"
            elif token.kind is Kind.HOLE:
                macro = self._source.macros[token.start]
                value = self._evaluate(macro)
                if macro.splice:
                    pieces[place] = value
                elif not (in_lists[-1] and isinstance(value, list)):
                    values.append(value)
                elif (keys[at - 1], keys[at + 1]) != ("(", ")"):
                    raise MacroError("A list must stand alone in IN ( ). Add the other items to the list.")
                elif value:
                    values += value
                    pieces[place] = ", ".join(HOLE * len(value))
                elif self._grammar.backend == "postgresql":
                    # Only an untyped array takes on the type of what it is compared with.
                    pieces[places[at - 2]], pieces[place] = "= ANY", "'{}'"
                    if keys[at - 3] == "NOT":
                        pieces[places[at - 3]], pieces[places[at - 2]] = "", "<> ALL"
                else:
                    pieces[place] = _NO_ROWS.get(self._grammar.backend, "SELECT NULL WHERE 1 = 0")
        return "".join(pieces), values

    def _is_typed_literal(self, before: str, after: str) -> bool:
        """PostgreSQL takes no parameter in DATE '...', and a cast would read INTERVAL '1' DAY as seconds."""
        postgresql = self._grammar.backend == "postgresql"
        return postgresql and before in _TYPED_LITERALS and after not in _INTERVAL_UNITS

    def _evaluate(self, macro: Macro) -> Value:
        value = macro.evaluate(self._scope)
        if macro.splice != "identifier":
            return value
        names = to_text(value).split(".")
        if not all(names) or any(HOLE in name for name in names):
            raise MacroError(
                f"identifier() needs a name, or names joined by dots, not {quoted(to_text(value))}."
            )
        return ".".join(map(self._quote, names))

    def _literal(self, token: Token) -> QuotedText:
        prefix = token.text.partition("'")[0]
        opening = len(prefix) + 1
        inside = token._replace(text=token.text[opening:-1], start=token.start + opening)
        backslashes = self._grammar.backslashes or prefix.upper() == "E"
        return QuotedText(
            "".join(
                self._unescape(part, backslashes) if isinstance(part, str) else as_text(self._evaluate(part))
                for part in self._source.parts(inside)
            )
        )

    def _unescape(self, text: str, backslashes: bool) -> str:
        if not backslashes:
            return text.replace("''", "'")
        if self._grammar.backend == "mysql":
            return _MYSQL_ESCAPE.sub(lambda found: _MYSQL_ESCAPES.get(found[1], found[1] or "'"), text)
        try:
            return _POSTGRESQL_ESCAPE.sub(_postgresql_escape, text).encode(errors="surrogateescape").decode()
        except ValueError:
            raise MacroError("A backslash escape in a string does not stand for valid text.") from None


def _postgresql_escape(found: re.Match[str]) -> str:
    escape = found[1] or "'"
    if escape[0] in "uU":
        return chr(int(escape[1:], 16))
    if escape[0] in "01234567" or len(escape) > 1:  # one byte of UTF-8
        byte = int(escape[1:], 16) if escape[0] == "x" else int(escape, 8)
        return bytes([byte & 0xFF]).decode(errors="surrogateescape")
    return _POSTGRESQL_ESCAPES.get(escape, escape)
