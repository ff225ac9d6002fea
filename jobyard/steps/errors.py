"""Errors whose messages are written for the author or operator of a job."""

import difflib
from collections.abc import Iterable

from pydantic import BaseModel


class StepError(Exception):
    """A step failed. `result` stays readable by later steps if the error is ignored."""

    def __init__(self, message: str, result: BaseModel | None = None) -> None:
        super().__init__(message)
        self.result = result


class MacroError(StepError, ValueError):
    """A macro cannot be parsed or evaluated."""


class MissingValue(MacroError):
    """A name, field or position that a macro asks for does not exist."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, with its leading space; empty if nothing is near."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold()[:200], spellings, n=1)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
