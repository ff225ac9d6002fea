"""URLs with macros: a value cannot change the host, climb the path or add a parameter."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from jobyard.steps import limits, network
from jobyard.steps.errors import MacroError
from jobyard.steps.fields import as_list
from jobyard.steps.language.macros import Macro, as_text, sole_macro, split
from jobyard.steps.language.scope import Scope, Uses
from jobyard.steps.values import Value

_ORIGIN = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_PATH_END = re.compile(r"[?#]|\Z")
_LABEL = re.compile(r"[A-Za-z0-9-]{1,63}")


class UrlTemplate:
    def __init__(self, text: str, written: Mapping[str, Any]) -> None:
        parts = split(_within_limit(text.strip()))
        sole = sole_macro(parts)
        self._parts: list[str | Macro] = [sole] if sole else parts
        self._has_base = bool(written.get("connection"))
        self.uses = Uses.of(part.uses for part in self._parts if not isinstance(part, str))
        match self._parts:
            case [str(start), macro, *_] if not isinstance(macro, str) and _ORIGIN.fullmatch(start):
                _require_splice(macro)
            case [str(start), *_] if _ORIGIN.match(start) or not self._has_base:
                host_of(start)

    def render(self, scope: Scope) -> str:
        url = ""
        values: list[tuple[Macro, int]] = []
        for position, part in enumerate(self._parts):
            if isinstance(part, str):
                url += part
            elif part.splice == "raw" or not (position or self._has_base):
                url += as_text(part.evaluate(scope))
            else:
                values.append((part, len(url)))
                url += _encoded(part, as_text(part.evaluate(scope)), url)
            _within_limit(url)
        path = _PATH_END.split(url, maxsplit=1)[0]
        for macro, start in values:
            if start <= len(path):
                _check_segment(macro, path[path.rfind("/", 0, start) + 1 :].partition("/")[0])
        return url


def _within_limit(url: str) -> str:
    if len(url) > limits.URL_CHARACTERS:
        raise MacroError(f"A URL has at most {limits.URL_CHARACTERS:,} characters.")
    return url


def _require_splice(macro: Macro) -> None:
    if not macro.splice:
        raise MacroError(
            f"{macro} could change the URL's host. Put a / before it, or use identifier() "
            "for a port or one part of the host's name."
        )


def _encoded(macro: Macro, text: str, before: str) -> str:
    if _ORIGIN.fullmatch(before):
        _require_splice(macro)
        if not _LABEL.fullmatch(text):
            raise MacroError(f"{macro} is part of the host, so it can hold only letters, digits and hyphens.")
    elif not before and "/" in text:
        raise MacroError(f"{macro} holds a '/'. If it is meant as a path or a whole URL, use raw().")
    return quote(text, safe="")


def _check_segment(macro: Macro, segment: str) -> None:
    if not segment:  # DELETE /orders/ is not a harmless form of DELETE /orders/7
        raise MacroError(f"{macro} is empty, so the URL would name something else.")
    # Some servers decode an escaped slash before they resolve the dots, or drop what follows a semicolon.
    if any(name.partition(";")[0] in (".", "..") for name in re.split(r"[/\\]", unquote(segment))):
        raise MacroError(f"{macro} would bring '.' or '..' into the URL's path. If that is meant, use raw().")


def host_of(url: str) -> str:
    """Raises MacroError unless the text starts as an absolute URL with no credentials."""
    origin = _ORIGIN.match(url)
    try:
        parts = urlsplit(origin[0] if origin else "")
        host, _ = parts.hostname, parts.port
    except ValueError:
        raise MacroError("The URL's host or port is not valid.") from None
    if not host:
        raise MacroError("A URL starts with http:// or https://, and a host.")
    if "@" in parts.netloc:
        raise MacroError("A user name or password belongs in a connection's own fields, not in the URL.")
    return host


def shows_local_host(written: str) -> bool:
    """Whether the text before any macro names the worker's own machine."""
    start, *rest = split(written.strip()) or [""]
    if not isinstance(start, str) or (rest and _ORIGIN.fullmatch(start) and not start.endswith(":")):
        return False
    return bool(_ORIGIN.match(start)) and network.is_local_host(host_of(start))


def complete(base: str | None, url: str, query: Mapping[str, Value]) -> str:
    """What is there stays as written, so that a secret in it is still found and masked."""
    if base and not _ORIGIN.match(url):
        url = base + url if url[:1] in ("", "?") else f"{base.rstrip('/')}/{url.removeprefix('/')}"
    pairs = [(name, as_text(item)) for name, value in query.items() for item in as_list(value)]
    if not pairs:
        return url
    url, sign, fragment = url.partition("#")
    return f"{url}{'&' if '?' in url else '?'}{urlencode(pairs, quote_via=quote)}{sign}{fragment}"
