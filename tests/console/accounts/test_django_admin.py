import pytest
from django.urls import reverse

from jobyard.console.accounts.models import Token
from jobyard.console.pages.accounts.admin_site import site

SECRET = "not-for-anyone's-eyes"


@pytest.fixture
def pages(admin, member):
    """The list of each table, and the page of its newest row."""
    member.user.groups.create(name="Staff")
    step = {"name": "Say", "type": "log", "with": {"message": "${key}"}}
    admin.job("/Job", step, parameters=[{"name": "key", "type": "secret"}], outputs={"key": "${key}"})
    admin.run("/Job", parameters={"key": SECRET})
    found = []
    for model in site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        found += [
            reverse(f"{name}_changelist"),
            reverse(f"{name}_change", args=[model.objects.latest("pk").pk]),
        ]
    return found


def test_administrators_read_every_table_and_see_no_secret_or_hash(admin, member, pages):
    hidden = ["not-for-anyone", member.user.password, *Token.objects.values_list("digest", flat=True)]
    for path in ["/admin/", "/admin/accounts/", *pages]:
        reply = admin.browser.get(path)
        assert reply.status_code == 200, path
        assert not [text for text in hidden if text in reply.text], path


def test_nothing_can_be_changed(admin, pages):
    for table, row in zip(pages[::2], pages[1::2], strict=True):
        assert admin.browser.post(row, {"username": "x", "name": "x"}).status_code == 403
        assert admin.browser.post(f"{table}add/", {"name": "x"}).status_code == 404
        assert admin.browser.post(row.replace("change", "delete"), {"post": "yes"}).status_code == 404


def test_a_hash_cannot_be_read_through_a_filter(admin):
    for path in ("user/?password__startswith=m", "token/?digest__gt=8", "token/?user__password__gt=m"):
        assert admin.browser.get(f"/admin/accounts/{path}").status_code == 400


def test_others_are_refused_and_the_only_sign_in_is_ours(member, client, pages):
    for path in ["/admin/", *pages]:
        assert member.browser.get(path).status_code == 403
        assert client.get(path)["Location"] == f"/sign-in/?next={path}"
    assert client.post("/admin/login/", {"username": "admin", "password": "x"}).status_code == 404
