from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.actors import Actor
from jobyard.console.api.base import View
from jobyard.console.api.runs import shown_to
from jobyard.console.runs.admission.holding import hold_run, release_run
from jobyard.console.runs.admission.queues import gate_of, operate_queue
from jobyard.console.runs.admission.standing import standing_of
from jobyard.console.tree.access import get_object
from jobyard.console.tree.models import Node
from jobyard.steps.problems import Invalid


class Hold(View):
    def post(self, request: Request, run_id: int) -> Response:
        return Response(shown_to(self.actor)(hold_run(self.actor, run_id)))


class Release(View):
    def post(self, request: Request, run_id: int) -> Response:
        return Response(shown_to(self.actor)(release_run(self.actor, run_id)))


class Standing(View):
    def get(self, request: Request, node_id: int) -> Response:
        node = get_object(self.actor, node_id)
        if node.kind not in ("queue", "incompatibility"):
            raise Invalid.at((), f"{node.path} is not a queue or an incompatibility.")
        return _standing(self.actor, node)


class OperateQueue(View):
    def post(self, request: Request, node_id: int, action: str) -> Response:
        return _standing(self.actor, operate_queue(self.actor, node_id, action))


def _standing(actor: Actor, node: Node) -> Response:
    show = shown_to(actor)
    data: dict[str, object] = {"id": node.pk, "path": node.path}
    if node.kind == "queue":
        data["mode"] = gate_of(node).mode
    for key, listed in standing_of(actor, node).items():
        data |= {key: [show(run) for run in listed.runs], f"{key}_count": listed.count}
    return Response(data)
