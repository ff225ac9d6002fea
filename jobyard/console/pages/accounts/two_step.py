"""allauth's pages for TOTP and recovery codes, in our look and with an audit trail."""

from typing import Any

from allauth.mfa.recovery_codes import views as recovery
from allauth.mfa.totp import views as totp
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core import signing
from django.http import HttpRequest
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache

from jobyard.console.accounts import audit, credentials
from jobyard.console.database import write_transaction
from jobyard.console.pages.actors import actor_of
from jobyard.steps.problems import Invalid


@login_not_required
def enter_code(request: HttpRequest) -> Any:
    from jobyard.console.pages.accounts.code_entry import EnterCode  # allauth loads all of WebAuthn for it

    return EnterCode.as_view()(request)


@method_decorator(never_cache, name="dispatch")
class TurnOn(totp.ActivateTOTPView):  # type: ignore[misc]
    template_name = "accounts/totp_on.html"

    def get_form(self, form_class: Any = None) -> ActivateTOTPForm:
        """The new secret travels in the form, as allauth would keep it unencrypted in the session's row."""
        form = super().get_form(form_class)
        clear_totp_secret(self.request)
        signer = signing.Signer(salt=f"totp of {form.user.pk}")
        if form.is_bound:
            try:
                form.secret = signer.unsign(self.request.POST.get("secret", ""))
            except signing.BadSignature:
                raise Invalid.at((), "This form was not made for you. Open the page again.") from None
        form.signed_secret = signer.sign(form.secret)
        form.fields["code"].label = "Code"
        return form

    def form_valid(self, form: Any) -> Any:
        actor = actor_of(self.request)
        with write_transaction():
            credentials.record_totp(actor, actor.user, on=True)
            response = super().form_valid(form)
        messages.success(self.request, "Two-step sign-in is on.")
        return response


class TurnOff(totp.DeactivateTOTPView):  # type: ignore[misc]
    template_name = "accounts/totp_off.html"
    success_url = reverse_lazy("profile")

    def form_valid(self, form: Any) -> Any:
        actor = actor_of(self.request)
        with write_transaction():
            credentials.record_totp(actor, actor.user, on=False)
            response = super().form_valid(form)
        messages.success(self.request, "Two-step sign-in is off.")
        return response


class RecoveryCodes(recovery.ViewRecoveryCodesView):  # type: ignore[misc]
    template_name = "accounts/recovery_codes.html"


class RenewRecoveryCodes(recovery.GenerateRecoveryCodesView):  # type: ignore[misc]
    template_name = "accounts/recovery_codes_renew.html"

    def form_valid(self, form: Any) -> Any:
        actor = actor_of(self.request)
        with write_transaction():
            audit.record(actor, "user.recovery_codes", actor.name)
            return super().form_valid(form)
