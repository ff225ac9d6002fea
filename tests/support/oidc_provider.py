"""A real OpenID provider, django-oauth-toolkit, in a process of its own on loopback.

Its sign-in page asks only who to be. Their claims come from a file that the test writes.
"""

import json
import subprocess
import sys
from pathlib import Path

CLIENT_ID, CLIENT_SECRET = "jobyard", "the client's secret"

urlpatterns = []


class Provider:
    def __init__(self, directory, *callbacks):
        self.directory = directory
        command = [sys.executable, "-m", __name__, directory, *callbacks]
        self.process = subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)
        # Not the console's host name, so that the two are different sites.
        self.issuer = f"http://localhost:{int(self.process.stdout.readline())}/o"
        self.settings = {
            "JOBYARD_OIDC_ISSUER": self.issuer,
            "JOBYARD_OIDC_CLIENT_ID": CLIENT_ID,
            "JOBYARD_OIDC_CLIENT_SECRET": CLIENT_SECRET,
        }

    def vouch_for(self, subject, **claims):
        (self.directory / f"{subject}.json").write_text(json.dumps(claims))

    def stop(self):
        self.process.kill()
        self.process.communicate()


def _configure(directory):
    import django
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
    from django.conf import settings

    key = rsa.generate_private_key(65537, 2048)
    apps = ["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"]
    settings.configure(
        SECRET_KEY="only for tests",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF=__name__,
        LOGIN_URL="/who/",
        INSTALLED_APPS=apps,
        MIGRATION_MODULES={app.rpartition(".")[2]: None for app in apps},
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": directory / "db"}},
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.private_bytes(
                Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
            ).decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": {"openid": "", "profile": ""},
            "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
        },
    )
    django.setup()


def _serve(directory, callbacks):
    from django.contrib.auth import login
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.servers.basehttp import run
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, HttpResponseRedirect
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    class Validator(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            subject = request.user.username
            return {"sub": subject, **json.loads((directory / f"{subject}.json").read_text())}

    def who(request):
        if request.method == "GET":
            form = '<form method="post"><input name="who" aria-label="Who"></form>'
            return HttpResponse(f'<link rel="icon" href="data:,">{form}')
        login(request, User.objects.get_or_create(username=request.POST["who"])[0])
        return HttpResponseRedirect(request.GET["next"])

    globals()["Validator"] = Validator
    urlpatterns.extend([path("who/", who), path("o/", include("oauth2_provider.urls"))])
    call_command("migrate", run_syncdb=True, verbosity=0)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=" ".join(callbacks),
        skip_authorization=True,
    )
    run("127.0.0.1", 0, get_wsgi_application(), threading=True, on_bind=lambda port: print(port, flush=True))


if __name__ == "__main__":
    _configure(Path(sys.argv[1]))
    _serve(Path(sys.argv[1]), sys.argv[2:])
