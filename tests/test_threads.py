"""Runtimes among threads and tasks: shared blocks, calls that pass one, and cancelled calls."""

import asyncio
import contextvars
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import sennit as sn
import sennit.extend as sne
from stand_in import STALL, echo, error, prompt_of
from support import MODEL, Client, ask, traced

ASK = traced(lambda x: ask(x))
PATIENCE = 60  # It only ends a hang.
PAST_RUNTIME = "thread is making calls outside the Runtime"

pytestmark = pytest.mark.filterwarnings("error:a thread is making calls")


def in_thread(function, *args, **keywords):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args, **keywords).result()


# ---- One block, many threads ----


@pytest.mark.parametrize("make_block", [sn.Runtime, lambda: sn.lm_client(Client(lambda _: "a"))])
def test_threads_may_leave_a_block_in_the_order_in_which_they_entered(server, make_block):
    block = make_block()
    second_is_in, first_is_out = threading.Event(), threading.Event()

    def second():
        with block:
            second_is_in.set()
            assert first_is_out.wait(PATIENCE)
            return ASK.call("a")

    with ThreadPoolExecutor(1) as pool:
        with block:
            answer = pool.submit(second)
            assert second_is_in.wait(PATIENCE)
        first_is_out.set()
    assert answer.result() == "a"


def test_the_last_task_to_leave_a_runtime_closes_it(server):
    runtime = sn.Runtime(concurrency=1)

    async def work(text):
        with runtime:
            return await ASK.acall(text)

    async def main():
        return await asyncio.gather(*map(work, "abc"))

    assert asyncio.run(main()) == list("abc") and runtime.stats["calls"] == 3
    with pytest.raises(sn.Stopped, match="closed"):
        ASK.call("d", runtime=runtime)


# ---- Calls that pass another thread's block ----


@sn.tool
def look_up(text: str) -> str:
    return text


@pytest.mark.parametrize(
    "work",
    [
        lambda: ASK.call("a"),
        lambda: ask("a"),
        lambda: asyncio.run(ASK.acall("a")),
        lambda: sn.batch(ASK).call(["a"]),
        lambda: traced(lambda x: sn.cond(x == "a", ask, lambda same: same, x)).call("a"),
        lambda: traced(lambda x: look_up(x)).call("a"),
        lambda: sn.run(ASK, [{"x": "a"}], progress=False),
        lambda: sn.evaluate(ASK, [{"x": "a", "y": "a"}], label="y", progress=False),
    ],
)
def test_a_thread_is_warned_before_it_passes_a_runtime(server, work):
    with ThreadPoolExecutor(1) as older_pool:
        older_pool.submit(int).result()
        with sn.Runtime(max_calls=0), pytest.raises(UserWarning, match=PAST_RUNTIME):
            older_pool.submit(work).result()
    assert not server.requests


def test_an_executor_of_asyncio_is_warned_and_to_thread_carries_the_block(server):
    async def main():
        with sn.Runtime() as runtime:
            await asyncio.to_thread(ASK.call, "a")
            with pytest.raises(UserWarning, match=PAST_RUNTIME):
                await asyncio.get_running_loop().run_in_executor(None, ASK.call, "b")
        return runtime.stats["calls"]

    assert asyncio.run(main()) == 1


def test_a_thread_that_a_tool_starts_is_warned_of_the_jobs_runtime(server):
    @sn.tool(journal=False)
    def delegate(text: str) -> str:
        return in_thread(ASK.call, text)

    (row,) = sn.run(traced(lambda x: delegate(x)), [{"x": "a"}], progress=False)
    assert PAST_RUNTIME in row["error"] and not server.requests


def test_a_warned_call_is_not_drawn_into_the_other_threads_runtime(server):
    with sn.Runtime(max_calls=0) as runtime, pytest.warns(UserWarning, match=PAST_RUNTIME):
        assert in_thread(ASK.call, "a") == "a"
    assert runtime.stats["calls"] == 0


def test_a_thread_that_has_chosen_or_makes_no_call_is_not_warned(server):
    def inside(block):
        with block:
            return ASK.call("a")

    with sn.Runtime() as runtime:
        in_thread(ASK.call, "a", runtime=runtime)
        in_thread(contextvars.copy_context().run, ASK.call, "a")
        in_thread(inside, runtime)
        in_thread(inside, sn.Runtime())
        in_thread(inside, sn.lm_client(Client()))
        in_thread(sn.batch(traced(lambda x: x + "!")).call, ["a"])
    assert runtime.stats["calls"] == 3
    assert in_thread(ASK.call, "a") == "a"


def test_jobs_may_run_side_by_side(server):
    @sn.tool(journal=False)
    def other_job(text: str) -> str:
        (row,) = in_thread(sn.run, ASK, [{"x": text}], progress=False, journal=None)
        return row["output"]

    (row,) = sn.run(traced(lambda x: other_job(x)), [{"x": "a"}], progress=False)
    assert (row["output"], row["error"]) == ("a", None)


class Silent(sne.Interpreter):
    def interpret(self, prim, in_tree, /, **params):
        return ""


