"""The stored form of values: encrypted where they may hold a secret."""

import functools

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings

from jobyard.console import home
from jobyard.steps.values import Value, decode, encode

_PLAIN, SEALED = b"p", b"s"


def keys() -> list[bytes]:
    """The first one seals, and any of them opens."""
    return (settings.HOME / home.SECRETS_KEY).read_bytes().split()


def set_keys(new: list[bytes]) -> None:
    home.replace_file(settings.HOME / home.SECRETS_KEY, b"\n".join(new) + b"\n")
    _cipher.cache_clear()


@functools.cache
def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys()])


def pack(value: Value, *, sealed: bool) -> bytes:
    return SEALED + _cipher().encrypt(encode(value)) if sealed else _PLAIN + encode(value)


def is_sealed(stored: bytes | memoryview) -> bool:
    return stored[:1] == SEALED


def unpack(stored: bytes | memoryview) -> Value:
    data = bytes(stored[1:])
    return decode(_cipher().decrypt(data) if is_sealed(stored) else data)


def reseal(stored: bytes | memoryview) -> bytes:
    return SEALED + _cipher().rotate(bytes(stored[1:]))
