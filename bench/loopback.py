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
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, cast

MODEL = "openai/bench"


def reply_to(prompt: str) -> str:
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


@dataclass
class Behaviour:
    faults: float = 0  # the share of requests that meet one
    latency: float = 0
    per_second: float = 0  # more get a 429
    stall: float = 0  # how long row 3 takes
    spread: float = 0  # of the latency's logarithm

    def delay(self, prompt: str) -> float:
        chance = NormalDist().inv_cdf((int(reply_to(prompt)[:8], 16) + 0.5) / 16**8)
        return (prompt == "row 3" and self.stall) or self.latency * math.exp(self.spread * chance)


class Connection(asyncio.Protocol):
    behaviour = Behaviour()
    answered: Any = None
    dice, allowance, refilled = random.Random(0), 0.0, 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport, self.received = cast(asyncio.Transport, transport), b""

    def send(self, status: int, body: object, header: str = "") -> None:
        data = json.dumps(body)
        head = f"HTTP/1.1 {status} -\r\n{header}Content-Type: application/json\r\n"
        head += f"Content-Length: {len(data)}\r\n\r\n"
        self.transport.write((head + data).encode())

    def is_over_limit(self) -> bool:
        rate, now = self.behaviour.per_second, time.monotonic()
        Connection.allowance = min(rate, self.allowance + (now - self.refilled) * rate)
        Connection.refilled, over = now, self.allowance < 1
        Connection.allowance -= not over
        return bool(rate) and over

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        if not body or len(body) < int(head.lower().partition(b"content-length:")[2].split()[0]):
            return
        request = json.loads(body)
        prompt = request["messages"][-1]["content"]
        self.received = b""
        fault = self.dice.randrange(4) if self.dice.random() < self.behaviour.faults else None
        if self.is_over_limit():
            self.send(429, {}, "Retry-After: 1\r\n")
        elif fault is None and not self.behaviour.latency:
            self.answer(request, prompt)
        elif fault is None:
            delay = self.behaviour.delay(prompt)
            asyncio.get_running_loop().call_later(delay, self.answer, request, prompt)
        elif fault == 0:
            self.transport.abort()
        else:
            self.send((429, 500, 503)[fault - 1], {}, "retry-after-ms: 20\r\n" * (fault == 1))

    def answer(self, request: dict[str, Any], prompt: str) -> None:
        """Each field of a schema gets the reply to the row that the prompt names."""
        self.answered.value += 1
        text = reply_to(prompt)
        if asked := request.get("response_format", {}).get("json_schema"):
            row = re.search(r"row \d+|$", prompt)
            text = json.dumps(
                dict.fromkeys(asked["schema"]["properties"], row and reply_to(row[0]))
            )
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
        }
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        self.send(200, {"id": "1", "model": "bench", "choices": [choice], "usage": usage})


def serve(listener: socket.socket, behaviour: Behaviour, answered: Any) -> None:
    async def forever() -> None:
        server = await asyncio.get_running_loop().create_server(
            Connection, sock=listener, backlog=1024
        )
        await server.serve_forever()

    Connection.behaviour, Connection.answered = behaviour, answered
    asyncio.run(forever())


@contextlib.contextmanager
def provider(behaviour: Behaviour) -> Iterator[Any]:
    """Gives the count of answers. Each job starts in an empty folder."""
    listener, answered = socket.create_server(("127.0.0.1", 0)), multiprocessing.RawValue("q")
    child = multiprocessing.get_context("fork").Process(
        target=serve, args=(listener, behaviour, answered)
    )
    child.start()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    os.environ["OPENAI_API_KEY"] = "none"
    try:
        with listener, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            yield answered
    finally:
        child.kill()
        child.join()
