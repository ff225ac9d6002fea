"""Loops over numbers, over items and on a condition."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from jobyard.steps import limits
from jobyard.steps.context import Context
from jobyard.steps.contract import Each, Effect, Fixed, Inputs, Repeat, step
from jobyard.steps.fields import ItemName
from jobyard.steps.library.branching import Condition

_LOOP: dict[str, Any] = {"category": "Flow", "effect": Effect.PURE, "branches": ("steps",), "loops": True}


class ForInputs(Inputs):
    start: int = 1
    """The first number."""
    end: int
    """The last number, which is included."""
    by: int = 1
    """What is added after each pass; below 0 to count down."""
    as_: ItemName = "i"

    @field_validator("by")
    @classmethod
    def _moves(cls, by: int) -> int:
        if by == 0:
            raise ValueError("A loop that counts by 0 would never end.")
        return by


@step("for_loop", title="For", icon="repeat", **_LOOP)
def for_loop(inputs: ForInputs, context: Context) -> Each:
    """Runs its steps once for each whole number of a range."""
    return Each(range(inputs.start, inputs.end + (1 if inputs.by > 0 else -1), inputs.by))


class ForEachItemInputs(Inputs):
    items: list[Any]
    """A list, or one macro that gives a list, such as %{lines(List.stdout)}."""
    as_: ItemName = "item"


@step("for_each_item", title="For Each Item", icon="list-numbers", **_LOOP)
def for_each_item(inputs: ForEachItemInputs, context: Context) -> Each:
    """Runs its steps once for each item of a list."""
    return Each(inputs.items)


class WhileInputs(Inputs):
    condition: Condition
    """One expression that is true or false. It sees the results of the pass that has just ended."""
    check_first: bool = True
    """Whether the condition is also tested before the first pass."""
    max_iterations: Annotated[int, Field(ge=1, le=limits.LOOP_ITEMS), Fixed()] = 1000
    """The step fails if the condition still holds after this many passes."""
    as_: ItemName = "iteration"


@step("while", title="While", icon="rotate-clockwise", **_LOOP)
def while_(inputs: WhileInputs, context: Context) -> Repeat:
    """Runs its steps again and again while a condition is true."""
    return Repeat(inputs.check_first)
