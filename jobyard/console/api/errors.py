"""One form for every error: {"detail": text, "errors": [{field, message, object, step, line}]}."""

from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from jobyard.console.refusals import Refusal
from jobyard.steps.problems import Invalid, Problem


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Invalid):
        return _reply(400, str(error), error.problems)
    if isinstance(error, Refusal):
        return _reply(error.status, str(error))
    response = exception_handler(error, context)
    if response is not None:
        response.data["errors"] = []
    return response


def _reply(status: int, detail: str, problems: list[Problem] | None = None) -> Response:
    errors = [
        {
            "field": item.field,
            "message": item.message,
            "object": item.object,
            "step": item.step,
            "line": item.line,
        }
        for item in problems or ()
    ]
    return Response({"detail": detail, "errors": errors}, status)
