"""Functions for missing values, conversion and splicing."""

from jobyard.steps.errors import MacroError, MissingValue
from jobyard.steps.language.functions.declaration import Lazy, function
from jobyard.steps.language.kinds import describe
from jobyard.steps.language.sizes import as_text
from jobyard.steps.values import Value

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _present(value: Lazy) -> Value:
    try:
        found = value()
    except MissingValue:
        return None
    return None if found == "" else found


@function("General", "default('', 'none')", "'none'")
def default(value: Lazy, fallback: Lazy) -> Value:
    """The value, or the fallback if the value is missing, null or empty text."""
    found = _present(value)
    return fallback() if found is None else found


@function("General", "exists({'id': 7}.name)", "false")
def exists(value: Lazy) -> bool:
    """Whether the value is there, and is neither null nor empty text."""
    return _present(value) is not None


@function("General", "text(12.50)", "'12.50'")
def text(value: Value) -> str:
    """The value as it would appear in a field's text."""
    return as_text(value)


@function("General", "boolean('No')", "false")
def boolean(value: Value) -> bool:
    """Reads true, yes or 1 as true, and false, no or 0 as false. Anything else is an error."""
    truth = _TRUTHS.get(as_text(value).strip().lower())
    if truth is None:
        raise MacroError(f"Cannot read {describe(value)} as true or false.")
    return truth


@function("General", "raw('-l -a')", "'-l -a'")
def raw(value: Value) -> Value:
    """Puts the value into a command, statement or path as if you had typed it there."""
    return value


@function("General", "identifier('orders')", "'orders'")
def identifier(name: Value) -> Value:
    """Puts the value into a command, statement or path as a name, such as a table's."""
    return name
