"""A loopback proxy in front of moto, for the faults that moto never has."""

import json
import threading
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def operation(self):
        """For DynamoDB and SQS, its name; for S3, the method."""
        return self.headers.get("x-amz-target", self.method).rpartition(".")[2]

    def json(self):
        return json.loads(self.body)

    def with_json(self, value):
        return replace(self, body=json.dumps(value).encode())


@dataclass
class Reply:
    status: int
    body: bytes
    headers: dict
    cut_at: int | None = None  # hang up after this many bytes of the body


def json_reply(value, status=200):
    return Reply(status, json.dumps(value).encode(), {"content-type": "application/x-amz-json-1.0"})


def s3_error(status, code):
    return Reply(status, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode(), {})


class FaultyProxy:
    """`fault` takes a request and gives its reply, or None to hang up. `forward` asks moto."""

    def __init__(self, endpoint):
        self.fault, self.requests = self.forward, []
        self._moto = httpx2.Client(base_url=endpoint, trust_env=False, timeout=60)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._moto.close()

    def forward(self, request):
        headers = {k: v for k, v in request.headers.items() if k not in ("content-length", "expect", "host")}
        reply = self._moto.request(request.method, request.path, headers=headers, content=request.body)
        return Reply(reply.status_code, reply.content, dict(reply.headers))

    def fail(self, times, fault, when=lambda request: True):
        """Apply a fault to the next `times` requests that `when` picks. Returns the list of those hit."""
        hit = []

        def sometimes(request):
            if len(hit) < times and when(request):
                hit.append(request)
                return fault(request)
            return self.forward(request)

        self.fault = sometimes
        return hit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body)
        self.server.proxy.requests.append(request)
        self.close_connection = True
        if reply := self.server.proxy.fault(request):
            self.send_response_only(reply.status)
            length = {} if self.command == "HEAD" else {"content-length": len(reply.body)}
            for name, value in (reply.headers | length | {"connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body[: reply.cut_at])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _answer
