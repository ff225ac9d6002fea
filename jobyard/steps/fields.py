"""Field types that definitions and steps share."""

import keyword
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from jobyard.steps import limits
from jobyard.steps.contract import Fixed
from jobyard.steps.language.kinds import QUOTED_CHARACTERS, quoted

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT = re.compile(r"(\d{1,12}(?:\.\d{1,9})?) ?(ms|s|m|h|d) ?", re.IGNORECASE)
_RESERVED = frozenset({"steps", "true", "false", "null", "none"})


def seconds(duration: Any) -> float:
    """Reads a number of seconds, or text such as 30s, 5m or 1h30m."""
    text = str(duration).strip()
    unreadable = f"{quoted(text)} is not a duration. Write seconds, or 30s, 5m, 2h, 1d."
    if len(text) > QUOTED_CHARACTERS:
        raise ValueError(unreadable)
    try:
        total = float(text)
    except ValueError:
        if not text or _AMOUNT.sub("", text):
            raise ValueError(unreadable) from None
        total = sum(float(amount) * _UNITS[unit.lower()] for amount, unit in _AMOUNT.findall(text))
    if not 0 <= total <= limits.DURATION_SECONDS:
        raise ValueError("A duration lies between 0 and 366 days.")
    return total


def describe_seconds(total: float) -> str:
    if total < 1:
        return f"{total * 1000:.0f} ms"
    if total < 60:
        return f"{total:.3g} s"
    minutes, rest = divmod(round(total), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = ((days, "d"), (hours, "h"), (minutes, "min"), (rest, "s"))
    return " ".join([f"{amount} {unit}" for amount, unit in parts if amount][:2])


def _check_identifier(name: str) -> str:
    if not name.isidentifier() or len(name) > 100:
        raise ValueError(f"'{name[:100]}' is not a name. Use letters, digits and _, with no digit first.")
    if keyword.iskeyword(name) or name.casefold() in _RESERVED:
        raise ValueError(f"'{name}' is a word of the expression language. Choose another name.")
    return name


def as_list(value: Any) -> Any:
    """Lets one item stand for a list of one."""
    return value if isinstance(value, list) else [value]


Duration = Annotated[float, BeforeValidator(seconds, json_schema_input_type=float | str)]
Identifier = Annotated[str, AfterValidator(_check_identifier), Fixed()]
ItemName = Annotated[
    Identifier,
    Field(alias="as", title="Item name", description="What the steps inside call the current item."),
]
PathOrId = BeforeValidator(lambda target: f"#{target}" if type(target) is int else target)
