from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.actors import Actor
from jobyard.console.api.base import View
from jobyard.console.api.objects import summary
from jobyard.console.jobs.unbacked import Unbacked, disable_jobs, unbacked_by, unbacked_near
from jobyard.console.tree import access
from jobyard.console.tree.grants import Holder, may_oversee
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Node


def _shown(items: list[Unbacked]) -> list[Data]:
    return [
        summary(item.node) | {"author": item.author, "lacks": item.lacks, "enabled": item.enabled}
        for item in items
    ]


def after_taking(actor: Actor, node: Node, holder: Holder | None = None, *, taken: bool) -> Data:
    """Part of the reply to a call that can take rights away, perhaps the caller's own."""
    found, hidden = unbacked_near(actor, node, holder) if taken and may_oversee(actor, node) else ([], 0)
    return {"unbacked": _shown(found), "unbacked_hidden": hidden}


class NearObject(View):
    def get(self, request: Request, node_id: int) -> Response:
        found, hidden = unbacked_near(self.actor, access.get_object(self.actor, node_id))
        return Response({"results": _shown(found), "next": None, "hidden": hidden})


class ByUser(View):
    def get(self, request: Request, user_id: int) -> Response:
        return Response({"results": _shown(unbacked_by(self.actor, user_id)), "next": None})


class Disable(View):
    def post(self, request: Request, node_id: int) -> Response:
        disable_jobs(self.actor, [node_id])
        return Response(summary(access.get_object(self.actor, node_id)) | {"enabled": False})
