from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.users import find_holder
from jobyard.console.api.base import View
from jobyard.console.api.unbacked import after_taking
from jobyard.console.tree import access
from jobyard.console.tree.grants import in_order, list_grants, rights_of_role, set_rights
from jobyard.console.tree.inheritance import set_inheritance
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid


class GrantsQuery(Written):
    path: str


class Grant(Written):
    path: str
    user: str | None = None
    group: str | None = None
    role: str | None = None
    rights: list[str] | None = None
    """With `role`, these come on top."""


class Grants(View):
    def get(self, request: Request) -> Response:
        node = access.get_object(self.actor, self.query(GrantsQuery).path)
        results = [
            {
                "path": grant.source.path,
                "inherited": grant.source != node,
                "user": grant.user,
                "group": grant.group,
                "rights": grant.listed,
                "role": grant.role,
            }
            for grant in list_grants(self.actor, node)
        ]
        return Response({"results": results, "next": None, "inherits": node.inherits_rights})

    def post(self, request: Request) -> Response:
        grant = self.body(Grant)
        node = access.get_object(self.actor, grant.path, "grant")
        if grant.role is None and grant.rights is None:
            raise Invalid.at("rights", "Give `rights` or a `role`. An empty list takes all rights away.")
        rights = {*(grant.rights or ()), *(() if grant.role is None else rights_of_role(grant.role))}
        holder = find_holder(grant.user, grant.group)
        taken = set_rights(self.actor, node, holder, rights)
        shown = grant.model_dump() | {"path": node.path, "rights": in_order(rights)}
        return Response(shown | after_taking(self.actor, node, holder, taken=bool(taken)))


class Inheriting(Written):
    inherits: bool
    copy_grants: bool = True
    """When cutting: grant on the folder itself all that it inherited."""
    allow_lockout: bool = False


class Inheritance(View):
    def post(self, request: Request, node_id: int) -> Response:
        node = access.get_object(self.actor, node_id, "grant")
        wanted = self.body(Inheriting)
        set_inheritance(self.actor, node, **wanted.model_dump())
        taken = not (wanted.inherits or wanted.copy_grants)
        shown = {"path": node.path, "inherits": node.inherits_rights}
        return Response(shown | after_taking(self.actor, node, taken=taken))
