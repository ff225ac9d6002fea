"""The `http` connection type."""

import base64
from typing import Annotated, Self

from pydantic import ConfigDict, Field, SecretStr, field_validator, model_validator

from jobyard.steps import network
from jobyard.steps.contract import ConnectionSettings, ConnectionType
from jobyard.steps.library.http.headers import header_text
from jobyard.steps.library.http.url import host_of


class HttpSettings(ConnectionSettings):
    model_config = ConfigDict(hide_input_in_errors=True, coerce_numbers_to_str=True)

    url: Annotated[str, Field(title="Base URL", max_length=4000)]
    """Such as https://api.example.com/v2. A step's URL is added to it."""

    username: Annotated[str, Field(title="User name", max_length=1000)] = ""
    """For basic authentication."""

    password: SecretStr | None = None
    """For basic authentication. Stored encrypted."""

    token: SecretStr | None = None
    """For bearer authentication. Stored encrypted."""

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        host_of(url.strip())
        if "?" in url or "#" in url:
            raise ValueError("A base URL ends with its path. Parameters go in a step's `query`.")
        return url.strip()

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if self.username and self.token:
            raise ValueError("Give a user name and password, or a token, but not both.")
        if self.password and not self.username:
            raise ValueError("A password needs a user name.")
        if ":" in self.username:
            raise ValueError("Basic authentication allows no ':' in a user name.")
        self.credentials()
        return self

    def credentials(self) -> dict[str, str]:
        """As headers."""
        if self.token:
            return {"authorization": f"Bearer {header_text(self.token.get_secret_value(), 'A token')}"}
        if self.username:
            pair = f"{self.username}:{self.password.get_secret_value() if self.password else ''}"
            return {"authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}
        return {}

    def destination(self) -> str:
        # The user name decides which secret is sent, and in what form.
        return f"{self.url} {self.username}"

    def is_local(self) -> bool:
        return network.is_local_host(host_of(self.url))

    def calls_own_machine(self) -> bool:
        return self.is_local()


HTTP_CONNECTION = ConnectionType("http", "Web service", HttpSettings)
