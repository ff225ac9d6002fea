"""How long a run may wait to start, and how often it is tried again: on a job, or on one request."""

from typing import Annotated

from pydantic import AfterValidator, Field

from jobyard.steps.fields import seconds

MOST_RETRIES = 99


def _is_duration(written: int | float | str | None) -> int | float | str | None:
    if written is not None:
        seconds(written)
    return written


WrittenDuration = Annotated[int | float | str | None, AfterValidator(_is_duration)]  # "5m" stays "5m"
Retries = Annotated[int | None, Field(ge=0, le=MOST_RETRIES)]
