"""The private directory that holds an installation's database and keys."""

import os
import tempfile
from pathlib import Path

from cryptography.fernet import Fernet

DATABASE = "jobyard.sqlite3"
SECRETS_KEY = "secrets.key"
SIGNING_KEY = "signing.key"


def location() -> Path:
    return Path(os.environ.get("JOBYARD_HOME") or "~/.jobyard").expanduser().resolve()


def prepare() -> Path:
    """Creates whatever is missing. Raises OSError if the directory cannot be used."""
    home = location()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(home.iterdir()):  # a directory that holds other things is not ours to close off
        home.chmod(0o700)
    database = home / DATABASE
    if not (home / SECRETS_KEY).exists() and database.exists():
        raise OSError(f"{SECRETS_KEY} is missing, and the stored secrets cannot be read without it")
    for name in (SECRETS_KEY, SIGNING_KEY):
        if not (home / name).exists():
            _create_key(home / name)
    # SQLite gives its other files the mode of this one.
    os.close(os.open(database, os.O_RDWR | os.O_CREAT, 0o600))
    return home


def replace_file(path: Path, content: bytes) -> None:
    """Whole or not at all, with the same owner, and on the disk when this returns."""
    path = path.resolve()
    draft, owner = path.with_name(f"{path.name}.new"), path.stat()
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        if os.geteuid() != owner.st_uid:
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def _create_key(path: Path) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(Fernet.generate_key() + b"\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)  # whole or not at all, and never over another process's key
        except FileExistsError:
            return
