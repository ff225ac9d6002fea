"""Signing in without a browser, and an authenticator app."""

import base64
import re
import time

import httpx2
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tests.support.server import PASSWORD


def totp_code(key):
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


def turn_on_totp(browser):
    """For a signed-in Visitor or Django test client. Gives the key and the recovery codes."""
    browser.post("/profile/confirm/", {"password": PASSWORD})
    page = browser.get("/profile/two-step/on/").text
    key = re.search(r'id="totp-key">(\w+)<', page)[1]
    signed = re.search(r'name="secret" value="(.*?)"', page)[1]
    reply = browser.post("/profile/two-step/on/", {"secret": signed, "code": totp_code(key)})
    return key, re.findall(r"<li>(\d{8})</li>", browser.get(reply.headers["Location"]).text)


class Visitor(httpx2.Client):
    """Keeps cookies and posts forms to a real server."""

    def __init__(self, server, **options):
        super().__init__(base_url=server.url, trust_env=False, timeout=60, **options)
        self.get("/sign-in/")

    def post(self, path, form=None, **options):
        form = {"csrfmiddlewaretoken": self.cookies["jobyard_csrf"], **(form or {})}
        return super().post(path, data=form, **options)

    def sign_in(self, name, password=PASSWORD, **options):
        return self.post("/sign-in/", {"login": name, "password": password}, **options)

    @property
    def is_signed_in(self):
        return self.get("/profile/").status_code == 200
