"""Django's settings. Those that an administrator may change come from JOBYARD_* variables."""

import logging
import os
from ipaddress import ip_network
from pathlib import Path
from urllib.parse import urlsplit

import tzlocal

from jobyard.console import home
from jobyard.console.accounts.oidc_settings import read_oidc_settings

PACKAGE = Path(__file__).resolve().parent.parent
HOME = home.prepare()
PUBLIC_URL = os.environ.get("JOBYARD_PUBLIC_URL", "").rstrip("/")
OWN_URL = ""  # where `serve` listens; it sets this
SILENT_SECONDS = max(3, int(os.environ.get("JOBYARD_HEARTBEAT_TIMEOUT", 30)))
OIDC = read_oidc_settings(os.environ)
TRUSTED_PROXIES = [
    str(ip_network(proxy))
    for proxy in os.environ.get("JOBYARD_TRUSTED_PROXIES", "").replace(",", " ").split()
]

DEBUG = False
SECRET_KEY = (HOME / home.SIGNING_KEY).read_text().strip()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_NAME = "jobyard_session"
CSRF_COOKIE_NAME = "jobyard_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    *(["allauth.socialaccount.providers.openid_connect"] if OIDC else []),  # heavy, and has no tables
    "guardian",
    "jobyard.console.accounts",
    "jobyard.console.tree",
    "jobyard.console.jobs",
    "jobyard.console.sets",
    "jobyard.console.schedules",
    "jobyard.console.runs",
    "jobyard.console.pages",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "jobyard.console.pages.middleware.PageMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],  # Tabler draws its form controls with inline SVG
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

ROOT_URLCONF = "jobyard.console.urls"
CSRF_FAILURE_VIEW = "jobyard.console.pages.errors.stale_form"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / home.DATABASE,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864"
            ),
        },
    }
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 200_000  # the form of a job with as many steps as are allowed

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_ADAPTER = "jobyard.console.pages.accounts.adapters.AccountAdapter"
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": "20/m/ip,5/5m/key"}  # only failures count
ACCOUNT_REAUTHENTICATION_METHODS = ["password"]
MFA_ADAPTER = "jobyard.console.pages.accounts.adapters.MfaAdapter"
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "Jobyard"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "jobyard.console.pages.accounts.oidc.SocialAdapter"
SOCIALACCOUNT_PROVIDERS = OIDC.for_allauth() if OIDC else {}
# Rate limits must hold across processes and restarts, and not be pushed out by a flood of other names.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["jobyard.console.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "jobyard.console.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
CHANNEL_LAYERS = {"default": {"BACKEND": "channels.layers.InMemoryChannelLayer"}}

USE_I18N = False
USE_TZ = True
TIME_ZONE = os.environ.get("JOBYARD_TIME_ZONE") or tzlocal.get_localzone_name() or "UTC"


def _explain_unknown_host(record: logging.LogRecord) -> bool:
    record.msg = (
        "A request named a host that this server does not know. If it is yours, set JOBYARD_PUBLIC_URL."
    )
    record.args = record.exc_info = None
    return True


LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {"unknown_host": {"()": "django.utils.log.CallbackFilter", "callback": _explain_unknown_host}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"filters": ["unknown_host"]},
    },
}
