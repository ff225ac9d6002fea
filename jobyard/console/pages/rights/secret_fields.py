from django import forms


def secret_field(label: str, hint: str = "", *, required: bool = False) -> forms.CharField:
    """Never filled in again after an error, and never trimmed."""
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, help_text=hint, required=required, strip=False, widget=widget)
