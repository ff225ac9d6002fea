"""The second step of a sign-in."""

from typing import Any

from allauth.mfa.base.views import AuthenticateView
from django.http import HttpRequest
from django.shortcuts import redirect

from jobyard.console.accounts import sign_ins
from jobyard.console.pages.accounts.adapters import address_of


class EnterCode(AuthenticateView):  # type: ignore[misc]
    template_name = "accounts/enter_code.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if "code" not in request.POST:  # allauth would take it for a security key's answer
            return redirect("mfa_authenticate")
        return super().post(request, *args, **kwargs)

    def form_invalid(self, form: Any) -> Any:
        if form.has_error("code", "incorrect_code"):
            sign_ins.record_failure(form.user.username, address_of(self.request), "wrong code")
        return super().form_invalid(form)
