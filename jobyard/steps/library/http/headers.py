"""Checks that keep a header one header."""

import re

from jobyard.steps.language.kinds import quoted

CALLBACK_HEADER = "jobyard-callback-url"

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_OWN = ("host", "content-length", "transfer-encoding", CALLBACK_HEADER)


def header_text(text: str, subject: str) -> str:
    text = text.strip()
    if _CONTROL.search(text):
        raise ValueError(f"{subject} cannot hold a line break or another control character.")
    return text


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    """Gives them by lower-case name."""
    for name in headers:
        if not _NAME.fullmatch(name):
            raise ValueError(f"{quoted(name)} is not the name of a header.")
        if name.lower() in _OWN:
            raise ValueError(f"Jobyard sets {name} itself.")
    return {name.lower(): header_text(text, f"The header {name}") for name, text in headers.items()}
