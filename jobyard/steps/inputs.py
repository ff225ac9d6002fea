"""A step's `with`, parsed once and rendered each time the step runs."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from jobyard.steps import limits
from jobyard.steps.contract import AnyValue, Compiled, Fixed, Inputs, Syntax, marker
from jobyard.steps.errors import MacroError, StepError
from jobyard.steps.language.macros import as_text, compile_value
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import Invalid, Problem, explain
from jobyard.steps.values import to_text


def input_fields(model: type[Inputs]) -> dict[str, FieldInfo]:
    """By the key that users write."""
    return {field.alias or name: field for name, field in model.model_fields.items()}


def is_text(field: FieldInfo) -> bool:
    return field.annotation in (str, str | None)


class CompiledInputs:
    def __init__(self, model: type[Inputs], written: Mapping[str, Any]) -> None:
        self._model = model
        self._constants: dict[str, Any] = {}
        self._eager: list[tuple[str, Compiled, bool]] = []
        self.compiled: dict[str, Compiled] = {}
        fields = input_fields(model)
        problems = []
        for key, value in written.items():
            try:
                self._compile(key, value, fields.get(key), written)
            except MacroError as error:
                problems.append(Problem((key,), str(error)))
        self._ready = self._check_constants(written, problems)

    def render(self, scope: Scope) -> Inputs:
        if self._ready is not None:
            return self._ready
        values = self._constants.copy()
        for key, compiled, text in self._eager:
            try:
                value = compiled.render(scope)
                values[key] = as_text(value) if text else value
            except MacroError as error:
                raise StepError(f"{key}: {error}") from None
        try:
            return self._model.model_validate(values)
        except ValidationError as error:
            raise StepError(str(Invalid(explain(error, self._model)))) from None

    def _compile(self, key: str, value: Any, field: FieldInfo | None, written: Mapping[str, Any]) -> None:
        if field is not None and is_text(field) and isinstance(value, bool | int | float):
            value = to_text(value)  # `command: true` is not a boolean
        if isinstance(value, str) and len(value) > limits.FIELD_CHARACTERS:
            raise MacroError(f"This is longer than {limits.FIELD_CHARACTERS:,} characters.")
        self._constants[key] = value
        if field is None or marker(field, Fixed) is not None:
            return
        syntax = marker(field, Syntax)
        if syntax and isinstance(value, str):
            self.compiled[key] = syntax.compile(value, written)
            if not syntax.deferred:
                self._eager.append((key, self.compiled[key], False))
            return
        compiled = compile_value(value, typed=not is_text(field) and not marker(field, AnyValue))
        if compiled.constant:
            self._constants[key] = compiled.render(Scope({}))
        else:
            self.compiled[key] = compiled
            self._eager.append((key, compiled, is_text(field)))

    def _check_constants(self, written: Mapping[str, Any], problems: list[Problem]) -> Inputs | None:
        unknown_until_run = {(key,) for key, _, _ in self._eager} | {item.location for item in problems}
        ready = None
        try:
            ready = self._model.model_validate({**written, **self._constants})
        except ValidationError as error:
            problems += [p for p in explain(error, self._model) if p.location[:1] not in unknown_until_run]
        if problems:
            raise Invalid(problems)
        return None if self._eager else ready
