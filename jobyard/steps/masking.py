"""Hides secrets in text, values and streams, also in the forms that programs commonly encode them in."""

import base64
import html
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from urllib.parse import quote, quote_plus

from jobyard.steps.values import Value, to_text

MASK = "********"

# Shorter parts of a secret would match ordinary text.
_SHORTEST_LINE = 6
_SHORTEST_BASE64 = 4

_HEAD = 8  # how much of a form is searched for, to see whether a chunk ends in its start
_URL_SAFE_SIGNS = ("", "/", "!*'()", "!$&'()*+,;=:@/")  # encoders differ in what they leave alone
_PERCENT_ESCAPE = re.compile("%[0-9A-F]{2}")
_TO_URL_SAFE_BASE64 = str.maketrans("+/", "-_")


def _escaped_forms(secret: str, data: bytes) -> Iterator[str]:
    for encoded in (quote_plus(data), *(quote(data, safe=signs) for signs in _URL_SAFE_SIGNS)):
        yield encoded
        yield _PERCENT_ESCAPE.sub(lambda escape: escape[0].lower(), encoded)
    for ascii_only in (True, False):
        encoded = json.dumps(secret, ensure_ascii=ascii_only)[1:-1]
        yield from (encoded, encoded.replace("/", r"\/"))
    yield from (repr(secret)[1:-1], repr(data)[2:-1])
    yield repr(f'"{secret}')[2:-1]  # inside text that has a double quote, repr escapes single ones
    yield html.escape(secret)
    yield from (secret.replace("'", quoted) for quoted in ("''", r"'\''", "'\"'\"'"))  # SQL and shells


def _base64_forms(data: bytes) -> Iterator[tuple[str, set[str]]]:
    """At each alignment: the characters that the secret alone decides, and those with their usual endings."""
    for offset in range(3):
        start, stop = (offset * 8 + 5) // 6, (offset + len(data)) * 8 // 6
        ended = [base64.b64encode(bytes(offset) + data + end).decode()[start:] for end in (b"", b"\n")]
        core = ended[0][: stop - start]
        forms = {form for form in (core, *ended) if len(form) >= _SHORTEST_BASE64}
        yield core, forms
        yield core.translate(_TO_URL_SAFE_BASE64), {form.translate(_TO_URL_SAFE_BASE64) for form in forms}
        if not offset:
            for width in (64, 76):  # where openssl and base64 break their lines
                wrapped = {_wrap(form, width) for form in forms}
                yield core[:width], wrapped | ({core[:width]} if len(core) > width else set())


def _wrap(text: str, width: int) -> str:
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def _forms(secret: str) -> Iterator[tuple[str, set[str]]]:
    """Groups of forms, each under a text that all of them contain, so that one search rules them all out."""
    data = secret.encode(errors="surrogatepass")
    bare = secret.strip()
    lines = (line.strip() for line in bare.splitlines())
    for form in (
        bare,
        *_escaped_forms(secret, data),
        *(line for line in lines if len(line) >= _SHORTEST_LINE),
    ):
        yield (bare, {bare}) if form == secret else (form, {form})
    yield from _base64_forms(data)


class _Finder:
    """Never changes, so adding a secret does not disturb a thread that is masking."""

    def __init__(self, groups: dict[str, set[str]]) -> None:
        self.groups = groups
        forms = {form for group in groups.values() for form in group}
        self._short_starts = {form[:length] for form in forms for length in range(1, min(len(form), _HEAD))}
        self._by_head: dict[str, list[str]] = {}
        for form in sorted(forms, key=len, reverse=True):
            if len(form) > _HEAD:
                self._by_head.setdefault(form[:_HEAD], []).append(form)

    def spans(self, text: str, before: int) -> list[tuple[int, int]]:
        """The occurrences that start before an index, in order. They may overlap."""
        found = []
        for form in {form for anchor, group in self.groups.items() if anchor in text for form in group}:
            start = text.find(form)
            while 0 <= start < before:
                found.append((start, start + len(form)))
                start = text.find(form, start + 1)
        return sorted(found)

    def undecided(self, text: str) -> int:
        """The first index from which the rest of the text is the start of a form, or else the text's end."""
        end = len(text)
        tail = range(max(0, end - _HEAD + 1), end)
        first = next((start for start in tail if text[start:] in self._short_starts), end)
        for head, forms in self._by_head.items():
            start = text.find(head, max(0, end - len(forms[0]) + 1))
            while 0 <= start < first:
                rest = text[start:]
                if any(len(form) > len(rest) and form.startswith(rest) for form in forms):
                    first = start
                start = text.find(head, start + 1)
        return first

    def mask(self, text: str, before: int, covered: int = 0) -> tuple[str, int]:
        """Masks the text up to an index, given that a mask already stands for its first `covered` characters.

        Also gives how far the masks reach, which may be past that index.
        """
        pieces: list[str] = []
        for start, end in self.spans(text, before):
            if start >= covered:
                pieces += (text[covered:start], MASK)
            covered = max(covered, end)
        pieces.append(text[covered:before])
        return "".join(pieces), covered


class Masker:
    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._finder = _Finder({})

    def add(self, secret: str) -> None:
        """Blanks around a secret are not hidden, so one that is all blanks is ignored."""
        if not secret.strip() or secret in self._secrets:
            return
        groups = dict(self._finder.groups)
        for spelling in {secret, secret.strip()}:
            for anchor, forms in _forms(spelling):
                groups[anchor] = groups.get(anchor, set()) | forms
        self._finder = _Finder(groups)
        self._secrets.add(secret)

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def text(self, text: str) -> str:
        return self._finder.mask(text, len(text))[0] if self._secrets else text

    def value(self, value: Value) -> Value:
        """A masked copy. A number or binary data that holds a secret becomes text."""
        if not self._secrets or isinstance(value, bool):
            return value
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return self._record(value)
        if isinstance(value, bytes):
            readings = (to_text(value), value.decode(errors="replace"))
            return MASK if any(self.text(reading) != reading for reading in readings) else value
        if isinstance(value, int | float | Decimal):
            masked = self.text(written := to_text(value))
            return value if masked == written else masked
        return value

    def _record(self, record: dict[str, Value]) -> dict[str, Value]:
        masked: dict[str, Value] = {}
        for position, (key, item) in enumerate(record.items(), 1):
            name = self.text(key)
            masked[f"{name} ({position})" if name in masked else name] = self.value(item)
        return masked

    def stream(self) -> "MaskedStream":
        return MaskedStream(self)


class MaskedStream:
    """Gives what masking the whole text would, however it is cut into chunks."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._held = ""
        self._covered = 0  # how much of the held text a mask that was given out already stands for

    def feed(self, chunk: str) -> str:
        """What can be shown now: all but an ending that could be the start of a secret."""
        if not self._masker:
            return chunk
        text = self._held + chunk
        return self._release(text, self._masker._finder.undecided(text))

    def close(self) -> str:
        return self._release(self._held, len(self._held))

    def _release(self, text: str, before: int) -> str:
        shown, covered = self._masker._finder.mask(text, before, self._covered)
        self._held, self._covered = text[before:], max(0, covered - before)
        return shown
