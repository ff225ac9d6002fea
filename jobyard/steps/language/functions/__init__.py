"""The functions of expressions. `FUNCTIONS` holds every function by its lower-case name."""

# Importing a subject declares its functions.
from jobyard.steps.language.functions import (  # noqa: F401
    business_days,
    dates,
    encodings,
    general,
    lists,
    numbers,
    paths,
    patterns,
    text,
)
from jobyard.steps.language.functions.declaration import FUNCTIONS, Function

__all__ = ["FUNCTIONS", "Function"]
