"""A scripted model provider on loopback, which speaks OpenAI's two protocols and Anthropic's.

with StandIn() as server:           # points the providers' variables at itself
    server.reply = lambda body: prompt_of(body).upper()
    server.script(error(500), "ok")  # these come first, one for each request
    ...
    assert len(server.requests) == 2
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import socketserver
import ssl
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from stand_in_replies import Body, Says, reply_for
from stand_in_streams import frames_for
from stand_in_vectors import embeddings_body

KEY = "sk-stand-in-0123456789"


@dataclass
class Http:
    """A reply to send as it is. A body that is not bytes is sent as JSON."""

    status: int
    body: Any = b""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Streamed:
    """A body to send piece by piece. A generator of pieces may wait between them."""

    pieces: Iterable[bytes]
    is_cut: bool = False  # The connection closes before the body has ended.


RESET = Http(0)  # closes the connection in mid-reply
STALL = Http(-1)  # never answers
Reply = str | Says | Http | Streamed


def error(status: int, code: str = "error", message: str = "", **headers: object) -> Http:
    """An error in OpenAI's shape: error(429, retry_after_ms=20)."""
    body = {"error": {"message": message or code, "type": code, "code": code}}
    fields = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Http(status, body, fields)


def text_of(message: Body) -> str:
    """The text parts of a message, joined."""
    content = message.get("content") or message.get("output") or ""
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def prompt_of(body: Body) -> str:
    """The text of a request's last message."""
    return text_of((body.get("messages") or body["input"])[-1])


def schema_of(body: Body) -> Body | None:
    """The schema that a request asks for, if any."""
    openai_format = body.get("response_format", {}).get("json_schema")
    if openai_format:
        return openai_format.get("schema")
    options = body.get("output_config") or body.get("text") or {}
    return options.get("format", {}).get("schema")


def example_of(schema: Body, text: str = "text") -> Any:
    """A value that follows a schema, patterns apart. Its strings are `text` where that fits."""
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return example_of(schema["anyOf"][0], text)
    kind = schema.get("type")
    if isinstance(kind, list):
        kind = kind[0]
    if kind == "object":
        properties = schema.get("properties", {})
        return {name: example_of(part, text) for name, part in properties.items()}
    if kind == "array":
        one_if_allowed = min(1, schema.get("maxItems", 1))
        count = schema.get("minItems", one_if_allowed)
        return [example_of(schema["items"], text)] * count
    if kind in ("integer", "number"):
        zero_if_allowed = min(0, schema.get("maximum", 0))
        return schema.get("minimum", zero_if_allowed)
    if kind == "boolean":
        return True
    if kind == "null":
        return None
    if schema.get("format") == "date":
        return "2000-01-01"
    padded = text.ljust(schema.get("minLength", 0), ".")
    return padded[: schema.get("maxLength")]


def embeddings(body: Body) -> Http:
    """The reply to a request for embeddings."""
    return Http(200, embeddings_body(body))


def echo(body: Body) -> Reply:
    """The default reply: vectors, a value that follows the schema, or the last message's text."""
    if "encoding_format" in body:
        return embeddings(body)
    prompt = prompt_of(body)
    schema = schema_of(body)
    if schema is None:
        return prompt
    return json.dumps(example_of(schema, prompt))


def _as_http(reply: Reply, path: str, body: Body) -> Http | Streamed:
    """Puts a reply in the protocol that the request's path belongs to, as a stream if it asks."""
    if isinstance(reply, (Http, Streamed)):
        return reply
    if isinstance(reply, str):
        reply = Says(reply)
    if body.get("stream"):
        return Streamed(frames_for(reply_for(path, reply), "stream_options" in body))
    return Http(200, reply_for(path, reply))


class _Server(socketserver.ThreadingTCPServer):
    request_queue_size = 1024
    daemon_threads = True
    owner: StandIn


