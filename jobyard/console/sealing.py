"""The stored form of values: encrypted where they may hold a secret."""

import functools

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings

from jobyard.console import home
from jobyard.steps.values import Value, decode, encode

_PLAIN, _SEALED = b"p", b"s"


@functools.cache
def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in (settings.HOME / home.SECRETS_KEY).read_bytes().split()])


def pack(value: Value, *, sealed: bool) -> bytes:
    return _SEALED + _cipher().encrypt(encode(value)) if sealed else _PLAIN + encode(value)


def is_sealed(stored: bytes | memoryview) -> bool:
    return stored[:1] == _SEALED


def unpack(stored: bytes | memoryview) -> Value:
    data = bytes(stored[1:])
    return decode(_cipher().decrypt(data) if is_sealed(stored) else data)
