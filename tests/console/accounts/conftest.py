import pytest

from jobyard.console.accounts.models import AuditEntry
from tests.support.local import Person
from tests.support.server import PASSWORD


@pytest.fixture
def member(admin):
    """An ordinary user with a password, signed in."""
    person = Person("member")
    person.user.set_password(PASSWORD)
    person.user.save()
    person.browser.force_login(person.user, "django.contrib.auth.backends.ModelBackend")
    return person


@pytest.fixture
def trail(db):
    """`trail(action)` gives those entries, oldest first."""
    return lambda action: list(AuditEntry.objects.filter(action=action).order_by("id"))
