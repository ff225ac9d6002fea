"""Django admin, as a window on the tables. It changes nothing, so it cannot pass the audit trail by."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern, URLResolver, path
from django.views.decorators.http import require_http_methods
from django.views.generic import RedirectView

from jobyard.console.accounts import groups, tokens, users
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import AuditEntry, Token, User
from jobyard.console.pages.accounts.signing_in import SignOut
from jobyard.console.pages.actors import actor_of
from jobyard.console.runs.models import Run
from jobyard.console.tree.models import Node, Revision

_USED = ("index", "app_list", "jsi18n")


class Site(admin.AdminSite):
    site_header = site_title = "Jobyard's tables"
    index_title = "Read-only. Make changes in the console."

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_authenticated and actor_of(request).is_admin

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        guarded = require_http_methods(["GET", "HEAD", "POST"])(super().admin_view(view, cacheable))

        @wraps(guarded)
        def refuse_others(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            actor_of(request).require_admin("use Django admin")
            return guarded(request, *args, **kwargs)

        return refuse_others

    def get_urls(self) -> list[URLPattern | URLResolver]:
        """Without Django's own forms for passwords, which know of neither TOTP nor rate limits."""
        kept = [url for url in super().get_urls() if isinstance(url, URLResolver) or url.name in _USED]
        for url in kept:
            if isinstance(url, URLPattern):
                vars(url.callback).pop("login_url")
        return [
            path("logout/", SignOut.as_view(), name="logout"),
            path("password/", RedirectView.as_view(pattern_name="profile"), name="password_change"),
            *kept,
        ]


class Window(admin.ModelAdmin):  # type: ignore[type-arg]
    """Shows the named columns only, so that a column added later is hidden until someone names it."""

    details: list[str]  # shown on a row's own page, after those of the list
    rows: Callable[[Actor], QuerySet[Any]]
    actions = None
    ordering = ["-id"]
    show_full_result_count = False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*self.list_display, *self.details]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return self.rows(actor_of(request))

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if (url.name or "").endswith(("_changelist", "_change"))]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would allow ?password__startswith=, which reads a hash letter by letter."""
        return lookup.removesuffix("__exact") in self.list_filter

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


site = Site()


@admin.register(User, site=site)
class Users(Window):
    rows = staticmethod(users.all_users)
    list_display = ["username", "is_superuser", "is_active", "last_login"]
    details = ["date_joined", "identity", "groups"]
    list_filter = ["is_superuser", "is_active"]
    search_fields = ["username"]


@admin.register(Group, site=site)
class Groups(Window):
    rows = staticmethod(groups.all_groups)
    list_display = ["name"]
    details = ["members"]
    search_fields = ["name"]

    def members(self, group: Group) -> str:
        return ", ".join(groups.member_names(group))


@admin.register(Token, site=site)
class Tokens(Window):
    rows = staticmethod(tokens.visible_tokens)
    list_display = ["name", "user", "expires_at", "last_used_at"]
    details = ["created_at", "within", "rights"]
    search_fields = ["name", "user__username"]


@admin.register(AuditEntry, site=site)
class AuditTrail(Window):
    rows = staticmethod(lambda actor: AuditEntry.objects.all())  # administrators hold `audit` on everything
    list_display = ["at", "user_name", "via", "action", "subject"]
    details = ["object_id", "details"]
    list_filter = ["action"]
    search_fields = ["user_name", "subject"]


@admin.register(Node, site=site)
class Objects(Window):
    rows = staticmethod(lambda actor: Node.objects.permitted(actor))
    list_display = ["path", "kind", "inherits_rights", "deleted_at"]
    details = ["parent", "revision"]
    list_filter = ["kind"]
    search_fields = ["path"]


@admin.register(Revision, site=site)
class Revisions(Window):
    rows = staticmethod(lambda actor: Revision.objects.filter(node__in=Node.objects.permitted(actor, "read")))
    list_display = ["node", "number", "author_name", "created_at"]
    details = ["definition"]
    search_fields = ["node__path"]


@admin.register(Run, site=site)
class Runs(Window):
    rows = staticmethod(lambda actor: Run.objects.permitted(actor, "logs"))
    list_display = ["id", "path", "state", "submitter_name", "created_at", "finished_at"]
    details = ["started_at", "revision", "parent", "worker", "parameters", "outputs", "error"]
    list_filter = ["state"]
    search_fields = ["path"]
