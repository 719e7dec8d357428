"""Measures 2,000 requests in flight to a provider that speaks TLS and takes a second to answer.

python bench/far_away.py [CLIENT ...]
python bench/far_away.py --spread 0.3  # replies take different times
python bench/far_away.py --small       # to see that it still runs
"""

import argparse
import asyncio
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from long_runs import peak_memory_mb
from loopback import MODEL, Behaviour, reply_to
from request_work import body_for

# A prompt is a row and this, which makes 1 kB. It is put together only when it is to be sent.
FILLER = " lorem ipsum" * 80
STREAMS_PER_CONNECTION = 100
# The peer's own five seconds for connecting run out while it is busy with its other requests.
PATIENCE = 600
# The peer's tasks start in groups. If all began their handshakes at once, those would time out.
TASKS_AT_ONCE = 50


class Load(NamedTuple):
    in_flight: int
    requests: int
    latency: float  # These two are as in loopback.Behaviour.
    spread: float = 0

    @property
    def ideal_seconds(self) -> float:
        mean_latency = self.latency * math.exp(self.spread**2 / 2)
        return self.requests / self.in_flight * mean_latency


# ---- The clients. Each imports its library, and returns what is to be timed. ----

Work = Callable[[list[str]], list[str]]


def sennit_work(load: Load, journal: str | None = None) -> Work:
    import sennit as sn

    ask_all = sn.batch(sn.trace(lambda row: sn.lm_call(row + FILLER, model=MODEL))(""))

    def work(rows: list[str]) -> Any:
        with sn.Runtime(concurrency=load.in_flight, journal=journal):
            return ask_all.call(rows)

    return work


def openai_work(load: Load, make_http_clients: Callable[[], list[Any]] = lambda: [None]) -> Work:
    """A fixed number of tasks share the rows, which takes less memory than a task for each."""
    import openai.resources.chat  # It would otherwise be imported while the clock runs.

    async def ask_all(rows: list[str]) -> list[str]:
        answers = [""] * len(rows)
        unasked = enumerate(rows)

        async def keep_asking(client: Any) -> None:
            for index, row in unasked:
                completion = await client.chat.completions.create(**body_for(row + FILLER))
                answers[index] = completion.choices[0].message.content

        clients = [openai.AsyncOpenAI(http_client=each) for each in make_http_clients()]
        async with asyncio.TaskGroup() as tasks:
            for i in range(load.in_flight):
                tasks.create_task(keep_asking(clients[i % len(clients)]))
                if i % TASKS_AT_ONCE == 0:
                    await asyncio.sleep(0)
        for client in clients:
            await client.close()
        return answers

    return lambda rows: asyncio.run(ask_all(rows))


def openai_http2_work(load: Load) -> Work:
    """One of its clients opens one connection, whatever its limits, so this takes several."""
    from openai import DefaultAsyncHttpx2Client

    count = math.ceil(load.in_flight / STREAMS_PER_CONNECTION)
    make = partial(DefaultAsyncHttpx2Client, http2=True, timeout=PATIENCE)
    return openai_work(load, lambda: [make() for _ in range(count)])


def openai_aiohttp_work(load: Load) -> Work:
    from httpx2 import Limits
    from openai import DefaultAioHttpClient

    limits = Limits(max_connections=load.in_flight, max_keepalive_connections=load.in_flight)
    return openai_work(load, lambda: [DefaultAioHttpClient(limits=limits, timeout=PATIENCE)])


class Client(NamedTuple):
    title: str
    prepare: Callable[[Load], Work]
    rounds: int  # It sends so many times the requests in flight. The slowest send fewer.


CLIENTS = {
    "sennit": Client("sennit", sennit_work, 35),
    "journal": Client("sennit, with the journal", lambda load: sennit_work(load, "journal"), 35),
    "openai": Client("`openai`, as it comes", openai_work, 2),
    "http2": Client("`openai`, HTTP/2, 20 clients", openai_http2_work, 3),
    "aiohttp": Client("`openai`, aiohttp, limits raised", openai_aiohttp_work, 4),
}


def run_client(name: str, load: Load) -> dict[str, Any]:
    """Runs a client in this process, checks its answers, and returns what it took."""
    work = CLIENTS[name].prepare(load)
    rows = [f"row {i}" for i in range(load.requests)]
    began = time.perf_counter()
    cpu_before = time.process_time()
    answers = work(rows)
    cpu_seconds = time.process_time() - cpu_before
    seconds = time.perf_counter() - began

    if answers != [reply_to(row + FILLER) for row in rows]:
        sys.exit(f"{name} gave wrong answers")
    return {"seconds": seconds, "cpu_seconds": cpu_seconds, "peak_mb": peak_memory_mb(os.getpid())}


# ---- The table ----

COLUMNS = (
    "client",
    "requests",
    "share of the ideal rate",
    "most in flight",
    "connections",
    "CPU per request",
    "peak memory",
    "server busy",
)


def measure(name: str, load: Load, core: int) -> list[str]:
    """Runs a client on one core, against a server of its own, and returns its cells."""
    from far_server import far_provider  # The clients' memory is to have none of this.

    command = [sys.executable, os.path.abspath(__file__), name, "--load", json.dumps(load)]
    behaviour = Behaviour(latency=load.latency, spread=load.spread)
    with tempfile.TemporaryDirectory() as folder:
        with far_provider(Path(folder), behaviour, STREAMS_PER_CONNECTION) as (environment, counts):
            output = subprocess.check_output(
                command,
                env=environment,
                cwd=folder,
                preexec_fn=lambda: os.sched_setaffinity(0, {core}),
            )
    spent = json.loads(output)

    requests = f"{load.requests:,}"
    if counts.requests != load.requests:
        requests += f", sent as {counts.requests:,}"
    return [
        CLIENTS[name].title,
        requests,
        f"{load.ideal_seconds / spent['seconds']:.1%}",
        f"{counts.most_in_flight:,}",
        f"{counts.connections:,}",
        f"{spent['cpu_seconds'] / load.requests * 1e6:,.0f} µs",
        f"{spent['peak_mb']:.0f} MiB",
        f"{counts.cpu_seconds / spent['seconds']:.0%}",
    ]


def set_aside_core() -> int:
    """Returns a core for the clients, and keeps the servers off it if there is another."""
    core, *others = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others or [core])
    return core


def allow_many_files() -> None:
    """A client of HTTP/1.1, and its server, need a descriptor for each request in flight."""
    _soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def print_row(cells: Any) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(names: list[str], spread: float, is_small: bool) -> None:
    allow_many_files()
    core = set_aside_core()
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    for name in names:
        load = Load(in_flight=2000, requests=2000 * CLIENTS[name].rounds, latency=1, spread=spread)
        if is_small:
            load = Load(in_flight=150, requests=300, latency=0.1)
        print_row(measure(name, load, core))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="CLIENT", help=", ".join(CLIENTS))
    parser.add_argument("--spread", type=float, default=0, help="of the latency's logarithm")
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--load", help=argparse.SUPPRESS)  # This process is the client.
    args = parser.parse_args()
    for name in args.clients:
        if name not in CLIENTS:
            parser.error(f"there is no client {name}; choose from {', '.join(CLIENTS)}")

    if args.load:
        print(json.dumps(run_client(args.clients[0], Load(*json.loads(args.load)))))
    elif args.small:
        print_table(args.clients or ["journal", "openai"], args.spread, is_small=True)
    else:
        print_table(args.clients or list(CLIENTS), args.spread, is_small=False)


if __name__ == "__main__":
    main()
