"""allauth's OpenID Connect client. It is imported only if a provider is configured."""

from typing import Any

from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse


class Client(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        """Behind a proxy, the request knows neither the scheme nor the host that the browser uses."""
        path = reverse("oidc_callback")
        return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Client

    def extract_extra_data(self, data: dict[str, Any]) -> dict[str, Any]:
        """All the claims. Those from UserInfo count only if they are about the ID token's subject."""
        token, info = data.get("id_token", {}), data["userinfo"]
        if not token.get("sub") or token["sub"] != info.get("sub"):
            raise OAuth2Error("The ID token is missing, or is about someone other than UserInfo is.")
        return {**info, **token}
