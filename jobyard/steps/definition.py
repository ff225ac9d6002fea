"""A step as its author writes it. `program` checks its `with` against the step's type."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from jobyard.steps import limits
from jobyard.steps.fields import as_list
from jobyard.steps.inputs import input_fields
from jobyard.steps.problems import Invalid, Location
from jobyard.steps.registry import step_types
from jobyard.steps.values import to_text

BRANCHES = ("steps", "else", "always")


class Written(BaseModel):
    """Part of a definition. A field's docstring is its help."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
        defer_build=True,
    )


def _check_name(name: str) -> str:
    name = name.strip()
    if not name or not name.isprintable():
        raise ValueError("A name is one line of text, and not empty.")
    return name


def _scalar(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        raise ValueError("This should be a number or text.")
    return value


Name = Annotated[str, Field(max_length=200), AfterValidator(_check_name)]
NumberOrMacro = Annotated[int | float | str | None, BeforeValidator(_scalar)]
Condition = Annotated[
    str, BeforeValidator(lambda value: to_text(value) if isinstance(value, bool) else value)
]


class When(Written):
    value: Condition = ""
    """A macro whose text is tested."""
    matches: Condition = ""
    """A regular expression. The step is skipped unless it is found in the value."""


class Step(Written):
    name: Name
    """Unique in the job. Later steps read this one's result by it."""
    type: str
    with_: dict[str, JsonValue] = Field(default={}, alias="with")
    enabled: bool = True
    """A disabled step is skipped."""
    comment: str = Field(default="", max_length=10_000)
    """A note for whoever reads the job."""
    when: When | None = None
    require: Annotated[list[Condition], BeforeValidator(as_list)] = []
    """Conditions that must all be true, or the step fails."""
    delay: NumberOrMacro = None
    """A pause before the step, such as 30s or 5m."""
    timeout: NumberOrMacro = None
    """The longest that one attempt may take."""
    retries: NumberOrMacro = None
    """How many more attempts follow a failure, from 0 to 99."""
    retry_delay: NumberOrMacro = None
    """A pause between attempts."""
    retry_backoff: float = Field(default=1, ge=1, le=10, title="Retry back-off")
    """Multiplies the pause after each retry."""
    on_error: Literal["fail_job", "continue", "warn", "stop_sequence"] = "fail_job"
    """What follows when the last attempt fails."""
    idempotent: bool = False
    """Safe to run twice, so it is repeated if its worker dies."""
    steps: list["Step"] = []
    else_: list["Step"] = Field(default=[], alias="else")
    always: list["Step"] = []

    @model_validator(mode="before")
    @classmethod
    def _inputs_are_under_with(cls, written: Any) -> Any:
        if isinstance(written, dict) and (kind := step_types().get(str(written.get("type")))):
            for key in input_fields(kind.inputs):
                if key in written and key not in cls.model_fields:
                    raise ValueError(f"'{key}' belongs under `with`.")
        return written

    def branch(self, key: str) -> list["Step"]:
        return {"steps": self.steps, "else": self.else_, "always": self.always}[key]


def walk(steps: Any, location: Location = ("steps",)) -> Iterator[tuple[Location, dict[str, Any]]]:
    """Every step of plain, perhaps unvalidated, data, parents first."""
    if len(location) > 2 * limits.NESTING and steps:
        raise Invalid.at("steps", f"Steps nest more than {limits.NESTING} deep.")
    for index, step in enumerate(steps if isinstance(steps, list) else ()):
        if isinstance(step, dict):
            yield (*location, index), step
            for key in BRANCHES:
                if key in step:
                    yield from walk(step[key], (*location, index, key))
