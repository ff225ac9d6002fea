import pytest

from tests.steps.library.sql.database import Database
from tests.support.databases import mariadb_server, postgresql_server  # noqa: F401


@pytest.fixture
def sqlite(tmp_path):
    return Database("sqlite", f"sqlite:///{tmp_path}/data.db")


@pytest.fixture
def postgresql(request):
    return Database.on(request.getfixturevalue("postgresql_server"))


@pytest.fixture
def mysql(request):
    return Database.on(request.getfixturevalue("mariadb_server"))


@pytest.fixture(params=["sqlite", "postgresql", "mysql"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgresql", "mysql"])
def served(request):
    return request.getfixturevalue(request.param)
