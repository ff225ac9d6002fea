import pytest

from tests.support.local import Person


@pytest.fixture
def ann(admin):
    """An ordinary user who owns /Ann, and tries to get more."""
    return _owner_of(admin, "ann", "/Ann")


@pytest.fixture
def bob(admin):
    """An ordinary user who owns /Bob, and has what Ann wants."""
    return _owner_of(admin, "bob", "/Bob")


def _owner_of(admin, name, path):
    person = Person(name)
    admin.apply({"kind": "folder", "path": path})
    admin.ok(admin.post("grants/", json={"path": path, "user": name, "role": "owner"}))
    return person
