"""Adding, finding, changing and deleting users."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet

from jobyard.console.accounts import audit, groups, tokens
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.administering import active_admins, administering
from jobyard.console.accounts.credentials import check_new_password
from jobyard.console.accounts.models import Token, User, name_is
from jobyard.console.refusals import Conflict, NotFound
from jobyard.steps.problems import Invalid


def all_users(actor: Actor) -> QuerySet[User]:
    """Each with its groups and `has_totp`."""
    actor.require_admin("see users")
    totp = Authenticator.objects.filter(user=OuterRef("pk"), type=Authenticator.Type.TOTP)
    return User.objects.annotate(has_totp=Exists(totp)).prefetch_related("groups")


def get_user(actor: Actor, user_id: int) -> User:
    try:
        return all_users(actor).get(pk=user_id)
    except User.DoesNotExist:
        raise NotFound(f"There is no user {user_id}.") from None


def user_named(name: str) -> User | None:
    return User.objects.filter(name_is("username", name)).first()


def find_user(name: str, field: str = "user") -> User:
    user = user_named(name)
    if user is None:
        raise Invalid.at(field, f"There is no user '{name[:150]}'.")
    return user


def find_holder(user: str | None, group: str | None) -> User | Group:
    """The user or the group that a grant is for."""
    if user is not None and group is None:
        return find_user(user)
    if group is not None and user is None:
        return groups.find_group(group)
    raise Invalid.at("user", "Name either a user or a group.")


def add_user(
    actor: Actor, name: str, *, password: str | None = None, admin: bool = False, identity: str | None = None
) -> User:
    actor.require_admin("add users")
    if password is not None:
        check_new_password(actor, password)
    return _add(actor, User(username=name, is_superuser=admin, is_staff=admin, identity=identity), password)


def add_first_admin(password: str | None) -> str | None:
    """Creates `admin` on an installation's first start. Gives the password if it had to make one up."""
    if User.objects.filter(is_superuser=True).exists() or user_named("admin"):
        return None
    generated = None if password else secrets.token_urlsafe(15)
    _add(Actor.server(), User(username="admin", is_superuser=True, is_staff=True), password or generated)
    return generated


def _add(actor: Actor, user: User, password: str | None) -> User:
    user.set_password(password)  # slow, so not while other writers wait
    with administering(actor, "add users"):
        user.username = _free_name(user.username, user)
        user.save()
        audit.record(actor, "user.add", user.username, after=_facts(user))
    return user


def rename_user(actor: Actor, user: User, name: str) -> None:
    with _changing(actor, user, "user.rename"):
        user.username = _free_name(name, user)


def set_admin(actor: Actor, user: User, admin: bool) -> None:
    with _changing(actor, user, "user.promote" if admin else "user.demote"):
        if not admin:
            _check_not_last_admin(user)
            # What their tokens made for other users would now outrank them.
            tokens.revoke_all(actor, Token.objects.filter(parent__user=user).exclude(user=user))
        user.is_superuser = user.is_staff = admin


def set_active(actor: Actor, user: User, active: bool) -> None:
    """Deactivating ends the user's sign-ins and tokens, and reactivating brings none of them back."""
    with _changing(actor, user, "user.reactivate" if active else "user.deactivate"):
        if not active:
            _check_not_last_admin(user)
            tokens.revoke_all(actor, user.tokens.all())
            user.sign_in_epoch += 1
        user.is_active = active


def delete_user(actor: Actor, user: User) -> None:
    """Their grants and tokens go too. Revisions, runs and the audit trail keep their name."""
    with administering(actor, "delete users"):
        user = get_user(actor, user.pk)
        _check_not_last_admin(user)
        tokens.revoke_all(actor, user.tokens.all())
        before = _facts(user) | {"groups": groups.names_of(user)}
        audit.record(actor, "user.delete", user.username, before=before)
        user.delete()


@contextmanager
def _changing(actor: Actor, user: User, action: str) -> Iterator[None]:
    with administering(actor, "change users"):
        try:
            user.refresh_from_db(from_queryset=User.objects.select_for_update())
        except User.DoesNotExist:
            raise NotFound(f"{user.username} has been deleted.") from None
        before = _facts(user)
        yield
        if (after := _facts(user)) != before:
            user.save()
            audit.record(actor, action, user.username, before=before, after=after)


def _facts(user: User) -> dict[str, object]:
    facts: dict[str, object] = {"name": user.username, "admin": user.is_superuser, "active": user.is_active}
    return facts | {"identity": user.identity} if user.identity else facts


def _free_name(name: str, user: User) -> str:
    name = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(name, user)
    except ValidationError:
        raise Invalid.at("name", "A name has 1 to 150 letters, digits and @ . + - _ only.") from None
    if user_named(name) not in (None, user):
        raise Invalid.at("name", f"There is a user '{name}' already.")
    return name


def _check_not_last_admin(user: User) -> None:
    if user.is_superuser and user.is_active and not active_admins().exclude(pk=user.pk).exists():
        raise Conflict(f"{user.username} is the last active administrator. Make another one first.")
