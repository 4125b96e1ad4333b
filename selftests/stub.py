"""An HTTP server that a test scripts, for what the reference endpoint can't show."""

import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture(autouse=True)
def taken_as_quick(monkeypatch):
    """For tests that count requests: on a busy machine, a stub would be timed and gauged."""
    monkeypatch.setattr("chatcheck.api_client.speed._BRISK_SECONDS", math.inf)
    monkeypatch.setattr("chatcheck.overlap.gauge.QUICK_SECONDS", math.inf)


def said(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return 200, {"choices": [{"message": message, "finish_reason": finish_reason}]}


def refused(status, message="refused"):
    return status, {"error": {"message": message}}


class Stub(ThreadingHTTPServer):
    """Answers with `respond(request)`: a status, JSON or bytes, and maybe headers.

    `seen` keeps each request. A reply ends where its connection does.
    """

    request_queue_size = 128

    def __init__(self, respond, tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        self.respond, self.seen = respond, []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.address}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.stop()


class Request(BaseHTTPRequestHandler):
    @property
    def json(self):
        return json.loads(self.body)

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(self)
        status, content, *headers = self.server.respond(self)
        if not isinstance(content, bytes):
            content = json.dumps(content, ensure_ascii=False).encode(errors="backslashreplace")
        try:
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            self.close_connection = True  # some tests hang up

    do_GET = do_POST

    def log_message(self, *_):
        pass
