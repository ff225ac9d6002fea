from tests.support.server import PASSWORD


def sign_in(page, server, name="admin"):
    """Through the sign-in form, ending on the home page."""
    page.goto(server.url)
    page.locator("input[name=login]").fill(name)
    page.locator("input[name=password]").fill(PASSWORD)
    page.locator("input[name=password]").press("Enter")
    page.wait_for_url(f"{server.url}/")
