from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import View
from jobyard.console.api.objects import summary
from jobyard.console.exchange.applying import apply_documents
from jobyard.console.exchange.exporting import export_tree
from jobyard.console.exchange.reading import Document, read_yaml
from jobyard.steps.definition import Written
from jobyard.steps.fields import as_list


class ApplyQuery(Written):
    dry_run: bool = False


class Apply(View):
    def post(self, request: Request) -> Response:
        dry_run = self.query(ApplyQuery).dry_run
        if "json" in request.content_type:
            documents = [Document(item) for item in as_list(self.json())]
        else:
            documents = read_yaml(request.body)
        results = [
            summary(saved.node)
            | {"outcome": saved.outcome}
            | ({"id": None} if dry_run and saved.outcome == "created" else {})
            for saved in apply_documents(self.actor, documents, dry_run=dry_run)
        ]
        return Response({"results": results, "next": None, "dry_run": dry_run})


class ExportQuery(Written):
    path: str = "/"


class Export(View):
    def get(self, request: Request) -> HttpResponse:
        return HttpResponse(
            export_tree(self.actor, self.query(ExportQuery).path), content_type="application/yaml"
        )
