"""SQL as its author wrote it: where macros may stand, and which of them count."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jobyard.steps.errors import MacroError
from jobyard.steps.language.macros import Macro, split
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.library.sql.tokens import HOLE, Grammar, Kind, Token, line_of, tokenize
from jobyard.steps.values import to_text

_LIKELY_GRAMMARS = (Grammar("postgresql"), Grammar("mysql", backslashes=True), Grammar("sqlite"))
_PART_OF_A_NAME = re.compile(rf"[\w.${HOLE}]")
_REFUSED_INSIDE = {
    Kind.NAME: "a quoted name. For a name write %{identifier(x)} without quotes; for text use single quotes.",
    Kind.DOLLARS: "a dollar-quoted body, where nothing can be bound. Pass the value as an argument, or set "
    "it first with set_config() and read it there with current_setting().",
    Kind.CONDITIONAL: "a /*! comment. Move it outside.",
}


@dataclass(frozen=True)
class Source:
    text: str  # with a HOLE for each macro
    macros: Mapping[int, Macro]  # by the position of the hole

    @classmethod
    def of(cls, parts: list[str | Macro]) -> "Source":
        pieces: list[str] = []
        macros = {}
        length = 0
        for part in parts:
            if not isinstance(part, str):
                macros[length] = part
            elif HOLE in part:
                raise MacroError("SQL text cannot hold a NUL character.")
            pieces.append(part if isinstance(part, str) else HOLE)
            length += len(pieces[-1])
        return cls("".join(pieces), macros)

    def parts(self, token: Token) -> Iterator[str | Macro]:
        """A token's text and macros, in turn."""
        first, *others = token.text.split(HOLE)
        yield first
        position = token.start + len(first)
        for piece in others:
            yield self.macros[position]
            yield piece
            position += 1 + len(piece)

    def tokens(self, grammar: Grammar) -> Iterator[Token]:
        """Comments lose their macros, and a macro that stands where it cannot be bound is refused."""
        for token in tokenize(self.text, grammar):
            if HOLE not in token.text:
                yield token
            elif token.kind is Kind.COMMENT:
                yield token._replace(text=token.text.replace(HOLE, " "))
            else:
                self._check_place(token)
                yield token

    def with_raw_text(self, grammar: Grammar, scope: Scope) -> "Source":
        """Splices raw(x) in. What it brings is SQL like the rest, so it may hold several statements."""
        if not any(macro.splice == "raw" for macro in self.macros.values()):
            return self
        parts = (part for token in self.tokens(grammar) for part in self.parts(token))
        return Source.of(
            [
                part if isinstance(part, str) or part.splice != "raw" else to_text(part.evaluate(scope))
                for part in parts
            ]
        )

    def _check_place(self, token: Token) -> None:
        splices = {part.splice for part in self.parts(token) if not isinstance(part, str)} - {"raw"}
        if not splices:
            return
        if token.kind in _REFUSED_INSIDE:
            problem = f"inside {_REFUSED_INSIDE[token.kind]}"
        elif token.kind is Kind.STRING and token.text.partition("'")[0].upper() not in ("", "N", "E"):
            problem = "inside a string with a prefix. Use a plain string, and a function to convert it."
        elif token.kind is Kind.HOLE and None in splices and self._touches_a_name(token.start):
            problem = (
                "against other text, but a value cannot be part of a name. "
                "Build the whole name, as in %{identifier('orders_' + x)}."
            )
        else:
            return
        line = line_of(self.text, self.text.index(HOLE, token.start))
        raise MacroError(f"The macro on line {line} stands {problem}")

    def _touches_a_name(self, position: int) -> bool:
        neighbours = self.text[max(position - 1, 0) : position] + self.text[position + 1 : position + 2]
        return bool(_PART_OF_A_NAME.search(neighbours))


@dataclass(frozen=True)
class Block:
    """What `context.render` gives. Its macros are evaluated once the database's grammar is known."""

    source: Source
    scope: Scope


@dataclass(frozen=True)
class Template:
    source: Source
    uses: Uses

    def render(self, scope: Scope) -> Block:
        return Block(self.source, scope)


def compile_sql(text: str, written: Mapping[str, Any]) -> Template:
    """The database is not known yet, so this refuses only what every one would."""
    source = Source.of(list(split(text)))
    used: set[Uses] = set()
    refusals = []
    for grammar in _LIKELY_GRAMMARS if source.macros else ():
        try:
            holders = [token for token in source.tokens(grammar) if HOLE in token.text]
        except MacroError as error:
            refusals.append(error)
        else:
            used |= {
                part.uses for held in holders for part in source.parts(held) if not isinstance(part, str)
            }
    if len(refusals) == len(_LIKELY_GRAMMARS):
        raise refusals[0]
    return Template(source, Uses.of(used))
