import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import sign_in
from tests.support.programs import require

__all__ = ["sign_in"]

expect.set_options(timeout=20_000)


# Playwright keeps an event loop running, beside which Django refuses to query. So it ends with each module.
@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, request):
    """Fails the test on any console error, which is also how Chromium reports a CSP violation.

    A test that provokes one adds a part of its text to `page.expected_errors`, such as "status of 400".
    An indirect parameter sets the browser's time zone.
    """
    zone = getattr(request, "param", "UTC")
    context = browser.new_context(viewport={"width": 1400, "height": 900}, timezone_id=zone)
    page = context.new_page()
    page.expected_errors, errors = [], []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    yield page
    context.close()
    assert [text for text in errors if not any(part in text for part in page.expected_errors)] == []
