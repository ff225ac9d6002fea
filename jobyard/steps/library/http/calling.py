"""Turns the step's fields into a request, and the reply into its result."""

import time

from jobyard.steps import limits
from jobyard.steps.context import Context
from jobyard.steps.errors import MacroError, StepError
from jobyard.steps.fields import describe_seconds
from jobyard.steps.language.functions.encodings import from_json, to_json
from jobyard.steps.library.http.connection import HttpSettings
from jobyard.steps.library.http.fields import HttpInputs, HttpOutputs
from jobyard.steps.library.http.headers import CALLBACK_HEADER
from jobyard.steps.library.http.url import complete
from jobyard.steps.masking import Masker
from jobyard.steps.values import CutOff, Value

_QUOTED_BODY = 500  # a longer one is left out of an error: cutting it might split a secret
_TOO_LARGE = CutOff(f"The reply is larger than {limits.REPLY_BYTES // limits.MIB} MiB, so it was not kept.")


def call(inputs: HttpInputs, context: Context, masker: Masker) -> HttpOutputs:
    """`masker` hides what must not even reach later steps."""
    from jobyard.steps import outbound

    base, may_be_local = None, context.author_had_host
    headers, body = _content(inputs)
    if inputs.connection:
        connection = context.connection(inputs.connection, "http")
        assert isinstance(connection.settings, HttpSettings)
        base, may_be_local = connection.settings.url, may_be_local and connection.may_be_local
        headers |= connection.settings.credentials()
    if context.callback:
        headers[CALLBACK_HEADER] = context.callback.url
    method = inputs.method or ("POST" if body or inputs.callback else "GET")
    request = outbound.Request(method, complete(base, inputs.url, inputs.query), headers, body)
    policy = outbound.Policy(inputs.request_timeout, may_be_local, base, inputs.success_codes)

    asked, started = f"{method} {request.url}", time.monotonic()
    try:
        reply = outbound.send(request, policy, context.tick)
    except StepError as error:
        raise StepError(masker.text(f"{asked} failed. {error}")) from None
    answered = masker.text(f"{asked} answered {reply.status} {reply.reason}".rstrip())
    context.log(f"{answered} in {describe_seconds(time.monotonic() - started)}.")
    text = None if reply.text is None else masker.text(reply.text)
    outputs = HttpOutputs(
        status=reply.status,
        headers=masker.value(reply.headers),
        text=_TOO_LARGE if text is None else text,
        json=_TOO_LARGE if text is None else _json_in(text, reply.headers.get("content-type", "")),
    )
    if reply.status not in (inputs.success_codes or range(200, 300)):
        said = f": {text.strip()}" if text and text.strip() and len(text) <= _QUOTED_BODY else "."
        raise StepError(answered + said, result=outputs)
    return outputs


def _content(inputs: HttpInputs) -> tuple[dict[str, str], bytes]:
    if inputs.json_ is not None:
        return {"content-type": "application/json", **inputs.headers}, to_json(inputs.json_).encode()
    usual = {"content-type": "text/plain; charset=utf-8"} if inputs.body else {}
    return usual | inputs.headers, inputs.body.encode()


def _json_in(text: str, content_type: str) -> Value:
    try:
        return from_json(text.removeprefix("\ufeff"))
    except (MacroError, UnicodeError) as error:
        # A reply that claims to be JSON must not pass for null.
        claimed = text and "json" in content_type.lower()
        return CutOff(f"The reply cannot be read. {error}") if claimed else None
