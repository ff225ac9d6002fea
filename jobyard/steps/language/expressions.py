"""`%{expression}`: parsed and checked once, then evaluated against a scope."""

import ast
import functools
from collections.abc import Callable
from typing import Any

from simpleeval import SimpleEval

from jobyard.steps import limits
from jobyard.steps.errors import MacroError
from jobyard.steps.language import syntax
from jobyard.steps.language.kinds import BOOLEAN, expect
from jobyard.steps.language.operators import OPERATORS, look_up, reached
from jobyard.steps.language.scope import Scope
from jobyard.steps.language.sizes import ITEM_BYTES, Meter, check_size, text_size
from jobyard.steps.values import Value

WORKING_BYTES = 8 * limits.VALUE_BYTES  # all that one evaluation builds on the way to its result

_SHOWN_CHARACTERS = 200
_parse = functools.lru_cache(maxsize=4096)(syntax.parse)


class Expression:
    """Never changes once built, so threads can share it."""

    __slots__ = ("_tree", "source", "splice", "uses")

    def __init__(self, source: str) -> None:
        self.source = source.strip()
        try:
            self._tree, self.uses, self.splice = _parse(self.source)
        except MacroError as error:
            raise self._located(error) from None

    def evaluate(self, scope: Scope) -> Value:
        try:
            return _Evaluator(scope)._eval(self._tree)
        except MacroError as error:
            raise self._located(error) from None

    def _located(self, error: MacroError) -> MacroError:
        return type(error)(f"{self}: {error}") if len(self.source) <= _SHOWN_CHARACTERS else error

    def __str__(self) -> str:
        return f"%{{{self.source}}}"

    def __repr__(self) -> str:
        return f"Expression({self.source!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and other.source == self.source

    def __hash__(self) -> int:
        return hash(self.source)


class _Evaluator(SimpleEval):  # type: ignore[misc]
    """Serves one evaluation. It skips simpleeval's costly set-up and its walk over every result.

    That walk looks for modules and functions, which a checked tree over plain values cannot reach.
    """

    operators = OPERATORS

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.built = 0

    def _eval(self, node: ast.expr) -> Value:
        return _HANDLERS[type(node)](self, node)

    def _counted(self, value: Value) -> Value:
        if type(value) is str:
            size = text_size(value)
            check_size(size)
        elif type(value) is list:
            size = ITEM_BYTES * len(value)
        else:
            return value
        self.built += size
        if self.built > WORKING_BYTES:
            raise MacroError(f"One expression can build at most {WORKING_BYTES // limits.MIB} MiB of values.")
        return value

    def _name(self, node: ast.Name) -> Value:
        return reached(self.scope.lookup(node.id))

    def _step_result(self, node: syntax.StepResult) -> Value:
        return reached(self.scope.result(node.name))

    def _return_value(self, node: syntax.ReturnValue) -> Value:
        value = reached(self.scope.lookup(node.name))
        return value if value is self.scope.results.get(node.name.casefold()) else look_up(value, node.field)

    def _subscript(self, node: ast.Subscript) -> Value:
        found = look_up(self._eval(node.value), self._eval(node.slice))
        return self._counted(found) if type(node.slice) is ast.Slice else found

    def _binary(self, node: ast.BinOp) -> Value:
        return self._counted(self._eval_binop(node))

    def _and_or(self, node: ast.BoolOp) -> bool:
        decisive = isinstance(node.op, ast.Or)
        subject = "Each side of 'or'" if decisive else "Each side of 'and'"
        for operand in node.values:
            if expect(self._eval(operand), BOOLEAN, subject) == decisive:
                return decisive
        return not decisive

    def _choice(self, node: ast.IfExp) -> Value:
        holds = expect(self._eval(node.test), BOOLEAN, "The condition after 'if'")
        return self._eval(node.body if holds else node.orelse)

    def _list(self, node: ast.List) -> Value:
        meter = Meter()
        return [meter.item(self._eval(item)) for item in node.elts]

    def _record(self, node: syntax.Record) -> Value:
        meter = Meter()
        return {meter.item(key): meter.item(self._eval(item)) for key, item in node.entries.items()}

    def _call(self, node: syntax.Call) -> Value:
        function = node.function
        if function.lazy:
            return function.call(self.scope, [functools.partial(self._eval, each) for each in node.arguments])
        try:
            return self._counted(function.call(self.scope, [self._eval(each) for each in node.arguments]))
        except OverflowError:
            raise MacroError(f"{function.name}() would give a date outside the years 1 to 9999.") from None
        except UnicodeError:
            raise MacroError(f"{function.name}() met data that is not valid UTF-8 text.") from None


_HANDLERS: dict[type[ast.expr], Callable[[_Evaluator, Any], Value]] = {
    ast.Constant: lambda evaluator, node: node.value,
    ast.UnaryOp: SimpleEval._eval_unaryop,
    ast.Compare: SimpleEval._eval_compare,
    ast.Slice: SimpleEval._eval_slice,
    ast.BinOp: _Evaluator._binary,
    ast.BoolOp: _Evaluator._and_or,
    ast.IfExp: _Evaluator._choice,
    ast.List: _Evaluator._list,
    ast.Name: _Evaluator._name,
    ast.Subscript: _Evaluator._subscript,
    syntax.Call: _Evaluator._call,
    syntax.Record: _Evaluator._record,
    syntax.ReturnValue: _Evaluator._return_value,
    syntax.StepResult: _Evaluator._step_result,
}
