"""allauth's pages for passwords, in our look."""

from typing import Any

from allauth.account import views
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest
from django.urls import reverse
from django.utils.decorators import method_decorator

from jobyard.console.pages.accounts.forms import PASSWORD_HINT
from jobyard.console.pages.actors import actor_of
from jobyard.console.refusals import Conflict


class SignIn(views.LoginView):  # type: ignore[misc]
    template_name = "accounts/sign_in.html"
    extra_context = {"provider": settings.OIDC and settings.OIDC.label}


@method_decorator(login_not_required, name="dispatch")  # it also drops a sign-in that waits for a code
class SignOut(views.LogoutView):  # type: ignore[misc]
    template_name = "accounts/sign_out.html"


class ConfirmPassword(views.ReauthenticateView):  # type: ignore[misc]
    template_name = "accounts/confirm_password.html"


class ChangePassword(views.PasswordChangeView):  # type: ignore[misc]
    template_name = "accounts/change_password.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not actor_of(request).user.has_usable_password():
            raise Conflict("You sign in without a password, so there is none to change.")
        return super().dispatch(request, *args, **kwargs)

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        labels = ("Current password", "New password", "New password again")
        for field, label in zip(form.fields.values(), labels, strict=True):
            field.label, field.help_text = label, ""
        form.fields["password1"].help_text = PASSWORD_HINT
        return form

    def get_default_success_url(self) -> str:
        return reverse("profile")

    def form_valid(self, form: Any) -> Any:
        messages.success(self.request, "Your password is changed, and you are signed out everywhere else.")
        return super().form_valid(form)
