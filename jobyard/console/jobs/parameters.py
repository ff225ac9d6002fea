"""A job's typed parameters."""

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal, InvalidOperation
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from jobyard.steps import limits
from jobyard.steps.definition import Written
from jobyard.steps.errors import suggestion
from jobyard.steps.fields import Identifier
from jobyard.steps.language.macros import compile_value
from jobyard.steps.language.scope import Scope
from jobyard.steps.problems import Invalid, Problem
from jobyard.steps.values import Value, encode, to_text

# A default is worked out before the run exists, so it can read only these built-ins.
KNOWN_TO_DEFAULTS = ("business_date", "job_name", "job_path", "submitted_by")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Parameter(Written):
    name: Identifier
    """Read as ${name}."""
    type: Literal["text", "number", "boolean", "date", "choice", "json", "secret"] = "text"
    """A secret is stored encrypted, and masked wherever it would show."""
    default: JsonValue = None
    """Without one, a value must be given for each run."""
    choices: list[str] = []
    """The allowed values of a choice."""
    description: str = Field(default="", max_length=1_000)
    """Shown to whoever starts the job."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("A parameter of type choice needs `choices`, and no other type has them.")
        if self.default is None:
            return self
        if self.type == "secret":
            raise ValueError("A secret parameter has no default. Declare it under `secrets` instead.")
        default = compile_value(self.default, typed=True)
        names = {*default.uses.variables, *(name for name, _ in default.uses.names | default.uses.steps)}
        if {name.casefold() for name in names} - set(KNOWN_TO_DEFAULTS):
            raise ValueError(f"A default can read only {', '.join(KNOWN_TO_DEFAULTS)}.")
        if default.constant:
            self.convert(default.render(Scope({})))
        return self

    def convert(self, given: Value) -> Value:
        """Takes a value of the right type, or its text as a form or command line gives it."""
        if self.type == "json":
            return given
        if given is None or isinstance(given, list | dict):
            raise ValueError(f"This should be a single value of type {self.type}.")
        text = to_text(given)
        match self.type:
            case "number":
                return _number(text)
            case "boolean":
                if text.strip().lower() not in _TRUTH:
                    raise ValueError("This should be true or false.")
                return _TRUTH[text.strip().lower()]
            case "date":
                try:
                    return date.fromisoformat(text.strip()).isoformat()
                except ValueError:
                    raise ValueError("This should be a date, written as in 2027-01-31.") from None
            case "choice" if text not in self.choices:
                raise ValueError(f"This should be one of: {', '.join(self.choices)}.")
        return text


def _number(text: str) -> int | Decimal:
    try:
        number = Decimal(text[:200])
    except InvalidOperation:
        raise ValueError("This should be a number, written as in 1234.5.") from None
    if not number.is_finite() or len(text) > 100 or abs(number.adjusted()) > 100:
        raise ValueError("This number is too large, or has too many digits.")
    return int(number) if int(number.as_tuple().exponent) >= 0 else number


def bind_parameters(
    declared: Sequence[Parameter], given: Mapping[str, Value], built_ins: Scope
) -> dict[str, Value]:
    """The value of each declared parameter, by its declared name."""
    names = {parameter.name.casefold(): parameter.name for parameter in declared}
    values: dict[str, Value] = {}
    problems = []
    for name, value in given.items():
        if name.casefold() not in names:
            message = f"The job has no such parameter.{suggestion(name, names.values())}"
            problems.append(Problem(("parameters", name), message))
        elif names[name.casefold()] in values:
            problems.append(Problem(("parameters", name), "This is given twice; names ignore case."))
        else:
            values[names[name.casefold()]] = value
    for parameter in declared:
        try:
            if parameter.name not in values:
                if parameter.default is None:
                    raise ValueError("This is required.")
                values[parameter.name] = compile_value(parameter.default, typed=True).render(built_ins)
            values[parameter.name] = parameter.convert(values[parameter.name])
        except ValueError as error:
            problems.append(Problem(("parameters", parameter.name), str(error)))
    if problems:
        raise Invalid(problems)
    if len(encode(values)) > limits.PARAMETER_BYTES:
        raise Invalid.at("parameters", f"Parameters take at most {limits.PARAMETER_BYTES // limits.MIB} MiB.")
    return {parameter.name: values[parameter.name] for parameter in declared}
