"""A provider on loopback, in a process of its own, for the benchmarks."""

import asyncio
import contextlib
import hashlib
import json
import math
import multiprocessing
import os
import random
import re
import socket
import tempfile
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, cast

MODEL = "openai/bench"

STALLED_PROMPT = "row 3"
STREAM_SECONDS = 0.01
# A fault is one of these statuses, or a connection that is reset.
RESET = 0
FAULTS = (RESET, 429, 500, 503)


def reply_to(prompt: str) -> str:
    """Returns the provider's answer to a prompt, so that a benchmark can check what it got."""
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


def completion_of(text: str) -> dict[str, Any]:
    """Returns the body of the reply that has this text."""
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return {"id": "1", "model": "bench", "choices": [choice], "usage": usage}


@dataclass
class Behaviour:
    """How the provider behaves. By default it answers every request at once."""

    faults: float = 0  # This share of the requests meets a fault.
    latency: float = 0  # An answer takes so many seconds, in the median.
    per_second: float = 0  # Requests beyond this rate get a 429.
    stall: float = 0  # STALLED_PROMPT takes so many seconds.
    spread: float = 0  # This is the standard deviation of the latency's logarithm.
    samples: bool = False  # Each answer ends in "-" and a number that no other answer has.
    labels: Mapping[str, str] | None = None  # Each field of a schema gets the prompt's label.

    def delay(self, prompt: str) -> float:
        """Returns a log-normal latency that depends only on the prompt, so it can be foreseen."""
        if self.stall and prompt == STALLED_PROMPT:
            return self.stall
        quantile = (int(reply_to(prompt)[:8], 16) + 0.5) / 16**8
        deviations = NormalDist().inv_cdf(quantile)
        return self.latency * math.exp(self.spread * deviations)


class Connection(asyncio.Protocol):
    """One client's connection, which carries one request at a time."""

    # All connections share these. `serve` sets the first two.
    behaviour = Behaviour()
    answered: Any = None
    dice = random.Random(0)
    # The rate limit is a token bucket, which holds at most one second's requests.
    allowance = 0.0
    refilled_at = 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.received = b""

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        if not body:
            return
        _, _, after_name = head.lower().partition(b"content-length:")
        content_length = int(after_name.split()[0])
        if len(body) < content_length:
            return
        self.received = b""
        self.handle(json.loads(body))

    def handle(self, request: dict[str, Any]) -> None:
        prompt = request["messages"][-1]["content"]
        fault = self.draw_fault()
        if self.is_over_limit():
            self.send(429, {}, "Retry-After: 1\r\n")
        elif fault == RESET:
            self.transport.abort()
        elif fault == 429:
            self.send(429, {}, "retry-after-ms: 20\r\n")
        elif fault is not None:
            self.send(fault, {})
        elif self.behaviour.latency:
            delay = self.behaviour.delay(prompt)
            asyncio.get_running_loop().call_later(delay, self.answer, request, prompt)
        else:
            self.answer(request, prompt)

    def draw_fault(self) -> int | None:
        if self.dice.random() < self.behaviour.faults:
            return self.dice.choice(FAULTS)
        return None

    def is_over_limit(self) -> bool:
        """Refills the bucket, and takes a token from it if there is one."""
        rate = self.behaviour.per_second
        now = time.monotonic()
        Connection.allowance = min(rate, self.allowance + (now - self.refilled_at) * rate)
        Connection.refilled_at = now
        if self.allowance < 1:
            return rate != 0  # A rate of 0 means that there is no limit.
        Connection.allowance -= 1
        return False

    def answer(self, request: dict[str, Any], prompt: str) -> None:
        self.answered.value += 1
        text = reply_to(prompt)
        if self.behaviour.samples:
            text += f"-{self.answered.value}"

        if request.get("stream"):
            self.stream(text)
            return
        json_schema = request.get("response_format", {}).get("json_schema")
        if json_schema:
            fields = dict.fromkeys(json_schema["schema"]["properties"], self.field_for(prompt))
            text = json.dumps(fields)
        self.send(200, completion_of(text))

    def field_for(self, prompt: str) -> str:
        """Returns the prompt's label, or without labels the reply to the row that it names."""
        if self.behaviour.labels is not None:
            return self.behaviour.labels[prompt]
        match = re.search(r"row \d+", prompt)
        return reply_to(match.group() if match else "")

    def stream(self, text: str) -> None:
        """Sends the text at once, and the end of the stream a little later."""
        first, last = (
            f"data: {json.dumps({'choices': [choice]})}\n\n"
            for choice in ({"delta": {"content": text}}, {"delta": {}, "finish_reason": "stop"})
        )
        last += "data: [DONE]\n\n"
        head = "HTTP/1.1 200 -\r\nContent-Type: text/event-stream\r\n"
        head += f"Content-Length: {len(first + last)}\r\n\r\n"
        self.transport.write((head + first).encode())
        asyncio.get_running_loop().call_later(STREAM_SECONDS, self.transport.write, last.encode())

    def send(self, status: int, body: object, header: str = "") -> None:
        data = json.dumps(body)
        head = f"HTTP/1.1 {status} -\r\n{header}Content-Type: application/json\r\n"
        head += f"Content-Length: {len(data)}\r\n\r\n"
        self.transport.write((head + data).encode())


def serve(listener: socket.socket, behaviour: Behaviour, answered: Any) -> None:
    """Answers requests until the process is killed."""

    async def forever() -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(Connection, sock=listener, backlog=1024)
        await server.serve_forever()

    Connection.behaviour = behaviour
    Connection.answered = answered
    asyncio.run(forever())


@contextlib.contextmanager
def provider(behaviour: Behaviour) -> Iterator[Any]:
    """Starts a provider, points OPENAI_BASE_URL at it, and runs the block in an empty folder.

    It yields a counter in shared memory, whose `value` is the number of answers so far.
    """
    listener = socket.create_server(("127.0.0.1", 0))
    _host, port = listener.getsockname()
    answered = multiprocessing.RawValue("q")
    forking = multiprocessing.get_context("fork")
    child = forking.Process(target=serve, args=(listener, behaviour, answered))
    child.start()
    # Until a connection has closed, the server's allocator maps memory anew for each request. This
    # one lets every client meet the same server, whether or not it closes any itself.
    socket.create_connection(listener.getsockname()).close()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{port}/v1"
    os.environ["OPENAI_API_KEY"] = "none"
    try:
        with listener, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            yield answered
    finally:
        child.kill()
        child.join()
