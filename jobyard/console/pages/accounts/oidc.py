"""Signing in through an OpenID provider. allauth speaks the protocol, and accounts.oidc decides."""

import logging
from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url, perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from jobyard.console.accounts import oidc, sign_ins
from jobyard.console.accounts.oidc_settings import PROVIDER_ID
from jobyard.console.pages.accounts.adapters import address_of
from jobyard.console.pages.accounts.oidc_provider import Client
from jobyard.console.refusals import Forbidden

logger = logging.getLogger(__name__)


@login_not_required
@require_GET
@never_cache
def start(request: HttpRequest) -> Any:
    """Reached by a link: browsers hold every redirect that follows a form to the CSP's form-action."""
    if request.user.is_authenticated:
        return redirect(settings.LOGIN_REDIRECT_URL)
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        return provider.redirect(request, "login", get_next_redirect_url(request))
    except (OSError, KeyError) as error:  # no discovery document, or one that lacks an endpoint
        return _failed(request, error)


@login_not_required
@require_GET
@never_cache
def callback(request: HttpRequest) -> Any:
    try:
        return OAuth2CallbackView.adapter_view(Client(request, PROVIDER_ID))(request)
    except OSError as error:
        return _failed(request, error)


def _failed(request: HttpRequest, cause: object) -> HttpResponse:
    logger.warning("Signing in through %s failed: %r", oidc.configured().issuer, cause)
    return _back(request, f"Signing in with {oidc.configured().label} failed. The server's log says why.")


def _back(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect(settings.LOGIN_URL)


class SocialAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        """Ends allauth's own flow, which could sign up, or connect to an account that exists."""
        claims = sociallogin.account.extra_data
        try:
            user = oidc.admit(claims)
        except Forbidden as refusal:
            name = f"{oidc.name_in(claims)[:150] or claims['sub']} at {claims['iss']}"
            sign_ins.record_failure(name, address_of(request), str(refusal))
            raise ImmediateHttpResponse(_back(request, str(refusal))) from None
        following = sociallogin.get_redirect_url(request)
        raise ImmediateHttpResponse(perform_login(request, user, redirect_url=following))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: str | None = None,
        exception: Exception | None = None,
        extra_context: dict[str, Any] | None = None,
    ) -> NoReturn:
        if "state" not in (extra_context or {}):  # this browser began no such sign-in
            raise ImmediateHttpResponse(_back(request, "That sign-in has expired. Try again."))
        sign_ins.record_failure(sign_ins.UNKNOWN, address_of(request), "the provider refused or failed")
        if request.GET.get("error") == "access_denied":
            raise ImmediateHttpResponse(_back(request, "Your provider did not let you in."))
        raise ImmediateHttpResponse(_failed(request, exception or request.GET.get("error", "")[:200]))
