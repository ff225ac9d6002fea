"""Groups and their members."""

from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.models import Group
from django.db.models import QuerySet

from jobyard.console.accounts import audit
from jobyard.console.accounts.actors import Actor
from jobyard.console.accounts.administering import administering
from jobyard.console.accounts.models import User, name_is
from jobyard.console.refusals import Conflict, NotFound
from jobyard.steps.problems import Invalid


def all_groups(actor: Actor) -> QuerySet[Group]:
    actor.require_admin("see groups")
    return Group.objects.all()


def get_group(actor: Actor, group_id: int) -> Group:
    try:
        return all_groups(actor).get(pk=group_id)
    except Group.DoesNotExist:
        raise NotFound(f"There is no group {group_id}.") from None


def group_named(name: str) -> Group | None:
    return Group.objects.filter(name_is("name", name)).first()


def find_group(name: str, field: str = "group") -> Group:
    group = group_named(name)
    if group is None:
        raise Invalid.at(field, f"There is no group '{name[:150]}'.")
    return group


def names_of(user: User) -> list[str]:
    return sorted(group.name for group in user.groups.all())


def member_names(group: Group) -> list[str]:
    return sorted(user.username for user in group.user_set.all())


def is_mapped(group: Group) -> bool:
    """Whether the OpenID provider decides which of its users belong to it."""
    mapped = settings.OIDC.mapped_groups if settings.OIDC else ()
    return group.name.lower() in map(str.lower, mapped)


def add_group(actor: Actor, name: str) -> Group:
    with administering(actor, "add groups"):
        group = Group.objects.create(name=_free_name(name))
        audit.record(actor, "group.add", group.name, after={"name": group.name})
    return group


def rename_group(actor: Actor, group: Group, name: str) -> None:
    with administering(actor, "rename groups"):
        before, after = get_group(actor, group.pk).name, _free_name(name, group)
        if before == after:
            return
        if is_mapped(group):  # the provider could no longer take anyone out of it
            raise Conflict(f"JOBYARD_OIDC_GROUPS names the group '{before}'. Take it out of there first.")
        group.name = after
        group.save()
        audit.record(actor, "group.rename", after, before={"name": before}, after={"name": after})


def delete_group(actor: Actor, group: Group) -> None:
    """Its grants go with it."""
    with administering(actor, "delete groups"):
        group = get_group(actor, group.pk)
        before = {"name": group.name, "members": member_names(group)}
        audit.record(actor, "group.delete", group.name, before=before)
        group.delete()


def change_groups(
    actor: Actor, user: User, *, join: Iterable[Group] = (), leave: Iterable[Group] = ()
) -> None:
    """A group that is in both is joined."""
    with administering(actor, "change who is in a group"):
        before = set(Group.objects.filter(user=user))
        after = before.difference(leave).union(join)
        if before != after:
            user.groups.set(after)
            was, now = (sorted(group.name for group in side) for side in (before, after))
            audit.record(actor, "user.groups", user.username, before={"groups": was}, after={"groups": now})


def set_groups(actor: Actor, user: User, groups: Iterable[Group]) -> None:
    change_groups(actor, user, join=groups, leave=Group.objects.filter(user=user))


def set_members(actor: Actor, group: Group, members: Iterable[User]) -> None:
    with administering(actor, "change who is in a group"):
        before, after = set(User.objects.filter(groups=group)), set(members)
        for user in after - before:
            change_groups(actor, user, join=[group])
        for user in before - after:
            change_groups(actor, user, leave=[group])


def _free_name(name: str, group: Group | None = None) -> str:
    name = name.strip()
    if not (0 < len(name) <= 150 and name.isprintable()):
        raise Invalid.at("name", "A group's name has 1 to 150 characters, on one line.")
    if group_named(name) not in (None, group):
        raise Invalid.at("name", f"There is a group '{name}' already.")
    return name
