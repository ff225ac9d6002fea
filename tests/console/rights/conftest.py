import pytest

from tests.support.local import Person


@pytest.fixture
def ann(admin):
    return Person("ann")


@pytest.fixture
def bob(admin):
    return Person("bob")
