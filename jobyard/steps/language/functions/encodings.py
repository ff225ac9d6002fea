"""Functions that write values as JSON, URL text or base64, and read them back."""

import base64
import hashlib
import json
from typing import NoReturn
from urllib.parse import quote, unquote

from jobyard.steps.errors import MacroError
from jobyard.steps.language.arithmetic import exact, read_number
from jobyard.steps.language.functions.declaration import function
from jobyard.steps.language.sizes import TOO_DEEP, Meter, as_text, joined
from jobyard.steps.values import Value, json_pieces


def _refuse_constant(name: str) -> NoReturn:
    raise MacroError(f"The text is not JSON: {name} is not a JSON number.")


@function("Encodings", """from_json('{"ids": [1, 2]}').ids""", "[1, 2]")
def from_json(text: str) -> Value:
    """Reads JSON. Decimals keep their digits."""
    try:
        value = json.loads(
            text, parse_float=read_number, parse_int=read_number, parse_constant=_refuse_constant
        )
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").partition(" (")[0]
        raise MacroError(
            f"The text is not JSON: {reason} at line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise MacroError(TOO_DEEP) from None
    as_text(value).encode()  # checks the limits, and for half a surrogate pair, which could not be stored
    return value


@function("Encodings", "to_json({'total': 1.10})", """'{"total": 1.10}'""")
def to_json(value: Value) -> str:
    """Writes JSON, with quotes around text. Decimals keep their digits; binary data becomes base64."""
    Meter().measure(value)
    return joined(json_pieces(value, lambda number: exact(number, "A number in JSON")))


def _bytes(value: Value) -> bytes:
    return value if isinstance(value, bytes) else as_text(value).encode()


@function("Encodings", "url_encode('a b/c')", "'a%20b%2Fc'")
def url_encode(value: Value) -> str:
    """Percent-encodes all but letters, digits and the signs - _ . and ~."""
    return quote(_bytes(value), safe="")


@function("Encodings", "url_decode('a%20b')", "'a b'")
def url_decode(text: str) -> str:
    """Undoes percent-encoding. A plus sign stays as it is."""
    return unquote(text, errors="strict")


@function("Encodings", "base64('hi')", "'aGk='")
def base64_(value: Value) -> str:
    """Binary data, or text as UTF-8, in base64."""
    return base64.b64encode(_bytes(value)).decode()


@function("Encodings", "from_base64('aGk=')", "'hi'")
def from_base64(text: str) -> str:
    """The UTF-8 text that base64 holds."""
    try:
        data = base64.b64decode(text.strip().replace("\r", "").replace("\n", ""), validate=True)
    except ValueError:
        raise MacroError("The text is not base64.") from None
    return data.decode()


@function("Encodings", "sha256('abc')[:8]", "'ba7816bf'")
def sha256(value: Value) -> str:
    """The SHA-256 digest of binary data, or of text as UTF-8, in hexadecimal."""
    return hashlib.sha256(_bytes(value)).hexdigest()
