from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.users import find_holder
from jobyard.console.api.base import View
from jobyard.console.tree import access
from jobyard.console.tree.grants import set_rights
from jobyard.steps.definition import Written


class Grant(Written):
    path: str
    user: str | None = None
    group: str | None = None
    rights: list[str]


class Grants(View):
    def post(self, request: Request) -> Response:
        grant = self.body(Grant)
        node = access.get_object(self.actor, grant.path, "grant")
        set_rights(self.actor, node, find_holder(grant.user, grant.group), grant.rights)
        return Response(grant.model_dump() | {"path": node.path})
