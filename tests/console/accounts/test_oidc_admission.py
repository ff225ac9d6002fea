import pytest

from jobyard.console.accounts import credentials, groups, users
from jobyard.console.accounts.models import User
from jobyard.console.accounts.oidc import admit
from jobyard.console.accounts.oidc_settings import read_oidc_settings
from jobyard.console.refusals import Conflict, Forbidden

ISSUER = "https://provider.test"
MAPPING = '{"ops": "Operators", "cn=dev,dc=test": ["Authors", "Operators"]}'


def read(**values):
    values = {"ISSUER": ISSUER, "CLIENT_ID": "id", "CLIENT_SECRET": "secret", "GROUPS": MAPPING} | values
    return read_oidc_settings({f"JOBYARD_OIDC_{name}": value for name, value in values.items()})


def claims(**others):
    return {"iss": ISSUER, "sub": "1", "preferred_username": "visitor", "groups": ["ops"]} | others


@pytest.mark.parametrize(
    "wrong",
    [
        {"ISSUER": "http://provider.test"},
        {"CLIENT_SECRET": ""},
        {"ADMIT": "all"},
        {"GROUPS": "ops=Operators"},
        {"GROUPS": '{"ops": 1}'},
        {"GROUP": "{}"},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(ValueError, match=f"JOBYARD_OIDC_{next(iter(wrong))}"):
        read(**wrong)


def test_nobody_gets_an_account_by_default(db, settings):
    settings.OIDC = read()
    with pytest.raises(Forbidden):
        admit(claims())
    assert not User.objects.exists()


def test_groups_are_mapped_afresh_and_others_are_left_alone(admin, settings, trail):
    settings.OIDC = read(ADMIT="everyone")
    user = admit(claims(groups=["cn=dev,dc=test", "Local", {"odd": 1}]))
    assert groups.names_of(user) == ["Authors", "Operators"]
    user.groups.create(name="Local")
    assert groups.names_of(admit(claims(groups="ops"))) == ["Local", "Operators"]
    assert groups.names_of(admit(claims(groups=None))) == ["Local"]
    assert [entry.via for entry in trail("user.groups")] == ["OpenID Connect"] * 3
    with pytest.raises(Conflict, match="JOBYARD_OIDC_GROUPS"):
        groups.rename_group(admin.actor, groups.find_group("Operators"), "Crew")


def test_whoever_loses_every_mapped_value_loses_their_groups_and_stays_out(db, settings):
    settings.OIDC = read(ADMIT="mapped", GROUPS_CLAIM="realm.roles")
    user = admit(claims(realm={"roles": ["ops"]}))
    with pytest.raises(Forbidden):
        admit(claims(realm={"roles": ["sales"]}))
    assert groups.names_of(user) == []


def test_an_account_is_found_by_issuer_and_subject_alone(admin, settings):
    settings.OIDC = read(ADMIT="everyone")
    User.objects.update(email="admin@example.test")
    user = admit(claims(email="admin@example.test", email_verified=True))
    assert user != admin.user
    assert admit(claims(preferred_username="admin")) == user
    for impostor in (claims(sub="2", preferred_username="Admin"), claims(iss="https://other.test")):
        with pytest.raises(Forbidden, match="already"):
            admit(impostor)


def test_a_provider_account_gets_no_password_and_can_be_deactivated(admin, settings):
    settings.OIDC = read(ADMIT="everyone")
    user = admit(claims())
    with pytest.raises(Conflict):
        credentials.set_password(admin.actor, user, "a long password")
    users.set_active(admin.actor, user, False)
    with pytest.raises(Forbidden, match="deactivated"):
        admit(claims())
