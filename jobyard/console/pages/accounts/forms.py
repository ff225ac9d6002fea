"""What the dialogs ask for. The rules are in the functions that they call."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group

from jobyard.console.tree.models import RIGHTS

PASSWORD_HINT = "At least 8 characters, and not a common password."
LIFETIMES = [("1d", "In a day"), ("7d", "In 7 days"), ("30d", "In 30 days"), ("90d", "In 90 days")]
LIFETIMES += [("365d", "In a year"), ("", "Never")]


def _password(label: str, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, widget=widget, **options)


class NameForm(forms.Form):
    name = forms.CharField(max_length=150)


class NewUserForm(NameForm):
    password = _password(
        "Password", required=False, help_text="Leave it empty for a system that only uses tokens."
    )
    admin = forms.BooleanField(label="Administrator", required=False, help_text="Holds every right.")


class PasswordForm(forms.Form):
    password = _password("New password", help_text=PASSWORD_HINT)


class GroupsForm(forms.Form):
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )


class MemberForm(forms.Form):
    user = forms.CharField(label="Username", max_length=150)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="What it is for. The audit trail shows this.")
    expires = forms.ChoiceField(choices=LIFETIMES, initial="90d", required=False)
    path = forms.CharField(
        label="Only within", required=False, help_text="A folder or object, such as /Feeds. Empty: anywhere."
    )
    rights = forms.MultipleChoiceField(
        label="Only these rights",
        choices=[(right, right) for right in RIGHTS],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="None ticked: every right that the user holds.",
    )
