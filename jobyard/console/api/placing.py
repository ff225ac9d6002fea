"""Moving, renaming and copying, and where an object is used."""

from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import Page, View
from jobyard.console.api.objects import summary
from jobyard.console.api.unbacked import after_taking
from jobyard.console.jobs.copying import Secrets, copy_object
from jobyard.console.jobs.moving import move_object
from jobyard.console.tree import access
from jobyard.console.tree.usage import find_users
from jobyard.steps.definition import Written


class Moving(Written):
    path: str
    """The whole new path."""


class Move(View):
    def post(self, request: Request, node_id: int) -> Response:
        node = access.get_object(self.actor, node_id)
        placed = move_object(self.actor, node, self.body(Moving).path)
        unbacked = after_taking(self.actor, placed.node, taken=placed.node.parent_id != node.parent_id)
        return Response(summary(placed.node) | {"warnings": placed.warnings} | unbacked)


class Copying(Moving):
    secrets: Secrets = {}


class Copy(View):
    def post(self, request: Request, node_id: int) -> Response:
        node = access.get_object(self.actor, node_id, "read")
        placed = copy_object(self.actor, node, **self.body(Copying).model_dump())
        return Response(summary(placed.node) | {"warnings": placed.warnings}, 201)


class UsedBy(View):
    def get(self, request: Request, node_id: int) -> Response:
        users, hidden = find_users(self.actor, access.get_object(self.actor, node_id))
        response = self.page(users, "id", self.query(Page), summary)
        response.data["hidden"] = hidden
        return response
