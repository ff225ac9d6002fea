"""Finds where one statement of a block ends and the next begins."""

from collections.abc import Iterable, Iterator

from jobyard.steps.library.sql.tokens import Grammar, Kind, Token

_ROUTINES = frozenset({"PROCEDURE", "FUNCTION", "TRIGGER", "EVENT", "PACKAGE", "BODY"})
_OTHER_OBJECTS = frozenset({"TABLE", "VIEW", "INDEX", "USER", "ROLE", "DATABASE", "SCHEMA", "SEQUENCE"})
_CONTROL = frozenset({"IF", "CASE", "LOOP", "WHILE", "REPEAT", "FOR"})
_BEFORE_A_STATEMENT = frozenset({"", ";", ":", "BEGIN", "ATOMIC", "LOOP", "REPEAT", "DO", "ROW"})
# BEGIN and END are not reserved in MySQL, so a column may be called either.
_BEFORE_A_COLUMN = frozenset({*".,=<>+-*/@", "SELECT", "SET", "WHERE", "AND", "OR", "BY", "DECLARE", "INTO"})
_AFTER_A_COLUMN = frozenset({*",;=<>+-*/", "FROM", "AS", "INTO", "IS", "THEN", "ELSE", "WHEN"})
_VERBS = frozenset({"SELECT", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE", "MERGE"})


def is_code(token: Token) -> bool:
    return token.kind is not Kind.SPACE and token.kind is not Kind.COMMENT


def split_statements(tokens: Iterable[Token], grammar: Grammar) -> Iterator[list[Token]]:
    """Each statement's tokens, from its first word, without what ends it. Empty ones are left out."""
    statement: list[Token] = []
    outline = _Outline(grammar.backend)
    for token in tokens:
        if token.kind is Kind.BORDER or (token.key == ";" and outline.is_complete()):
            if statement:
                yield statement
            statement, outline = [], _Outline(grammar.backend)
        elif is_code(token):
            statement.append(token)
            outline.add(token.key)
        elif statement:
            statement.append(token)
    if statement:
        yield statement


def outer_keys(tokens: Iterable[Token]) -> list[str]:
    """The keys of what lies outside all parentheses."""
    outline = _Outline("")
    for token in filter(is_code, tokens):
        outline.add(token.key)
    return outline.keys


def main_verb(keys: list[str]) -> str:
    if keys[0] == "WITH":
        return next((key for key in keys if key in _VERBS), "SELECT")
    return "SELECT" if keys[0] == "()" else keys[0]


class _Outline:
    """Follows a statement far enough to tell whether a semicolon ends it, or lies in its body."""

    def __init__(self, backend: str) -> None:
        self.keys: list[str] = []  # all in a pair of parentheses is the one key "()"
        self._backend = backend
        self._depth = 0
        self._read = 0  # keys before this are accounted for in _open
        self._open: list[str] = []

    def add(self, key: str) -> None:
        if not self._depth:
            self.keys.append("()" if key == "(" else key)
        if key == "(":
            self._depth += 1
        elif key == ")" and self._depth:
            self._depth -= 1

    def is_complete(self) -> bool:
        keys = self.keys
        if self._depth or (keys and self._backend == "mssql"):  # its variables last for one batch
            return False
        if not keys:
            return True
        if self._backend == "oracle":
            return not (keys[0] in ("BEGIN", "DECLARE") or self._defines_routine())
        if self._backend == "mysql":
            compound = keys[0] in _CONTROL or keys[1:2] == [":"] or keys[:2] == ["BEGIN", "NOT"]
            return not (compound or self._defines_routine()) or self._blocks_are_closed()
        # A SQLite trigger or a BEGIN ATOMIC body holds plain statements, so only its own END follows a ;
        if not self._defines_routine() or keys[-2:] in ([";", "END"], ["ATOMIC", "END"]):
            return True
        if not self._open:
            opening = ("BEGIN", "ATOMIC") if self._backend == "postgresql" else ("BEGIN",)
            if any(tuple(keys[at : at + len(opening)]) == opening for at in range(len(keys))):
                self._open.append("BEGIN")
        return not self._open

    def _defines_routine(self) -> bool:
        if self.keys[0] not in ("CREATE", "ALTER"):
            return False
        return next((key for key in self.keys if key in _ROUTINES or key in _OTHER_OBJECTS), "") in _ROUTINES

    def _blocks_are_closed(self) -> bool:
        keys = self.keys
        for at in range(self._read, len(keys)):
            self._follow(keys[at - 1] if at else "", keys[at], keys[at + 1] if at + 1 < len(keys) else ";")
        self._read = len(keys)
        return not self._open

    def _follow(self, before: str, key: str, after: str) -> None:
        inside = self._open[-1] if self._open else ""
        starts_statement = (
            before in _BEFORE_A_STATEMENT
            or (before in ("THEN", "ELSE") and inside != "expression")
            or (before == "()" and not inside and key != "FOR")
        )
        begins = key == "BEGIN" and before not in _BEFORE_A_COLUMN and after not in _AFTER_A_COLUMN
        if begins or (key in _CONTROL and starts_statement):
            self._open.append(key)
        elif key == "CASE" and before != "END":
            self._open.append("expression")
        elif key == "END" and before not in _BEFORE_A_COLUMN:
            closes_begin = inside == "BEGIN" and before in (";", "BEGIN", "ATOMIC") and after not in _CONTROL
            if closes_begin or inside in ("expression", after):
                self._open.pop()