@pytest.mark.parametrize(
    ("name", "block"),
    [("lm_client", sn.lm_client(Client())), ("using_interpreter", sne.using_interpreter(Silent()))],
)
def test_a_thread_is_warned_before_it_passes_a_stand_in(server, name, block):
    with block:
        with pytest.raises(UserWarning, match=f"outside the {name} block"):
            in_thread(ASK.call, "a")
        with sn.Runtime() as runtime, pytest.raises(UserWarning, match=name):
            in_thread(ASK.call, "b", runtime=runtime)
        in_thread(ASK.call, "c", runtime=sn.Runtime())
    assert server.prompts == ["c"]


def test_a_pool_of_many_calls_is_warned_once(server):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        with sn.Runtime(), ThreadPoolExecutor(1) as pool:
            list(pool.map(ASK.call, "abc"))
    assert sum(PAST_RUNTIME in str(each.message) for each in caught) == 1


# ---- Cancelled calls ----


class SlowCalls:
    """Holds back the reply to each prompt that starts with "slow", until `go` is set."""

    def __init__(self):
        self.arrived = threading.Semaphore(0)
        self.go = threading.Event()

    def __call__(self, body):
        if prompt_of(body).startswith("slow"):
            self.arrived.release()
            self.go.wait(PATIENCE)
        return echo(body)

    async def send_and_cancel(self, text):
        task = asyncio.create_task(ASK.acall(text))
        assert await asyncio.to_thread(self.arrived.acquire, timeout=PATIENCE)
        task.cancel()
        await asyncio.wait([task])


@pytest.fixture
def slow(server):
    server.reply = SlowCalls()
    yield server.reply
    server.reply.go.set()


def is_in_journal(text):
    with sn.Runtime(journal="j.db", offline=True):
        return sn.batch(ASK).call([text], on_error="keep") == [text]


@pytest.mark.parametrize("limit", [{"concurrency": 1}, {"models": {MODEL: {"concurrency": 1}}}])
def test_a_cancelled_call_gives_up_its_place_and_its_late_reply_is_kept(slow, limit):
    with sn.Runtime(journal="j.db", **limit):
        for text in ("slow 1", "slow 2"):
            asyncio.run(slow.send_and_cancel(text))
        assert ASK.call("next", timeout=PATIENCE) == "next"
        slow.go.set()
    assert is_in_journal("slow 1") and is_in_journal("slow 2")


def test_a_task_that_is_cancelled_inside_its_runtime_ends_before_its_reply_comes(slow):
    async def work():
        with sn.Runtime(journal="j.db") as runtime:
            runtimes.append(runtime)
            await ASK.acall("slow")

    async def main():
        task = asyncio.create_task(work())
        assert await asyncio.to_thread(slow.arrived.acquire, timeout=PATIENCE)
        task.cancel()
        await asyncio.wait([task])

    runtimes = []
    asyncio.run(main())
    assert runtimes[0].stats["answered"] == 0
    slow.go.set()
    runtimes[0].close()
    assert is_in_journal("slow")


def test_an_interrupted_blocking_call_gives_up_its_place(slow):
    stop = sne.Prim("stop_when_sent")
    sne.abstract_rules.set(stop, lambda text: text)

    def interrupt(_):
        assert slow.arrived.acquire(timeout=PATIENCE)
        raise KeyboardInterrupt

    sne.impl_rules.set(stop, interrupt)
    either = traced(lambda x: sn.cond(x == "slow", ask, lambda text: stop.bind(text), x))
    with sn.Runtime(journal="j.db", concurrency=1):
        with pytest.raises(KeyboardInterrupt):
            sn.batch(either).call(["slow", "stop"], on_error="keep")
        assert ASK.call("next", timeout=PATIENCE) == "next"
        slow.go.set()
    assert is_in_journal("slow")


def test_the_oldest_cancelled_call_is_dropped_when_too_many_are_open(slow):
    async def main():
        for i in range(66):
            await slow.send_and_cancel(f"slow {i}")

    with sn.Runtime(journal="j.db", concurrency=1):
        asyncio.run(main())
        slow.go.set()
    assert [is_in_journal(f"slow {i}") for i in (0, 1, 65)] == [False, True, True]


def test_a_cancelled_call_still_counts_against_the_cost_cap(server, slow):
    costly = traced(lambda x: ask(x, max_tokens=5))

    async def main():
        first = asyncio.create_task(costly.acall("slow"))
        assert await asyncio.to_thread(slow.arrived.acquire, timeout=PATIENCE)
        first.cancel()
        with pytest.raises(TimeoutError):
            await costly.acall("held back", timeout=0.1)
        slow.go.set()
        with pytest.raises(sn.Stopped, match="cost cap"):
            await costly.acall("refused")

    with sn.Runtime(journal="j.db", max_cost=8, price=(0, 1e6)):
        asyncio.run(main())
    assert server.prompts == ["slow"]


def test_a_call_that_a_failure_has_made_useless_keeps_its_place(server):
    both_sent = threading.Barrier(2)

    def reply(body):
        if prompt_of(body) in ("bad", "useless"):
            both_sent.wait(PATIENCE)
        return error(400) if prompt_of(body) == "bad" else STALL

    server.reply = reply
    with pytest.raises(TimeoutError), sn.Runtime(journal="j.db", concurrency=2):
        with pytest.raises(sn.ModelError):
            traced(lambda x: (ask(x), ask("useless"))).call("bad")
        sn.batch(ASK).call(["a", "b"], timeout=0.2)
    assert "b" not in server.prompts
