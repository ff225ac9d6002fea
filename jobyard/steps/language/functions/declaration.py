"""How a function is declared. Its checks, its signature and its reference entry derive from that."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from itertools import chain, repeat
from typing import Any, TypeAlias, TypeVar

from jobyard.steps.errors import MacroError
from jobyard.steps.language import arithmetic
from jobyard.steps.language.kinds import LIST, RECORD, TEXT, Number, describe, expect
from jobyard.steps.language.scope import Scope
from jobyard.steps.values import Value

Lazy: TypeAlias = Callable[[], Value]  # an argument that is evaluated only if the function asks
Reader: TypeAlias = Callable[[Value], Value]
Implementation = TypeVar("Implementation", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    category: str
    signature: str
    description: str
    example: str
    result: str | None  # the example's value, as an expression; None if it depends on the clock
    implementation: Callable[..., Value]
    readers: tuple[Reader, ...]  # one for each parameter: checks the argument and converts it
    required: int
    variadic: bool
    lazy: bool
    takes_scope: bool

    def accepts(self, count: int) -> bool:
        return self.required <= count and (self.variadic or count <= len(self.readers))

    def call(self, scope: Scope, arguments: list[Value]) -> Value:
        readers = chain(self.readers, repeat(self.readers[-1])) if self.variadic else self.readers
        values = [read(argument) for read, argument in zip(readers, arguments, strict=False)]
        return self.implementation(scope, *values) if self.takes_scope else self.implementation(*values)


FUNCTIONS: dict[str, Function] = {}


def function(category: str, example: str, result: str | None) -> Callable[[Implementation], Implementation]:
    """Adds a function to the language. A first parameter `scope` is filled in, not written by the author."""

    def declare(implementation: Implementation) -> Implementation:
        name = implementation.__name__.removesuffix("_")
        declared = inspect.signature(implementation).parameters
        parameters = [parameter for parameter in declared.values() if parameter.name != "scope"]
        FUNCTIONS[name] = Function(
            name=name,
            category=category,
            signature=f"{name}({', '.join(map(_shown, parameters))})",
            description=" ".join((implementation.__doc__ or "").split()),
            example=example,
            result=result,
            implementation=implementation,
            readers=tuple(
                partial(_READERS[each.annotation], subject=f"In {name}(), '{each.name}'")
                for each in parameters
            ),
            required=sum(_shown(each) == each.name for each in parameters),
            variadic=any(each.kind is each.VAR_POSITIONAL for each in parameters),
            lazy=any(each.annotation == Lazy for each in parameters),
            takes_scope="scope" in declared,
        )
        return implementation

    return declare


def _shown(parameter: inspect.Parameter) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return "..."
    return parameter.name if parameter.default is parameter.empty else f"{parameter.name}?"


def _moment(value: Value, subject: str) -> date:
    text = expect(value, TEXT, subject).strip()
    try:
        return date.fromisoformat(text) if len(text) <= len("2026-03-31") else datetime.fromisoformat(text)
    except ValueError:
        raise MacroError(
            f"{subject} must be a date such as 2026-03-31 or 2026-03-31T09:30:00, not {describe(value)}. "
            "Read other forms with parse_date()."
        ) from None


def _text(value: Value, subject: str) -> Value:
    return expect(value, TEXT, subject)


def _anything(value: Value, subject: str) -> Value:
    return value


_READERS: dict[Any, Callable[..., Value]] = {
    str: _text,
    str | None: _text,
    int: arithmetic.whole,
    Number: arithmetic.exact,
    date: _moment,
    list[Value]: lambda value, subject: expect(value, LIST, subject),
    dict[str, Value]: lambda value, subject: expect(value, RECORD, subject),
    Value: _anything,
    Lazy: _anything,
}
