"""Reading a connection's settings."""

from typing import get_args

from pydantic import SecretStr

from jobyard.console.tree.kinds import Data
from jobyard.steps.contract import ConnectionSettings
from jobyard.steps.problems import Invalid, validate
from jobyard.steps.registry import connection_types


def secret_fields(definition: Data) -> list[str]:
    fields = connection_types()[definition["type"]].settings.model_fields
    return [name for name, field in fields.items() if SecretStr in get_args(field.annotation)]


def settings_of(definition: Data, secrets: dict[str, str] | None = None) -> ConnectionSettings:
    try:
        return validate(connection_types()[definition["type"]].settings, definition["with"] | (secrets or {}))
    except Invalid as error:
        raise error.within("with") from None
