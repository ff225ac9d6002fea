import pytest

from tests.support.rights import say
from tests.support.triggers import Time


@pytest.fixture
def time(admin, monkeypatch):
    """The time of day, which stands at noon on 1 March 2027 until it is moved. There is a job /Job."""
    controlled = Time("2027-03-01T12:00:00")
    monkeypatch.setattr("django.utils.timezone.now", lambda: controlled.now)
    admin.browser.logout()  # that sign-in would expire by the true time
    admin.browser.force_login(admin.user, "django.contrib.auth.backends.ModelBackend")
    admin.job("/Job", say("hello"))
    return controlled
