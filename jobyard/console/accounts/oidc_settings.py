"""The JOBYARD_OIDC_* settings. Django's settings import this, so it imports no model."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

PREFIX = "JOBYARD_OIDC_"
PROVIDER_ID = "oidc"
ADMISSIONS = ("nobody", "mapped", "everyone")


@dataclass(frozen=True)
class OidcSettings:
    """Each field is the variable of the same name."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    label: str = "single sign-on"
    scopes: str = "openid profile"
    name_claim: str = "preferred_username"
    groups_claim: str = "groups"
    groups: dict[str, list[str]] = field(default_factory=dict)
    admit: str = "nobody"

    @property
    def mapped_groups(self) -> set[str]:
        return {name for names in self.groups.values() for name in names}

    def for_allauth(self) -> dict[str, Any]:
        options = {
            "server_url": self.issuer.rstrip("/"),
            "scope": sorted({"openid", *self.scopes.split()}),
            "oauth_pkce_enabled": True,
        }
        app = {"provider_id": PROVIDER_ID, "client_id": self.client_id, "secret": self.client_secret}
        return {
            "openid_connect": {
                "provider_class": "jobyard.console.pages.accounts.oidc_provider.Provider",
                "APP": app | {"name": self.label, "settings": options},
            }
        }


def read_oidc_settings(environment: Mapping[str, str]) -> OidcSettings | None:
    """Raises ValueError, naming the variable that is wrong."""
    given: dict[str, Any] = {
        name.removeprefix(PREFIX).lower(): value
        for name, value in environment.items()
        if name.startswith(PREFIX) and value
    }
    if not given:
        return None
    for name in given.keys() - OidcSettings.__dataclass_fields__:
        raise ValueError(f"there is no setting {PREFIX}{name.upper()}.")
    for name in ("issuer", "client_id", "client_secret"):
        if name not in given:
            raise ValueError(f"OpenID Connect needs {PREFIX}{name.upper()}.")
    given["groups"] = _mapping(given.get("groups", "{}"))
    settings = OidcSettings(**given)
    issuer = urlsplit(settings.issuer)
    # allauth trusts an ID token because it comes straight from the provider, over TLS.
    local = issuer.scheme == "http" and issuer.hostname in ("localhost", "127.0.0.1", "::1")
    if not (local or (issuer.scheme == "https" and issuer.hostname)):
        raise ValueError(f"{PREFIX}ISSUER must be an https:// address.")
    if settings.admit not in ADMISSIONS:
        raise ValueError(f"{PREFIX}ADMIT must be one of {', '.join(ADMISSIONS)}.")
    return settings


def _mapping(text: str) -> dict[str, list[str]]:
    try:
        written = json.loads(text).items()
        mapping = {value: names if isinstance(names, list) else [names] for value, names in written}
        return {value: [name.strip() for name in names] for value, names in mapping.items()}
    except (ValueError, AttributeError):
        example = '{"claim value": "Group", "other value": ["Group", "Other group"]}'
        raise ValueError(f"{PREFIX}GROUPS must be JSON like {example}.") from None
