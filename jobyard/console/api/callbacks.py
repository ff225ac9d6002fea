"""Where outside work reports back. Nobody signs in: the token in the address is the authority."""

from rest_framework.request import Request
from rest_framework.response import Response

from jobyard.console.api.base import View
from jobyard.console.runs.callbacks import Report, answer_callback, find_callback
from jobyard.steps import limits
from jobyard.steps.language.functions.encodings import from_json
from jobyard.steps.problems import Invalid, validate


class CallbackView(View):
    authentication_classes = ()
    permission_classes = ()

    def post(self, request: Request, token: str) -> Response:
        find_callback(token)  # before any work is spent on a stranger's body
        if len(request.body) > limits.REPLY_BYTES:
            raise Invalid.at((), f"A callback takes at most {limits.REPLY_BYTES // limits.MIB} MiB.")
        try:
            body = from_json(request.body.decode("utf-8-sig"))  # as steps read it, with exact decimals
        except ValueError as error:
            raise Invalid.at((), f"The body cannot be read. {error}") from None
        report = validate(Report, body)
        answer_callback(token, report)
        return Response({"status": report.status})
