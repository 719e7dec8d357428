"""Workloads that ask the provider on loopback. Each takes a library's name, checks its answers,
and gives figures."""

import asyncio
import importlib
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from engine_work import Figures, seconds
from loopback import MODEL, Behaviour, provider, reply_to

Client = Callable[[list[str]], list[str]]
FLOOR = Path(__file__).resolve().with_name("floor.c")


def ask(library: Any, prompt: Any, system: Any = None) -> Any:
    opening = [] if system is None else [{"role": "system", "content": system}]
    return library.lm_call([*opening, {"role": "user", "content": prompt}], model=MODEL)


def prompts(count: int, start: int = 0) -> list[str]:
    return [f"row {i} " + "lorem ipsum " * 80 for i in range(start, start + count)]


def body_for(prompt: str) -> dict[str, Any]:
    return {"model": "bench", "messages": [{"role": "user", "content": prompt}]}


def endpoint() -> str:
    return os.environ["OPENAI_BASE_URL"] + "/chat/completions"


def traced_client(name: str, runner: asyncio.Runner) -> Client:
    library = importlib.import_module(name.removesuffix("+journal"))
    ir = library.batch(library.trace(lambda x: ask(library, x))(""))
    own = {"runtime": library.Runtime(journal="journal")} if "+" in name else {}
    return lambda rows: runner.run(ir.acall(rows, **own))


def aiohttp_client(runner: asyncio.Runner) -> Client:
    import aiohttp

    async def post_all(rows: list[str]) -> list[str]:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=64)) as session:

            async def post(prompt: str) -> Any:
                async with session.post(endpoint(), json=body_for(prompt)) as response:
                    return (await response.json())["choices"][0]["message"]["content"]

            return list(await asyncio.gather(*map(post, rows)))

    return lambda rows: runner.run(post_all(rows))


def dspy_client(runner: asyncio.Runner, cache: bool = False) -> Client:
    import dspy
    import dspy_peer

    dspy.configure_cache(enable_memory_cache=False, disk_cache_dir=os.path.abspath("cache"))
    dspy_peer.connect(MODEL, cache=cache)
    predict, room = dspy.Predict("text -> answer"), asyncio.Semaphore(64)

    async def answer(text: str) -> Any:
        async with room:
            return (await predict.acall(text=text)).answer

    async def answer_all(rows: list[str]) -> list[str]:
        return list(await asyncio.gather(*map(answer, rows)))

    return lambda rows: runner.run(answer_all(rows))


def check(name: str, rows: list[str], answers: list[str]) -> None:
    assert answers == [
        reply_to(" ".join(row.split()[:2]) if name == "dspy" else row) for row in rows
    ]


def floor_us(count: int) -> float:
    subprocess.run(["cc", "-O2", FLOOR, "-lcurl", "-o", "floor"], check=True)
    command = ["./floor", endpoint(), json.dumps(body_for(prompts(1)[0])), str(count)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(5))


def request_cpu(name: str, scale: float) -> Figures:
    """Of all the client's threads, for a prompt of 1 kB that is answered at once."""
    slow = name in ("autoform", "dspy")
    count, spent = int((1000 if slow else 10_000) * scale), []
    with provider(Behaviour()), asyncio.Runner() as runner:
        if name == "libcurl":
            return {"us": floor_us(count)}
        clients = {"aiohttp": aiohttp_client, "dspy": dspy_client}
        client = clients[name](runner) if name in clients else traced_client(name, runner)
        client(prompts(64, -64))
        for run in range(1 if slow else 5):
            rows, began = prompts(count, run * count), time.process_time()
            answers = client(rows)
            spent.append(time.process_time() - began)
            check(name, rows, answers)
    return {"us": statistics.median(spent) / count * 1e6}


def wall_time(name: str, scale: float) -> Figures:
    """Over the critical path: 16 rows of 3 chains of 4 calls, with a long tail of latencies."""
    library, behaviour = importlib.import_module(name), Behaviour(latency=0.2 * scale, spread=0.8)
    rows, steps = (
        [f"line {i}" for i in range(16)],
        [[f"{c}{i} {{}}" for i in range(4)] for c in "abc"],
    )

    def foreseen(row: str, chain: list[str]) -> tuple[str, float]:
        waited = 0.0
        for step in chain:
            waited += behaviour.delay(step.format(row))
            row = reply_to(step.format(row))
        return row, waited

    def program(row: Any) -> list[Any]:
        return [
            reduce(lambda x, step: ask(library, library.format(step, x)), c, row) for c in steps
        ]

    async def run() -> list[Any]:
        if name == "sennit":
            return list(map(list, zip(*await library.batch(ir).acall(rows), strict=True)))
        return await asyncio.gather(*map(library.sched(ir).acall, rows))  # the peer's best

    ir, future = library.trace(program)(""), [[foreseen(row, c) for c in steps] for row in rows]
    with provider(behaviour), asyncio.Runner() as runner:
        runner.run(library.trace(lambda x: ask(library, x))("").acall("warm"))
        began = time.perf_counter()
        assert runner.run(run()) == [[answer for answer, _ in row] for row in future]
        spent = time.perf_counter() - began
    return {"ratio": spent / max(waited for row in future for _, waited in row)}


def paid_calls(name: str, scale: float) -> Figures:
    """For feedback through four calls: in a loop, around a search, and two each for two rows."""
    a = importlib.import_module(name)
    step = a.trace(lambda x: ask(a, x, "Think."))("")
    always = a.trace(lambda x: a.match(x, x))("")

    def retrieval(question: Any) -> Any:
        pages = [ask(a, a.format("Find {}", question), f"Search source {i}.") for i in range(2)]
        draft = ask(a, a.format("{} {} {}", question, *pages), "Answer from the pages.")
        return ask(a, draft, "Shorten it.")

    programs = {
        "loop": (a.trace(lambda x: a.while_loop(always, step, x, max_iters=4))(""), "q", "vague"),
        "retrieval": (a.trace(retrieval)(""), "q", "vague"),
        "batch": (
            a.batch(a.trace(lambda x: step.call(step.call(x)))("")),
            ["q", "r"],
            ["no", "no"],
        ),
    }
    figures = {}
    with provider(Behaviour()) as answered:
        for kind, (ir, given, note) in programs.items():
            answer, before = ir.call(given), answered.value
            result, feedback = a.pullback(ir).call((given,), note)
            assert result == answer and all(feedback[0])
            figures[kind] = answered.value - before
    return figures


def replay(name: str, scale: float) -> Figures:
    """A second pass over rows whose answers are on disk. DSPy, slow to fill, gets fewer."""
    rows = prompts(int((2000 if name == "dspy" else 100_000) * scale))

    def with_journal(rows: list[str]) -> Any:
        sn = importlib.import_module(name)
        with sn.Runtime(journal="journal"):
            return sn.batch(sn.trace(lambda x: ask(sn, x))("")).call(rows)

    with provider(Behaviour()) as answered, asyncio.Runner() as runner:
        client = dspy_client(runner, cache=True) if name == "dspy" else with_journal
        answers = [client(rows)]
        spent = seconds(lambda: answers.append(client(rows)), 3)
        check(name, rows, answers[-1])
        assert answered.value == len(rows)
    return {"us": spent / len(rows) * 1e6}
