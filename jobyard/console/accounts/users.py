"""Adding and finding users."""

import secrets

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.models import User
from jobyard.console.database import write_transaction
from jobyard.steps.problems import Invalid


def add_user(actor: Actor, name: str, *, password: str | None = None, admin: bool = False) -> User:
    actor.require_admin("add users")
    user = User(username=name, is_superuser=admin, is_staff=admin)
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise Invalid.at("name", " ".join(error.messages)) from None
    user.set_password(password)
    with write_transaction():
        if User.objects.filter(username__iexact=name).exists():
            raise Invalid.at("name", f"There is a user '{name}' already.")
        user.save()
        audit.record(actor, "user.add", name, after={"admin": admin})
    return user


def check_password_strength(password: str) -> None:
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid.at("password", " ".join(error.messages)) from None


def find_user(name: str, field: str = "user") -> User:
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise Invalid.at(field, f"There is no user '{name}'.")
    return user


def add_first_admin(password: str | None) -> str | None:
    """Creates `admin` on an installation's first start. Gives the password if it had to make one up."""
    if (
        User.objects.filter(is_superuser=True).exists()
        or User.objects.filter(username__iexact="admin").exists()
    ):
        return None
    generated = None if password else secrets.token_urlsafe(15)
    add_user(Actor.server(), "admin", password=password or generated, admin=True)
    return generated


def find_holder(user: str | None, group: str | None) -> User | Group:
    """The user or the group that a grant is for."""
    if (user is None) == (group is None):
        raise Invalid.at("user", "Name either a user or a group.")
    if user is not None:
        return find_user(user)
    found = Group.objects.filter(name__iexact=group).first()
    if found is None:
        raise Invalid.at("group", f"There is no group '{group}'.")
    return found
