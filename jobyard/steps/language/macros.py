"""Finds the macros in a field and fills them in, in one pass: what a macro gives is never read again."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from jobyard.steps import limits
from jobyard.steps.errors import MacroError
from jobyard.steps.language import syntax
from jobyard.steps.language.expressions import Expression
from jobyard.steps.language.functions.patterns import compile_pattern
from jobyard.steps.language.kinds import BOOLEAN, expect
from jobyard.steps.language.operators import reached
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.language.sizes import TOO_DEEP, Meter, as_text, joined
from jobyard.steps.values import Value

__all__ = [
    "Expression",
    "Macro",
    "Template",
    "Variable",
    "as_text",
    "compile_condition",
    "compile_pattern",
    "compile_value",
    "read_expression",
    "sole_macro",
    "split",
]

_OPENING = re.compile(r"\$?\$\{|%?%\{")
_VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}")
_STRUCTURE = re.compile(rf"""{syntax.STRING}|['"{{}}]""", re.DOTALL)
_NO_USES = Uses()


@dataclass(frozen=True, slots=True)
class Variable:
    """`${name}`"""

    name: str

    @property
    def uses(self) -> Uses:
        return Uses(variables=frozenset({self.name}))

    @property
    def splice(self) -> syntax.Splice:
        return None

    def evaluate(self, scope: Scope) -> Value:
        return reached(scope.variable(self.name))

    def __str__(self) -> str:
        return f"${{{self.name}}}"


Macro: TypeAlias = Variable | Expression


def read_expression(text: str, start: int) -> tuple[Expression, int]:
    """Parses the `%{...}` at `start`, and gives the index after it."""
    first = start + len("%{")
    limit = first + limits.EXPRESSION_CHARACTERS + len("}")
    depth = 0
    unclosed = "'%{' has no closing '}'"
    for mark in _STRUCTURE.finditer(text, first, limit):
        if mark[0] in ("'", '"'):
            unclosed = "A quote inside '%{' is not closed"
            break
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth < 0:
            return Expression(text[first : mark.start()]), mark.end()
    within = f" within the limit of {limits.EXPRESSION_CHARACTERS:,} characters" if limit < len(text) else ""
    raise MacroError(f"{unclosed}{within}{_place(text, start)}. For a literal '%{{', write '%%{{'.")


def _read_variable(text: str, start: int) -> tuple[Variable, int]:
    match = _VARIABLE.match(text, start)
    if not match or not match[1].isidentifier():
        raise MacroError(
            f"'${{' must be followed by a variable's name and '}}'{_place(text, start)}. "
            "Fields and functions go in %{...}. For a literal '${', write '$${'."
        )
    return Variable(match[1]), match.end()


def _place(text: str, index: int) -> str:
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    return f" (line {line}, column {column})"


def split(text: str) -> list[str | Macro]:
    """Literal text and macros, in order. No text is empty, and no two are neighbours."""
    if len(text) > limits.FIELD_CHARACTERS:
        raise MacroError(f"A field can have at most {limits.FIELD_CHARACTERS:,} characters.")
    parts: list[str | Macro] = []
    literal: list[str] = []
    position = 0
    while opening := _OPENING.search(text, position):
        literal.append(text[position : opening.start()])
        if opening[0] in ("$${", "%%{"):
            literal.append(opening[0][1:])
            position = opening.end()
        else:
            read = _read_variable if opening[0] == "${" else read_expression
            macro, position = read(text, opening.start())
            parts += ("".join(literal), macro)
            literal = []
    parts.append("".join(literal) + text[position:])
    return [part for part in parts if part != ""]


def sole_macro(parts: list[str | Macro], typed: bool = False) -> Macro | None:
    """The macro in `=%{x}`, or if `typed` also in `%{x}`. Blanks may surround either."""
    match [part for part in parts if not (isinstance(part, str) and part.isspace())]:
        case [str(sign), Variable() | Expression() as macro] if sign.lstrip() == "=":
            return macro
        case [Variable() | Expression() as macro] if typed:
            return macro
    return None


class Template:
    """Text with macros. `=%{x}` keeps the value's type, and so does `%{x}` if `typed`."""

    def __init__(self, text: str, typed: bool = False) -> None:
        self._parts = split(text)
        macros = [part for part in self._parts if not isinstance(part, str)]
        for macro in macros:
            if macro.splice == "identifier":
                raise MacroError(f"{macro}: identifier() has a meaning only in a command, statement or path.")
        self._sole = sole_macro(self._parts, typed)
        self.constant = not macros
        self.uses = Uses.of(macro.uses for macro in macros) if macros else _NO_USES

    def render(self, scope: Scope) -> Any:
        if self._sole:
            return self._sole.evaluate(scope)
        return joined(
            part if isinstance(part, str) else as_text(part.evaluate(scope)) for part in self._parts
        )


class _Scalar:
    constant = True
    uses = _NO_USES

    def __init__(self, value: Value) -> None:
        self._value = value

    def render(self, scope: Scope) -> Any:
        return self._value


class _Container:
    def __init__(self, value: list[Value] | dict[str, Value], depth: int) -> None:
        if depth > limits.VALUE_NESTING:
            raise MacroError(TOO_DEEP)
        self._keys = list(value) if isinstance(value, dict) else None
        self._items: list[CompiledValue] = [
            _Container(item, depth + 1) if isinstance(item, list | dict) else compile_value(item)
            for item in (value.values() if isinstance(value, dict) else value)
        ]
        self.constant: bool = all(item.constant for item in self._items)
        self.uses: Uses = _NO_USES if self.constant else Uses.of(item.uses for item in self._items)

    def render(self, scope: Scope) -> Any:
        meter = Meter()
        items = [meter.item(item.render(scope)) for item in self._items]
        return items if self._keys is None else dict(zip(self._keys, items, strict=True))


CompiledValue: TypeAlias = Template | _Scalar | _Container


def compile_value(value: Value, typed: bool = False) -> CompiledValue:
    """Any value of a definition. `typed` applies to the value itself, not to text nested in it."""
    if isinstance(value, str):
        return Template(value, typed)
    return _Container(value, 1) if isinstance(value, list | dict) else _Scalar(value)


class _Condition:
    constant = False

    def __init__(self, macro: Macro) -> None:
        self._macro = macro
        self._subject = f"The condition {macro}"
        self.uses = macro.uses

    def render(self, scope: Scope) -> Any:
        return expect(self._macro.evaluate(scope), BOOLEAN, self._subject)


def compile_condition(source: str | bool) -> _Scalar | _Condition:
    """One macro that gives true or false, or one of those two words."""
    text = str(source).strip()
    if text.lower() in ("true", "false"):
        return _Scalar(text.lower() == "true")
    parts = split(text)
    macro = sole_macro(parts, typed=True)
    if macro is None:
        raise MacroError(
            f"A condition is one expression, with all of it inside the braces: {_repaired(parts)}"
        )
    if macro.splice:
        raise MacroError(f"{macro}: {macro.splice}() has no meaning in a condition.")
    return _Condition(macro)


def _repaired(parts: list[str | Macro]) -> Expression:
    """What the author probably meant, or else an example."""
    words = (
        part if isinstance(part, str) else part.name if isinstance(part, Variable) else part.source
        for part in parts
    )
    quoted_macro = any(isinstance(part, str) and part.endswith(("'", '"')) for part in parts[:-1])
    try:
        return Expression("region == 'uk'" if quoted_macro else "".join(words).removeprefix("="))
    except MacroError:
        return Expression("i > 2")
