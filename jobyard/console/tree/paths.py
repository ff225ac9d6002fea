"""Paths of objects. They keep their spelling, and are compared without regard to case."""

import unicodedata

from jobyard.steps.problems import Invalid

LONGEST_NAME = 200
LONGEST_PATH = 1_000
DEEPEST = 32


def check_name(name: str) -> str:
    name = name.strip()
    if not name or name in (".", "..") or name[0] == "#" or "/" in name or not name.isprintable():
        raise Invalid.at("name", "A name is one line of text with no / in it, and does not start with #.")
    if len(name) > LONGEST_NAME:
        raise Invalid.at("name", f"A name has at most {LONGEST_NAME} characters.")
    return name


def normalise(text: str, folder: str = "/") -> str:
    """The absolute form of a path, which may be relative to `folder`."""
    if len(text) > LONGEST_PATH:
        raise Invalid.at("path", f"A path has at most {LONGEST_PATH:,} characters.")
    names = [] if text.strip().startswith("/") else names_in(folder)
    for name in (part.strip() for part in text.split("/")):
        if name == "..":
            if not names:
                raise Invalid.at("path", f"'{text}' climbs above the root.")
            names.pop()
        elif name not in ("", "."):
            try:
                names.append(check_name(name))
            except Invalid as error:
                raise Invalid.at("path", error.problems[0].message) from None
    path = "/" + "/".join(names)
    if len(names) > DEEPEST or len(path) > LONGEST_PATH:
        raise Invalid.at("path", f"A path is at most {DEEPEST} deep and {LONGEST_PATH:,} characters long.")
    return path


def key_of(path: str) -> str:
    return unicodedata.normalize("NFC", path.casefold())


def names_in(path: str) -> list[str]:
    return [name for name in path.split("/") if name]


def parent_of(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def join(folder: str, name: str) -> str:
    return f"{folder.rstrip('/')}/{name}"


def from_root(path: str) -> list[str]:
    """The root, each folder on the way, and the path itself."""
    names = names_in(path)
    return ["/" + "/".join(names[:depth]) for depth in range(len(names) + 1)]
