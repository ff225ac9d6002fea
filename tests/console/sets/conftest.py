import pytest

from tests.support.sets import LOG, fails_while


@pytest.fixture
def jobs(admin):
    """An administrator, with jobs that do as their names say."""
    admin.job("/Ok", LOG)
    admin.job("/Warns", fails_while("true") | {"on_error": "warn"})
    admin.job("/Bad", fails_while("true"))
    admin.job("/Slow", {"name": "Pause", "type": "wait", "with": {"duration": "1h"}})
    return admin


@pytest.fixture
def mend(admin, tmp_path):
    """/Flaky fails in its second step until this is called."""
    admin.job(
        "/Flaky", LOG, {"name": "Test", "type": "shell", "with": {"command": f"test -e {tmp_path}/mended"}}
    )
    return (tmp_path / "mended").touch
