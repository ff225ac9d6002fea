from typing import Any

from django.contrib.auth.models import Group
from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts import groups, users
from jobyard.console.api.base import View
from jobyard.console.api.users import NameFilter
from jobyard.console.database import write_transaction
from jobyard.steps.definition import Written


def _group_data(group: Group) -> dict[str, Any]:
    return {"id": group.pk, "name": group.name, "members": groups.member_names(group)}


class NewGroup(Written):
    name: str
    members: list[str] = []


class GroupChange(Written):
    name: str | None = None
    members: list[str] | None = None


class Groups(View):
    def get(self, request: Request) -> Response:
        rows = groups.all_groups(self.actor).prefetch_related("user_set")
        wanted = self.query(NameFilter)
        return self.page(rows.filter(name__icontains=wanted.q[:150]), "id", wanted, _group_data)

    def post(self, request: Request) -> Response:
        self.actor.require_admin("add groups")
        new = self.body(NewGroup)
        with write_transaction():
            group = groups.add_group(self.actor, new.name)
            groups.set_members(self.actor, group, [users.find_user(name, "members") for name in new.members])
        return Response(_group_data(group), 201)


class GroupDetail(View):
    def get(self, request: Request, group_id: int) -> Response:
        return Response(_group_data(groups.get_group(self.actor, group_id)))

    def patch(self, request: Request, group_id: int) -> Response:
        group = groups.get_group(self.actor, group_id)
        change = self.body(GroupChange)
        with write_transaction():
            if change.name is not None:
                groups.rename_group(self.actor, group, change.name)
            if change.members is not None:
                members = [users.find_user(name, "members") for name in change.members]
                groups.set_members(self.actor, group, members)
        return Response(_group_data(group))

    def delete(self, request: Request, group_id: int) -> Response:
        groups.delete_group(self.actor, groups.get_group(self.actor, group_id))
        return Response(status=204)
