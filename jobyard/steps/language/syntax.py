"""Reads an expression into a checked tree. Whatever could never be evaluated is refused here."""

import ast
import re
import threading
from dataclasses import dataclass
from typing import Literal, TypeAlias

from jobyard.steps import limits
from jobyard.steps.errors import MacroError, suggestion
from jobyard.steps.language.arithmetic import NUMERAL, read_number
from jobyard.steps.language.functions.declaration import FUNCTIONS, Function
from jobyard.steps.language.operators import OPERATORS
from jobyard.steps.language.scope import Uses
from jobyard.steps.values import Value

Splice: TypeAlias = Literal["raw", "identifier"] | None

DEPTH = 100
STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
TOO_LONG = f"An expression can have at most {limits.EXPRESSION_CHARACTERS:,} characters."

_TOO_DEEP = f"An expression can be at most {DEPTH} operations deep."
_NAME = r"[^\W\d]\w*"
_TOKEN = re.compile(
    rf"(?P<string>r?{STRING})|(?P<number>{NUMERAL})|\.\s*(?P<field>{_NAME})|(?P<name>{_NAME})"
    r"|(?P<sign>[=!<>]=|//|\*\*|<<|>>|&&|\|\||[$%]\{|\S)",
    re.DOTALL,
)
_ESCAPE = re.compile(r"""\\([\\'"nrt]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
_SIGNS = {"==", "!=", "<=", ">=", "//", *"+-*/%<>()[]{},:"}
_REFUSED = {
    "=": "Compare with ==. Nothing can be assigned, and arguments have no names.",
    "&&": "Write 'and' instead of &&.",
    "||": "Write 'or' instead of ||, or + to join text.",
    "!": "Write 'not' instead of !.",
    "?": "Write a choice as: a if condition else b.",
    "is": "Write == or != instead of 'is'.",
    ".": "A dot needs a field's name after it, or digits on both sides. Other fields are written row['a b'].",
    **dict.fromkeys(("${", "%{"), "Inside an expression, write a name alone, without ${ } or %{ }."),
    **dict.fromkeys("'\"", "A quote is not closed."),
}
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_SPLICES: dict[str, Splice] = {"raw": "raw", "identifier": "identifier"}
_OTHER_NAMES = {"len": "length", "str": "text", "int": "number", "float": "number", "strip": "trim"}
_PARSING = threading.Lock()  # early releases of Python 3.11 share ast.parse's state between threads


@dataclass
class Call(ast.expr):
    function: Function
    arguments: list[ast.expr]


@dataclass
class Record(ast.expr):
    entries: dict[str, ast.expr]


@dataclass
class StepResult(ast.expr):
    """`steps['name']`"""

    name: str


@dataclass
class ReturnValue(ast.expr):
    """`name.ReturnValue`: the result if the name is a step's, and otherwise a field like any other."""

    name: str
    field: str


def parse(source: str) -> tuple[ast.expr, Uses, Splice]:
    if len(source) > limits.EXPRESSION_CHARACTERS:
        raise MacroError(TOO_LONG)
    if not source:
        raise MacroError("The expression is empty.")
    checker = _Checker()
    python = checker.respell(source)
    try:
        with _PARSING:
            tree = ast.parse(python, mode="eval").body
    except (RecursionError, MemoryError):
        raise MacroError(_TOO_DEEP) from None
    except (SyntaxError, ValueError):
        raise MacroError(
            "This is not a complete expression. Check its brackets, commas and operators. "
            "Text goes in quotes, and a step with spaces in its name is written steps['Load orders']."
        ) from None
    checked = checker.check(tree, 0)
    uses = Uses(names=frozenset(checker.names), steps=frozenset(checker.steps))
    return checked, uses, _SPLICES.get(checked.function.name) if isinstance(checked, Call) else None


def _unquote(token: str) -> str:
    """An unknown escape keeps its backslash, so that patterns read as they are written."""
    if token.startswith("r"):
        return token[2:-1]
    return _ESCAPE.sub(
        lambda match: chr(int(match[1][1:], 16)) if len(match[1]) > 1 else _ESCAPED.get(match[1], match[1]),
        token[1:-1],
    )


def _text_literal(node: ast.expr | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


class _Checker:
    def __init__(self) -> None:
        self.numbers: list[Value] = []
        self.names: set[tuple[str, str | None]] = set()
        self.steps: set[tuple[str, str | None]] = set()

    def respell(self, source: str) -> str:
        """The source in Python's syntax, where `.x` is `['x']` and a number is its position in `numbers`.

        So a field may be called `class`, and no decimal passes through a float.
        """
        words = []
        previous = None
        for token in _TOKEN.finditer(source):
            word, group = token[0], token.lastgroup
            if word in _REFUSED or (group == "sign" and word not in _SIGNS):
                raise MacroError(_REFUSED.get(word, f"Expressions have no '{word}'."))
            if group == "string":
                if previous == "string":
                    raise MacroError(r"Two texts need a comma or + between them. A quote in a text is \'.")
                word = repr(_unquote(word))
            elif group == "number":
                self.numbers.append(read_number(word))
                word = str(len(self.numbers) - 1)
            elif group == "field":
                word = f"[{token['field']!r}]"
            words.append(word)
            previous = group
        return " ".join(words)

    def check(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > DEPTH:
            raise MacroError(_TOO_DEEP)

        def inner(child: ast.expr) -> ast.expr:
            return self.check(child, depth + 1)

        match node:
            case ast.Constant(value):
                return ast.Constant(self.numbers[value]) if type(value) is int else node
            case ast.Name(name) if name.casefold() in _CONSTANTS:
                return ast.Constant(_CONSTANTS[name.casefold()])
            case ast.Name() | ast.Subscript():
                return self._chain(node, depth)
            case ast.Call(callee, arguments):
                return Call(_function(callee, len(arguments), depth), list(map(inner, arguments)))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return ast.BinOp(inner(left), operator, inner(right))
            case ast.UnaryOp(operator, operand):
                return ast.UnaryOp(operator, inner(operand))
            case ast.BoolOp(operator, operands):
                return ast.BoolOp(operator, list(map(inner, operands)))
            case ast.Compare(left, operators, others):
                return ast.Compare(inner(left), operators, list(map(inner, others)))
            case ast.IfExp(test, body, otherwise):
                return ast.IfExp(inner(test), inner(body), inner(otherwise))
            case ast.Slice(start, stop, step):
                return ast.Slice(start and inner(start), stop and inner(stop), step and inner(step))
            case ast.List(items):
                return ast.List(list(map(inner, items)), ast.Load())
            case ast.Dict(keys, values):
                names = [name for name in map(_text_literal, keys) if name is not None]
                if len(set(names)) < len(keys):
                    raise MacroError("A record's field names are written in quotes, each once: {'id': 1}.")
                return Record(dict(zip(names, map(inner, values), strict=True)))
            case ast.Tuple() | ast.Set():
                raise MacroError("Write a list in square brackets: [1, 2].")
        raise MacroError("Expressions have no loops, unpacking or function definitions.")

    def _chain(self, node: ast.expr, depth: int) -> ast.expr:
        """A value and the look-ups that follow it."""
        keys: list[ast.expr] = []
        while isinstance(node, ast.Subscript):
            keys.insert(0, node.slice)
            node = node.value
        depth += len(keys)
        if depth > DEPTH:
            raise MacroError(_TOO_DEEP)
        if isinstance(node, ast.Name) and node.id.casefold() not in _CONSTANTS:
            node = self._named(node, keys)
        else:
            node = self.check(node, depth)
        for key in keys:
            node = ast.Subscript(node, self.check(key, depth), ast.Load())
        return node

    def _named(self, name: ast.Name, keys: list[ast.expr]) -> ast.expr:
        """Notes the use of a name, and takes from `keys` those that belong to it."""

        def next_field() -> str | None:
            return _text_literal(keys[0]) if keys else None

        step = None
        if name.id.casefold() == "steps":
            step = next_field()
            if step is None:
                raise MacroError("'steps' needs a step's name written out, as in steps['Load orders'].")
            del keys[0]
        node: ast.expr = name
        if (field := next_field()) and field.casefold() == "returnvalue":
            del keys[0]
            node = ReturnValue(name.id, field)
        if step is None:
            self.names.add((name.id, next_field()))
            return node
        self.steps.add((step, next_field()))
        return StepResult(step)


def _function(callee: ast.expr, count: int, depth: int) -> Function:
    if not isinstance(callee, ast.Name):
        raise MacroError("Values have no methods. Write upper(name), not name.upper().")
    name = callee.id.casefold()
    if name not in FUNCTIONS:
        hint = suggestion(_OTHER_NAMES.get(name, name), FUNCTIONS)
        raise MacroError(f"There is no function '{callee.id}'.{hint}")
    function = FUNCTIONS[name]
    if not function.accepts(count):
        raise MacroError(f"{function.signature} cannot take {count} argument{'' if count == 1 else 's'}.")
    if depth and name in _SPLICES:
        raise MacroError(f"{name}() must enclose the whole expression.")
    return function