class _Connection(socketserver.StreamRequestHandler):
    """One client's connection, which carries requests until either side closes it."""

    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        owner = self.server.owner
        with owner._lock:
            owner._sockets.append(self.connection)
        with contextlib.suppress(OSError):
            is_open = True
            while is_open:
                is_open = self.exchange(owner)

    def exchange(self, owner: StandIn) -> bool:
        """Reads one request and answers it. Returns whether the connection stays open."""
        request_line = self.rfile.readline()
        if not request_line:
            return False
        path = request_line.split()[1].decode()
        headers = self.read_headers()
        size = int(headers.get("content-length", 0))
        data = self.rfile.read(size)
        if size == 0 or len(data) < size:
            return False

        reply = owner._answer(path, headers, json.loads(data))
        if reply is STALL:
            self.rfile.read()  # This returns when the client gives up.
            return False
        if reply is RESET:
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{")
            return False
        if isinstance(reply, Streamed):
            self.write_stream(reply)
            return not reply.is_cut
        self.write_reply(reply)
        return True

    def read_headers(self) -> dict[str, str]:
        """Returns a request's headers, with their names in lower case."""
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        return headers

    def write_reply(self, reply: Http) -> None:
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        fields = {"content-type": "application/json", "content-length": len(data), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.wfile.write(f"HTTP/1.1 {reply.status} -\r\n{head}\r\n".encode() + data)

    def write_stream(self, reply: Streamed) -> None:
        head = b"content-type: text/event-stream\r\ntransfer-encoding: chunked\r\n"
        self.wfile.write(b"HTTP/1.1 200 OK\r\n%s\r\n" % head)
        for piece in filter(None, reply.pieces):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if not reply.is_cut:
            self.wfile.write(b"0\r\n\r\n")


class StandIn:
    """The server. `reply` runs on a thread for each connection, so it may sleep or wait."""

    def __init__(
        self, reply: Callable[[Body], Reply] = echo, tls: ssl.SSLContext | None = None
    ) -> None:
        self.reply = reply
        # These three have an entry for each request, in the order of arrival.
        self.requests: list[Body] = []
        self.headers: list[dict[str, str]] = []
        self.paths: list[str] = []
        # This is the most calls of `reply` that ran at one time.
        self.peak = 0
        self._busy = 0
        self._script: deque[Reply] = deque()
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Connection)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        scheme = "https" if tls else "http"
        _host, port = self._server.server_address
        self.origin = f"{scheme}://127.0.0.1:{port}"
        self.url = self.origin + "/v1"

    @property
    def prompts(self) -> list[str]:
        """The text of each request's last message."""
        return [prompt_of(body) for body in self.requests]

    @property
    def connections(self) -> int:
        """How many connections it has accepted."""
        return len(self._sockets)

    def script(self, *replies: Reply) -> None:
        """Gives these replies to the next requests, one each, before `reply` is asked again."""
        self._script.extend(replies)

    def _answer(self, path: str, headers: dict[str, str], body: Body) -> Http | Streamed:
        """Records a request, and returns the next scripted reply, or else that of `reply`."""
        with self._lock:
            self.headers.append(headers)
            self.paths.append(path)
            self.requests.append(body)
            reply = self._script.popleft() if self._script else None
            self._busy += 1
            self.peak = max(self.peak, self._busy)
        if reply is None:
            try:
                reply = self.reply(body)
            except Exception as fault:
                # A mistake in a test must not be retried, and a 400 is not.
                reply = error(400, "stand_in_failed", repr(fault))
        with self._lock:
            self._busy -= 1
        return _as_http(reply, path, body)

    def __enter__(self) -> StandIn:
        variables = {
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.origin,
            "ANTHROPIC_API_KEY": KEY,
        }
        self._saved = {name: os.environ.get(name) for name in variables}
        os.environ.update(variables)
        self._thread = threading.Thread(target=self._server.serve_forever, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        for name, value in self._saved.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        # Shutting the listening socket down also ends the server's poll at once.
        for each in (self._server.socket, *self._sockets):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(each, socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
