"""Tools among threads and tasks: exits reach the caller, nothing deadlocks, and nothing leaks."""

import asyncio
import gc
import sqlite3
import weakref
from contextlib import closing

import pytest
import sennit as sn
import sennit.extend as sne
from stand_in import Says
from support import MODEL, ask, traced

PATIENCE = 30


def leaving_tool(kind, error):
    def leave(text: str) -> str:
        raise ValueError(text) if text == "fails" else error(7)

    async def leave_async(text: str) -> str:
        return leave(text)

    async def leave_in_task(text: str) -> str:
        return await asyncio.create_task(leave_async(text))

    functions = {"async": leave_async, "task": leave_in_task}
    return sn.tool(functions.get(kind, leave), name="leave", serial=kind == "serial")


def by_call(tool):
    traced(lambda text: tool(text)).call("a", timeout=PATIENCE)


def by_acall(tool):
    async def main():
        try:
            await traced(lambda text: tool(text)).acall("a", timeout=PATIENCE)
        except BaseException as error:
            return error

    try:
        caught = asyncio.run(main())
    except BaseException:
        pytest.fail("the loop has ended")
    raise caught


def by_job(tool):
    sn.run(traced(lambda text: tool(text)), [{"text": "fails"}, {"text": "a"}], progress=False)


def by_attempt(tool):
    traced(lambda text: sn.attempt(tool, text).ok).call("a", timeout=PATIENCE)


def by_batch(tool):
    sn.batch(traced(lambda text: tool(text))).call(["fails", "a"], on_error="keep")


def by_agent(tool):
    traced(lambda text: sn.agent(text, tools=[tool], model=MODEL)).call("a", timeout=PATIENCE)


def by_evaluation(tool):
    rows = [{"text": "a", "answer": "a"}]
    sn.evaluate(traced(lambda text: tool(text)), rows, label="answer", progress=False)


def by_another_tool(tool):
    @sn.tool
    async def relay(text: str) -> str:
        return tool(text)

    by_attempt(relay)


@pytest.mark.parametrize("error", [SystemExit, KeyboardInterrupt])
@pytest.mark.parametrize("kind", ["thread", "serial", "async"])
@pytest.mark.parametrize(
    "way",
    [by_call, by_acall, by_job, by_attempt, by_batch, by_agent, by_evaluation, by_another_tool],
)
def test_an_exit_reaches_the_caller_and_is_not_stored(server, way, kind, error):
    server.script(Says(tools=[("leave", {"text": "a"})]), "It went on.")
    with pytest.raises(error) as raised, sn.Runtime(journal="j.db"):
        way(leaving_tool(kind, error))
    assert raised.value.args == (7,)
    with closing(sqlite3.connect("j.db")) as journal:
        assert journal.execute("SELECT * FROM replies WHERE model = 'leave'").fetchall() == []


def test_an_exit_in_a_tools_own_task_leaves_later_calls_working():
    for _ in range(2):
        with pytest.raises(SystemExit):
            by_call(leaving_tool("task", SystemExit))


# ---- Nested calls ----


@pytest.mark.parametrize("serial", [False, True])
@pytest.mark.parametrize("kinds", ["bbb", "bsb", "sbs", "aaa", "bab", "asas", "abab"])
@pytest.mark.parametrize("outermost", ["call", "acall"])
def test_tools_may_call_programs_that_call_them(kinds, serial, outermost):
    """Each letter names the next tool: a sync one, an async one that awaits, or one that blocks."""

    @sn.tool(serial=serial)
    def sync(text: str) -> str:
        return "s" + ir.call(text[1:], timeout=PATIENCE)

    @sn.tool(serial=serial)
    async def awaits(text: str) -> str:
        return "a" + await ir.acall(text[1:], timeout=PATIENCE)

    @sn.tool(serial=serial)
    async def blocks(text: str) -> str:
        return "b" + ir.call(text[1:], timeout=PATIENCE)

    branches = {"s": sync, "a": awaits, "b": blocks, "": lambda text: text}
    ir = traced(lambda text: sn.switch(text[:1], branches, text))
    rows = sn.batch(ir)
    if outermost == "call":
        assert rows.call([kinds] * 3, timeout=PATIENCE) == [kinds] * 3
    else:
        assert asyncio.run(rows.acall([kinds] * 3, timeout=PATIENCE)) == [kinds] * 3


def test_an_async_tool_may_block_on_a_model_call(server):
    @sn.tool
    async def relay(text: str) -> str:
        return ask(text)

    assert traced(lambda text: relay(text)).call("a", timeout=PATIENCE) == ask("a")


# ---- Lifetimes ----


class Index:
    """An object that holds its own tool."""

    def __init__(self, word):
        self.word = word
        self.tool = sn.tool(self.search)

    def search(self, text: str) -> str:
        return text + self.word


def test_a_tool_is_freed_unless_it_is_the_newest_of_its_name():
    def serve(word):
        index = Index(word)
        ir = traced(lambda text: index.tool(text))
        with sn.Runtime(journal="j.db"):
            assert ir.call("a") == asyncio.run(ir.acall("a")) == "a" + word
            sn.pullback(ir).call(("a",), "no")
        return weakref.ref(index), str(ir)

    served = [serve(word) for word in "xyz"]
    gc.collect()
    assert [index() is None for index, _ in served] == [True, True, False]
    assert sn.loads(served[-1][1]).call("a") == "az"


@pytest.mark.parametrize(
    ("transform", "args"),
    [
        (lambda ir: ir, ("a",)),
        (sn.batch, (["a"],)),
        (sn.pullback, (("a",), "no")),
        (sn.pushforward, (("a",), ("more",))),
        (lambda ir: sn.loads(str(ir)), ("a",)),
        (lambda ir: traced(lambda text: sn.call(ir.call, text)), ("a",)),
    ],
)
def test_a_program_keeps_its_tools_alive_for_as_long_as_it_lives(transform, args):
    index = Index("x")
    alive = weakref.ref(index)
    ir = transform(traced(lambda text: alive().tool(text)))
    del index
    Index("newer")
    gc.collect()
    assert "ax" in str(ir.call(*args))

    del ir
    gc.collect()
    assert alive() is None


def test_the_rules_of_a_primitive_are_freed_too():
    def define():
        index = Index("x")
        prim = sne.Prim("short_lived")
        sne.abstract_rules.set(prim, lambda _: sne.StrAVal())
        sne.impl_rules.set(prim, index.search)
        assert traced(lambda text: prim.bind(text)).call("a") == "ax"
        return weakref.ref(index)

    first, _ = define(), define()
    gc.collect()
    assert first() is None
