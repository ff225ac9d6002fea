"""Refusals of bad input, each naming where it is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from jobyard.steps.errors import suggestion

Location = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Problem:
    location: Location
    message: str
    step: str | None = None
    object: str | None = None
    line: int | None = None

    @property
    def field(self) -> str:
        return ".".join(map(str, self.location))

    def __str__(self) -> str:
        inside_step = max((i + 1 for i, part in enumerate(self.location) if isinstance(part, int)), default=0)
        field = ".".join(map(str, self.location[inside_step:])) if self.step else self.field
        places = [self.line and f"line {self.line}", self.object, self.step and f"step '{self.step}'", field]
        where = ", ".join(place for place in places if place)
        return f"{where}: {self.message}" if where else self.message


class Invalid(Exception):
    MOST = 100

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)[: self.MOST]
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, field: str | Location, message: str) -> "Invalid":
        return cls([Problem((field,) if isinstance(field, str) else field, message)])

    def within(self, *location: str | int) -> "Invalid":
        return Invalid(replace(item, location=(*location, *item.location)) for item in self.problems)


def validate(model: type[Model], data: Any) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(explain(error, model)) from None


def explain(error: ValidationError, model: type[BaseModel]) -> Iterator[Problem]:
    """Pydantic's errors in our words. Inputs are never echoed: they may be secret."""
    for item in error.errors(include_input=False, include_url=False)[: Invalid.MOST]:
        message = item["msg"].removeprefix("Value error, ")
        if item["type"] == "missing":
            message = "This is required."
        elif item["type"] == "extra_forbidden":
            message = f"There is no such key.{suggestion(str(item['loc'][-1]), _keys(model))}"
        elif item["type"] in ("model_type", "dict_type"):
            message = "This should be a mapping of keys to values."
        yield Problem(tuple(part for part in item["loc"] if part != "[key]"), message)


def _keys(model: type[BaseModel]) -> list[str]:
    schema = model.model_json_schema()
    return [key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", ())]
