from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import Id, Page, View
from jobyard.console.api.objects import summary
from jobyard.console.exchange.differences import compare_revisions, unified
from jobyard.console.exchange.exporting import document_of
from jobyard.console.jobs.rollback import roll_back
from jobyard.console.tree import access
from jobyard.console.tree.kinds import Data
from jobyard.console.tree.models import Revision
from jobyard.console.tree.revisions import get_history, get_revision
from jobyard.steps.definition import Written


def _shown(revision: Revision) -> Data:
    return {"number": revision.number, "author": revision.author_name, "created_at": revision.created_at}


class Revisions(View):
    def get(self, request: Request, node_id: int) -> Response:
        _, revisions = get_history(self.actor, node_id)
        return self.page(revisions, "-number", self.query(Page), _shown)


class RevisionDetail(View):
    def get(self, request: Request, node_id: int, number: int) -> Response:
        revision = get_revision(self.actor, node_id, number)
        document = document_of(self.actor, revision.node, revision.definition)
        return Response(_shown(revision) | {"document": document})


class Comparing(Written):
    against: Id | None = None
    """By default, the revision before."""


class Difference(View):
    def get(self, request: Request, node_id: int, number: int) -> Response:
        against = self.query(Comparing).against
        before = number - 1 if against is None else against
        passages = compare_revisions(self.actor, node_id, before, number)
        return Response({"before": before, "after": number, "diff": unified(passages)})


class RollingBack(Written):
    secrets: dict[str, str] = {}
    based_on: Id | None = None
    """The current revision as the caller knows it. If someone has saved since, the call is refused."""


class Rollback(View):
    def post(self, request: Request, node_id: int, number: int) -> Response:
        node = access.get_object(self.actor, node_id, "edit")
        saved = roll_back(self.actor, node, number, **self.body(RollingBack).model_dump())
        assert saved.node.revision
        return Response(
            summary(saved.node) | {"outcome": saved.outcome, "revision": saved.node.revision.number}
        )
