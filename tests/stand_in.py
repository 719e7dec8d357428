"""A scripted model provider on loopback, which speaks OpenAI's protocol and Anthropic's.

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
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

KEY = "sk-stand-in-0123456789"
Body = dict[str, Any]


@dataclass
class Says:
    """A model's answer, in whichever protocol was asked. `tools` holds (name, arguments)."""

    text: str | None = None
    finish: str | None = None
    tools: list[tuple[str, Any]] = field(default_factory=list)
    refusal: str | None = None
    logprobs: list[tuple[str, float]] | None = None
    usage: tuple[int, int] = (10, 5)


@dataclass
class Http:
    """A reply to send as it is. A body that is not bytes is sent as JSON."""

    status: int
    body: Any = b""
    headers: dict[str, str] = field(default_factory=dict)


RESET = Http(0)  # closes the connection in mid-reply
STALL = Http(-1)  # never answers
Reply = str | Says | Http


def error(status: int, code: str = "error", message: str = "", **headers: object) -> Http:
    """An error in OpenAI's shape: error(429, retry_after_ms=20)."""
    body = {"error": {"message": message or code, "type": code, "code": code}}
    return Http(status, body, {k.replace("_", "-"): str(v) for k, v in headers.items()})


def text_of(message: Body) -> str:
    """The text parts of a message, joined."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def prompt_of(body: Body) -> str:
    """The text of a request's last message."""
    return text_of(body["messages"][-1])


def schema_of(body: Body) -> Body | None:
    """The schema that a request asks for, if any."""
    asked = body.get("response_format", {}).get("json_schema")
    return (asked or body.get("output_config", {}).get("format", {})).get("schema")


def example_of(schema: Body, text: str = "text") -> Any:
    """A value that follows a schema, patterns apart. Its strings are `text` where that fits."""
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return example_of(schema["anyOf"][0], text)
    kind = schema.get("type")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        return {k: example_of(v, text) for k, v in schema.get("properties", {}).items()}
    if kind == "array":
        count = schema.get("minItems", min(1, schema.get("maxItems", 1)))
        return [example_of(schema["items"], text)] * count
    if kind in ("integer", "number"):
        return schema.get("minimum", min(0, schema.get("maximum", 0)))
    if kind in ("boolean", "null"):
        return True if kind == "boolean" else None
    if schema.get("format") == "date":
        return "2000-01-01"
    return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]


def echo(body: Body) -> str:
    """The default reply: a value that follows the schema, or else the last message's text."""
    schema = schema_of(body)
    return prompt_of(body) if schema is None else json.dumps(example_of(schema, prompt_of(body)))


def _as_openai(says: Says) -> Body:
    message: Body = {"role": "assistant", "content": says.text, "refusal": says.refusal}
    for i, (name, arguments) in enumerate(says.tools):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"type": "function", "function": {"name": name, "arguments": text}}
        message.setdefault("tool_calls", []).append({"id": f"call_{i}", **call})
    finish = says.finish or ("tool_calls" if says.tools else "stop")
    choice = {"index": 0, "message": message, "finish_reason": finish}
    if says.logprobs is not None:
        choice["logprobs"] = {"content": [{"token": t, "logprob": p} for t, p in says.logprobs]}
    usage = dict(zip(("prompt_tokens", "completion_tokens"), says.usage, strict=True))
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def _as_anthropic(says: Says) -> Body:
    content: list[Body] = [{"type": "text", "text": says.text}] if says.text else []
    for i, (name, arguments) in enumerate(says.tools):
        content.append({"type": "tool_use", "id": f"call_{i}", "name": name, "input": arguments})
    finish = says.finish or ("tool_use" if says.tools else "end_turn")
    finish = "refusal" if says.refusal else {"length": "max_tokens"}.get(finish, finish)
    usage = dict(zip(("input_tokens", "output_tokens"), says.usage, strict=True))
    return {"type": "message", "content": content, "stop_reason": finish, "usage": usage}


class _Server(socketserver.ThreadingTCPServer):
    request_queue_size = 1024
    daemon_threads = True
    owner: StandIn


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        owner = self.server.owner
        with owner._lock:
            owner._sockets.append(self.connection)
        with contextlib.suppress(OSError):
            while (line := self.rfile.readline()) and self.exchange(
                owner, line.split()[1].decode()
            ):
                pass

    def exchange(self, owner: StandIn, path: str) -> bool:
        headers = {}
        while line := self.rfile.readline().strip():
            name, _, value = line.decode().partition(":")
            headers[name.lower()] = value.strip()
        size = int(headers.get("content-length", 0))
        if not size or len(data := self.rfile.read(size)) < size:
            return False
        reply = owner._answer(path, headers, json.loads(data))
        if reply is STALL:
            self.rfile.read()
            return False
        if reply is RESET:
            self.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{")
            return False
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        fields = {"content-type": "application/json", "content-length": len(data), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.wfile.write(f"HTTP/1.1 {reply.status} -\r\n{head}\r\n".encode() + data)
        return True


class StandIn:
    """The server. `reply` runs on a thread for each connection, so it may sleep or wait."""

    def __init__(
        self, reply: Callable[[Body], Reply] = echo, tls: ssl.SSLContext | None = None
    ) -> None:
        self.reply = reply
        self.requests: list[Body] = []  # these three in the order of arrival
        self.headers: list[dict[str, str]] = []
        self.paths: list[str] = []
        self.peak = 0  # the most calls of `reply` at one time
        self._busy = 0
        self._script: deque[Reply] = deque()
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Connection)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_address[1]}"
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

    def _answer(self, path: str, headers: dict[str, str], body: Body) -> Http:
        with self._lock:
            self.headers.append(headers)
            self.paths.append(path)
            self.requests.append(body)
            reply = self._script.popleft() if self._script else None
            self._busy += 1
            self.peak = max(self.peak, self._busy)
        try:
            reply = self.reply(body) if reply is None else reply
        except Exception as fault:  # a mistake in a test must not be retried
            reply = error(400, "stand_in_failed", repr(fault))
        with self._lock:
            self._busy -= 1
        if isinstance(reply, Http):
            return reply
        shaped = _as_anthropic if path.endswith("/messages") else _as_openai
        return Http(200, shaped(Says(reply) if isinstance(reply, str) else reply))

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
        for each in (self._server.socket, *self._sockets):  # the first also ends its poll at once
            with contextlib.suppress(OSError):
                socket.socket.shutdown(each, socket.SHUT_RDWR)
        self._server.shutdown()
        self._server.server_close()
        self._thread.join()
