"""Regular expressions. RE2 matches in time linear in the text, whatever the pattern."""

import functools
from typing import Any

from jobyard.steps import limits
from jobyard.steps.errors import MacroError
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.kinds import quoted


@functools.lru_cache(maxsize=128)
def compile_pattern(text: str) -> Any:
    """A compiled google-re2 pattern."""
    import re2

    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise MacroError(f"A pattern can have at most {limits.EXPRESSION_CHARACTERS:,} characters.")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(text, options)
    except UnicodeEncodeError:
        reason = "it is not valid Unicode"
    except re2.error as error:
        # After the colon RE2 quotes a part of the pattern, in which masking could miss a secret.
        reason = error.args[0].partition(b":")[0].decode()
        if reason in ("invalid perl operator", "invalid escape sequence"):
            reason += " (RE2 has no look-around or back-references)"
    raise MacroError(f"The pattern {quoted(text)} is not a regular expression: {reason}.")


@function("Text", r"matches('orders_12.csv', '_\d+')", "true")
def matches(text: str, pattern: str) -> bool:
    """Whether the regular expression matches anywhere in the text. Anchor it with ^ and $."""
    return compile_pattern(pattern).search(text) is not None


@function("Text", r"extract('12 rows', '(\d+) rows')", "'12'")
def extract(text: str, pattern: str) -> str | None:
    """The first match, or its first group if the pattern has one. Null if nothing matches."""
    compiled = compile_pattern(pattern)
    match = compiled.search(text)
    found: str | None = match and match[min(compiled.groups, 1)]
    return found
