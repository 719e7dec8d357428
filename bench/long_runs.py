"""Measures what docs/long-runs.md states, against a provider on loopback.

python bench/long_runs.py [soak] [memory] [stall] [limit]
"""

import asyncio
import contextlib
import hashlib
import json
import multiprocessing
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import sennit as sn

COMMAND = str(Path(sys.executable).with_name("sennit"))
CONCURRENCY = 64  # the default


@dataclass
class Behaviour:
    faults: float = 0  # the share of requests that meet one
    latency: float = 0
    per_second: float = 0  # more get a 429
    stall: float = 0  # how long row 3 takes


class Connection(asyncio.Protocol):
    behaviour = Behaviour()
    answered: Any = None
    dice, allowance, refilled = random.Random(0), 0.0, 0.0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport, self.received = cast(asyncio.Transport, transport), b""

    def send(self, status: int, body: object, header: str = "") -> None:
        data = json.dumps(body)
        head = f"HTTP/1.1 {status} -\r\n{header}Content-Length: {len(data)}\r\n\r\n"
        self.transport.write((head + data).encode())

    def is_over_limit(self) -> bool:
        rate, now = self.behaviour.per_second, time.monotonic()
        Connection.allowance = min(rate, self.allowance + (now - self.refilled) * rate)
        Connection.refilled, over = now, self.allowance < 1
        Connection.allowance -= not over
        return bool(rate) and over

    def data_received(self, data: bytes) -> None:
        self.received += data
        if not self.received.endswith(b"]}"):
            return
        prompt = json.loads(self.received.partition(b"\r\n\r\n")[2])["messages"][0]["content"]
        self.received = b""
        fault = self.dice.randrange(4) if self.dice.random() < self.behaviour.faults else None
        if self.is_over_limit():
            self.send(429, {}, "Retry-After: 1\r\n")
        elif fault is None:
            delay = (prompt == "row 3" and self.behaviour.stall) or self.behaviour.latency
            asyncio.get_running_loop().call_later(delay, self.answer, prompt)
        elif fault == 0:
            self.transport.abort()
        else:
            self.send((429, 500, 503)[fault - 1], {}, "retry-after-ms: 20\r\n" * (fault == 1))

    def answer(self, prompt: str) -> None:
        self.answered.value += 1
        text = hashlib.sha256(prompt.encode()).hexdigest()[:16]
        self.send(200, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})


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
    os.environ.pop("OPENAI_API_KEY", None)
    try:
        with listener, tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            yield answered
    finally:
        child.kill()
        child.join()


def prepare(rows: int, calls: int = 1) -> None:
    def program(text: str) -> Any:
        for _ in range(calls):
            text = sn.lm_call(text, model="openai/bench")
        return text

    sn.trace(program)("").save("job.sennit")
    with open("in.csv", "w") as file:
        file.write("text\n")
        file.writelines(f"row {i}\n" for i in range(rows))


def start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [COMMAND, "run", "job.sennit", "in.csv", "-o", "out.csv"], stderr=subprocess.DEVNULL
    )


def finish() -> tuple[float, float]:
    """Runs the job to its end. Gives the seconds, and the peak of its memory in MB."""
    began, child, peak = time.monotonic(), start(), 0.0
    while child.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{child.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        time.sleep(0.02)
    if child.returncode:
        sys.exit(f"the job ended with status {child.returncode}")
    return time.monotonic() - began, peak


def soak(rows: int = 100_000, kills: int = 20) -> str:
    with provider(Behaviour()):
        prepare(rows, 2)
        finish()
        undisturbed = Path("out.csv").read_bytes()
    with provider(Behaviour(faults=0.1)) as answered:
        prepare(rows, 2)
        for moment in sorted(random.Random(1).sample(range(2 * rows - 1000), kills)):
            child = start()
            while answered.value < moment and child.poll() is None:
                time.sleep(0.002)
            child.kill()
            child.wait()
        finish()
        paid, same = answered.value, Path("out.csv").read_bytes() == undisturbed
        seconds, _ = finish()
        return (
            f"same bytes: {same}; {paid - 2 * rows} answers paid twice over {kills} kills "
            f"(at most {kills * CONCURRENCY} were in flight); "
            f"one more run sent {answered.value - paid} and took {seconds:.1f} s"
        )


def memory() -> str:
    figures = []
    for rows in (100_000, 1_000_000):
        with provider(Behaviour()):
            prepare(rows)
            figures.append(finish())
    (time_1, peak_1), (time_2, peak_2) = figures
    return (
        f"{peak_1:.1f} and {peak_2:.1f} MB (ratio {peak_2 / peak_1:.2f}); "
        f"{time_1:.1f} and {time_2:.1f} s (ratio {time_2 / time_1:.1f})"
    )


def stall(window: float = 6) -> str:
    counts = []
    for seconds in (0.0, 600.0):
        with provider(Behaviour(latency=0.05, stall=seconds)) as answered:
            prepare(50_000)
            child = start()
            time.sleep(window)
            counts.append(answered.value)
            child.kill()
            child.wait()
    return f"{counts[1] / counts[0]:.0%} of the throughput without a stalled row"


def limit(rate: int = 200, seconds: int = 30) -> str:
    with provider(Behaviour(latency=0.1, per_second=rate)):
        prepare(rate * (seconds + 1))  # the provider starts with a second's allowance
        return f"{seconds / finish()[0]:.0%} of the provider's limit, and no row failed"


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (soak, memory, stall, limit)}
    for name in sys.argv[1:] or measures:
        print(f"{name}: {measures[name]()}", flush=True)
