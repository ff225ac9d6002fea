"""What the HTTP Request step takes and gives."""

import warnings
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from jobyard.steps.contract import Fixed, Inputs, Multiline, Outputs, Reference, Syntax
from jobyard.steps.fields import Duration, as_list
from jobyard.steps.library.http.headers import check_headers
from jobyard.steps.library.http.url import UrlTemplate, shows_local_host
from jobyard.steps.values import to_text

Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] | None,
    BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value),
]
Headers = Annotated[dict[str, Annotated[str, BeforeValidator(to_text)]], AfterValidator(check_headers)]
StatusCodes = Annotated[list[Annotated[int, Field(ge=200, le=599)]], BeforeValidator(as_list)]


def _more_than_none(seconds: float) -> float:
    if not seconds:
        raise ValueError("A timeout is more than 0.")
    return seconds


def _not_written_out(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        raise ValueError(
            "This is text, which would be sent as one JSON string. Give a record or list instead."
        )
    return value


Timeout = Annotated[Duration, AfterValidator(_more_than_none)]


class HttpInputs(Inputs):
    url: Annotated[str, Syntax(UrlTemplate)] = ""
    """The address, or with a connection what follows its base URL. Values in it are percent-encoded."""
    method: Method = None
    """GET, POST, PUT, PATCH, DELETE, HEAD or OPTIONS. If not set, POST with a body or callback, else GET."""
    connection: Annotated[str, Reference(("connection",))] = ""
    """The path of a web service connection, which gives the base URL and credentials."""
    query: dict[str, Any] = Field(default={})
    """Parameters to add to the URL. A list repeats its parameter."""
    headers: Headers = Field(default={})
    """Headers to send."""
    body: Annotated[str, Multiline()] = ""
    """Text to send as it is, in UTF-8."""
    json_: Annotated[Any, AfterValidator(_not_written_out)] = Field(default=None, alias="json", title="JSON")
    """A value to send as JSON, in place of a body. Inside it, =%{x} keeps a value's type."""
    success_codes: StatusCodes = Field(default=[])
    """The statuses that mean success. If empty, 200 to 299."""
    request_timeout: Timeout = Field(default="5m", validate_default=True)
    """The longest that the request and its whole reply may take."""
    callback: Annotated[bool, Field(strict=True), Fixed()] = False
    """Whether to wait until the service reports back to the one-time URL %{callback_url}."""
    callback_timeout: Timeout = Field(default="1d", validate_default=True)
    """The longest wait for the callback."""

    @model_validator(mode="before")
    @classmethod
    def _check_together(cls, written: Any) -> Any:
        if not written.get("url") and not written.get("connection"):
            raise ValueError("Give a `url`, a `connection` or both.")
        if written.get("body") and written.get("json") is not None:
            raise ValueError("Give `body` or `json`, but not both.")
        return written

    @classmethod
    def calls_own_machine(cls, written: Mapping[str, Any]) -> bool:
        return shows_local_host(to_text(written.get("url")))

    @classmethod
    def has_callback(cls, written: Mapping[str, Any]) -> bool:
        return written.get("callback") is True


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", 'Field name "json"')  # it hides a deprecated method of Pydantic's

    class HttpOutputs(Outputs):
        status: int | None
        """The reply's status code."""
        headers: dict[str, str]
        """Its headers, by lower-case name."""
        text: Any
        """Its body."""
        json: Any
        """Its body read as JSON, with exact decimals; null if it is not JSON."""
        message: str = ""
        """The callback's message."""
        result: Any = None
        """The callback's result."""
