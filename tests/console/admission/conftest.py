import pytest

from tests.steps.shapes import say
from tests.support.admission import REGION, Floor


@pytest.fixture
def floor(admin):
    for name in "ABC":
        admin.job(f"/{name}", say("Say", "hello"), parameters=REGION)
    return Floor()
