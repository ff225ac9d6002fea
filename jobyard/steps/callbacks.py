"""One-time URLs through which outside work reports back to the step that started it."""

from dataclasses import dataclass
from typing import Protocol

from jobyard.steps.masking import Masker
from jobyard.steps.values import Value

URL_NAME = "callback_url"  # what the step's own fields call it


@dataclass(frozen=True)
class Answer:
    status: str  # success, warning or error
    message: str
    result: Value


class Callback(Protocol):
    """What a step sees of its own."""

    url: str  # new each time that the step runs or wakes; only the one that was opened counts
    step_name: str

    def open(self, seconds: float) -> float:
        """Makes the URL work, durably, for so long. Gives the Unix time at which that is up."""

    def answer(self, *, close: bool) -> Answer | None:
        """With `close`, an answer that has not come by now is refused."""


class CallbackStore(Protocol):
    """The callbacks of one run, each under the number of its step's attempt."""

    def new_url(self) -> str:
        """It ends in its token and a slash, and leads nowhere until it is opened."""

    def open(self, number: int, url: str, until: float, cancels_ignored: int) -> None:
        """Returns once it is committed."""

    def answer(self, number: int, *, close: bool) -> Answer | None: ...


def token_in(url: str) -> str:
    return url.split("/")[-2]


def masker_for(token: str) -> Masker:
    """A token is masked as it comes back, in a reply or an answer, so that no run has to remember it."""
    masker = Masker()
    masker.add(token)
    return masker
