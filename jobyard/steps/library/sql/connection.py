"""The `sql` connection type."""

from typing import Annotated

from pydantic import ConfigDict, Field, SecretStr, field_validator

from jobyard.steps.contract import ConnectionSettings, ConnectionType
from jobyard.steps.library.sql.url import parse_url


class SqlSettings(ConnectionSettings):
    model_config = ConfigDict(hide_input_in_errors=True)

    url: Annotated[str, Field(title="URL", max_length=4000)]
    """Such as postgresql://user@host/database, mysql://user@host/database or sqlite:////path/file.db."""

    password: SecretStr | None = None
    """Stored encrypted. It does not belong in the URL."""

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parse_url(url.strip())
        return url.strip()

    def destination(self) -> str:
        # All of it: options can lead to another host, or turn encryption off.
        return self.url

    def is_local(self) -> bool:
        return parse_url(self.url).is_local()

    def opens_files(self) -> bool:
        return parse_url(self.url).opens_files()


SQL_CONNECTION = ConnectionType("sql", "SQL database", SqlSettings)
