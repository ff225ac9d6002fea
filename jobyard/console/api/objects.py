from dataclasses import replace

from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.accounts.actors import Actor
from jobyard.console.api.base import Page, View
from jobyard.console.exchange.applying import draft_of
from jobyard.console.exchange.exporting import document_of
from jobyard.console.exchange.reading import Document
from jobyard.console.jobs.concealing import conceal
from jobyard.console.tree import access, paths
from jobyard.console.tree.kinds import RUNNABLE, Data
from jobyard.console.tree.models import Node, subtree_filter
from jobyard.console.tree.nodes import delete_object
from jobyard.console.tree.saving import NEW, save_object
from jobyard.console.tree.searching import matching, visible_objects
from jobyard.steps.definition import Written
from jobyard.steps.problems import Invalid


def summary(node: Node) -> Data:
    return {"id": node.pk, "kind": node.kind, "path": node.path, "name": node.name}


def _detail(actor: Actor, node: Node) -> Data:
    shown = summary(node) | {"revision": node.revision.number if node.revision else 0}
    if access.may(actor, "read", node):
        return shown | document_of(actor, node)
    if node.kind in RUNNABLE and "parameters" in node.definition and access.may(actor, "run", node):
        return shown | {"parameters": node.definition["parameters"]}
    return shown


class ObjectFilter(Page):
    path: str = "/"
    q: str = ""
    kind: str | None = None


class Objects(View):
    def get(self, request: Request) -> Response:
        wanted = self.query(ObjectFilter)
        nodes = matching(
            visible_objects(self.actor, wide=True).filter(subtree_filter(paths.normalise(wanted.path))),
            wanted.q,
        )
        return self.page(nodes.filter(kind=wanted.kind) if wanted.kind else nodes, "id", wanted, summary)

    def post(self, request: Request) -> Response:
        saved = save_object(self.actor, replace(draft_of(Document(self.json())), based_on=NEW))
        return Response(_detail(self.actor, saved.node), 201)


class ObjectDetail(View):
    def get(self, request: Request, node_id: int) -> Response:
        return Response(_detail(self.actor, access.get_object(self.actor, node_id)))

    def put(self, request: Request, node_id: int) -> Response:
        """Takes what GET gives. With `revision`, it is refused if someone else has saved since."""
        node = access.get_object(self.actor, node_id, "edit")
        body = self.json()
        draft = draft_of(
            Document({"kind": node.kind, "path": node.path} | body if isinstance(body, dict) else body)
        )
        if paths.key_of(draft.path) != node.key or draft.data.pop("name", node.name) != node.name:
            raise Invalid.at("path", "This call does not move or rename an object.")
        draft.data.pop("id", None)
        draft.based_on = draft.data.pop("revision", None)
        if draft.based_on is not None and (type(draft.based_on) is not int or draft.based_on < 0):
            raise Invalid.at("revision", "This should be the number of the revision that you changed.")
        return Response(_detail(self.actor, save_object(self.actor, draft).node))

    def delete(self, request: Request, node_id: int) -> Response:
        delete_object(self.actor, access.get_object(self.actor, node_id))
        return Response(status=204)


class Concealing(Written):
    value: str


class Conceal(View):
    def post(self, request: Request, node_id: int) -> Response:
        node = access.get_object(self.actor, node_id)
        return Response({"macro": conceal(self.actor, node, self.body(Concealing).value)}, 201)
