import shutil

import pytest
from hypothesis import HealthCheck, settings

from jobyard.console.jobs.definition import job_at
from tests.support.local import Person
from tests.support.server import Server
from tests.support.web_service import WebService

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def admin(db):
    """An administrator of the console in this process. Make others with `Person(name)`."""
    job_at.cache_clear()  # each test's revisions are rolled back
    return Person("admin", admin=True)


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    first = Server(tmp_path_factory.mktemp("first") / "home").start()
    first.stop()
    return first.home


@pytest.fixture(scope="session")
def server(migrated_home, tmp_path_factory):
    """Shared by all tests: keep to your own paths and users, and leave its processes alone."""
    shared = Server(shutil.copytree(migrated_home, tmp_path_factory.mktemp("shared") / "home")).start()
    yield shared
    shared.stop()
    assert "Traceback" not in shared.output, shared.output


@pytest.fixture
def start_server(migrated_home, tmp_path_factory):
    """`start_server(*arguments, **environment)` gives a running server of the test's own."""
    started = []

    def start(*arguments, **environment):
        home = shutil.copytree(migrated_home, tmp_path_factory.mktemp("own") / "home")
        started.append(Server(home, *arguments, **environment))
        return started[-1].start()

    yield start
    for own in started:
        own.stop()


@pytest.fixture
def service():
    """A web service on loopback. Set its `answer`, and read its `requests`."""
    with WebService() as started:
        yield started
