"""A web service on loopback that answers as the test says, and keeps what it was sent."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    target: str
    headers: Message
    body: bytes
    connection: object

    @property
    def callback_url(self):
        return self.headers["Jobyard-Callback-URL"]


def reply(body="", status=200, **headers):
    """A body that is neither text nor bytes goes as JSON."""
    text = body if isinstance(body, str | bytes) else json.dumps(body)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, named, text.encode() if isinstance(text, str) else text


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Received(self.command, self.path, self.headers, body, self.connection)
        self.server.requests.append(request)
        if answer := self.server.answer(request):
            status, headers, content = answer
            with suppress(OSError):  # the caller may have heard enough
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *arguments):
        pass


class WebService(ThreadingHTTPServer):
    """`answer(request)` gives a `reply`, or None to hang up."""

    def __init__(self, answer=lambda request: reply(), tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()
