"""The hook that a runtime calls at the end of each call."""

import asyncio
import contextvars
import threading
import time
from types import SimpleNamespace

import pytest
import sennit as sn
from stand_in import KEY, STALL, error, prompt_of
from stand_in_batches import BatchStandIn
from stand_in_replies import Says
from support import MODEL, ask, traced

ASK = traced(lambda x: ask(x, name="ask"))
PRICE = (1e6, 2e6)
WHO = contextvars.ContextVar("who", default=None)


@sn.tool
def shout(text: str) -> str:
    if text == "bad":
        raise LookupError("no such word")
    return text.upper()


class Client:
    def completion(self, messages, **_):
        usage = {"prompt_tokens": 3, "completion_tokens": 4}
        return {"choices": [{"message": {"content": messages[-1]["content"]}}], "usage": usage}


def prompt(call):
    return call.request["messages"][-1]["content"]


@pytest.fixture
def calls():
    return []


def test_a_call_is_described(server, calls):
    arrivals = []
    server.reply = lambda body: arrivals.append(time.time()) or "A bowline."
    before = time.time()
    with sn.Runtime(on_call=calls.append, price=PRICE):
        ASK.call("Name a knot.")

    (call,) = calls
    assert isinstance(call, sn.Call)
    assert (call.kind, call.name, call.row) == ("model", "ask", None)
    assert (call.model, call.provider) == (MODEL, "openai")
    assert (prompt(call), call.reply["text"], call.error) == ("Name a knot.", "A bowline.", None)
    assert call.usage == {"input": 10, "output": 5, "cache_read": 0, "cache_write": 0}
    assert (call.cost, call.attempts, call.replayed) == (20, 1, False)
    assert before <= call.started <= arrivals[0] <= call.started + call.seconds <= time.time()


def test_every_attempt_and_every_paid_reply_is_counted(server, calls):
    server.script(error(429, retry_after_ms=1), "not JSON")
    with sn.Runtime(on_call=calls.append, price=PRICE) as runtime:
        sn.lm_schema_call("x", model=MODEL, schema={"n": sn.Int()})
    (call,) = calls
    assert (call.attempts, call.usage["input"], call.cost) == (3, 20, 40)
    assert (runtime.stats["calls"], runtime.stats["cost"]) == (3, 40)
    assert len(call.request["messages"]) == 1


def test_an_unknown_cost_is_none(server, calls):
    with sn.Runtime(on_call=calls.append):
        sn.lm_call("x", model="openai/not-in-any-table")
    assert calls[0].cost is None


def test_a_replay_costs_nothing(server, calls):
    program = traced(lambda x: shout(ask(x)))
    for _ in range(2):
        with sn.Runtime(journal="j.db", on_call=calls.append, price=PRICE):
            program.call("x")
    seen = [(call.kind, call.replayed, call.attempts, call.cost) for call in calls]
    assert seen == [
        ("model", False, 1, 20),
        ("tool", False, 1, None),
        ("model", True, 0, 0),
        ("tool", True, 0, 0),
    ]
    assert (calls[2].usage["input"], calls[2].reply["usage"]["input"]) == (0, 10)
    assert (calls[3].name, calls[3].request, calls[3].reply) == ("shout", {"text": "x"}, "X")


def test_failures_are_reported_without_the_key(server, calls):
    replies = {"refused": error(400, message=f"not with {KEY}"), "cut": Says("a", finish="length")}
    server.reply = lambda body: replies.get(prompt_of(body), "bad")
    with sn.Runtime(on_call=calls.append):
        program = sn.batch(traced(lambda x: shout(ask(x))))
        program.call(["refused", "cut", "fine"], on_error="keep")

    failed = {call.row: call for call in calls if call.error}
    assert isinstance(failed[0].error, sn.ModelError) and failed[0].reply is None
    assert isinstance(failed[1].error, sn.ModelError) and failed[1].reply["text"] == "a"
    assert isinstance(failed[2].error, LookupError) and failed[2].kind == "tool"
    assert len(calls) == 4 and KEY not in repr(calls)


def test_a_header_that_the_server_repeats_is_not_shown(server, calls):
    secret = "tenant-0123456789"
    server.script(f"You are {secret}.", error(400, message=f"unknown: {secret}"))
    with sn.Runtime(on_call=calls.append, models={MODEL: {"headers": {"x-tenant": secret}}}):
        sn.batch(ASK).call(["a", "b"], on_error="keep")
    assert len(calls) == 2 and secret not in repr(calls)


def test_a_failure_that_is_replayed_says_so(server, calls):
    server.reply = lambda body: error(400)
    program = traced(lambda x: (sn.attempt(ask, x).ok, sn.attempt(shout, x).ok))
    for _ in range(2):
        with sn.Runtime(journal="j.db", on_call=calls.append):
            program.call("bad")
    assert [call.replayed for call in calls] == [False, False, True, True]
    assert all(call.error for call in calls)


def test_a_fault_of_the_whole_job_is_reported(server, calls):
    server.reply = lambda body: error(401, "invalid_api_key")
    with pytest.raises((sn.ConfigError, sn.Stopped)):
        sn.run(ASK, [{"x": "a"}], on_call=calls.append, progress=False)
    assert [(call.row, call.attempts, bool(call.error)) for call in calls] == [(0, 1, True)]


def test_a_cancelled_call_is_reported_if_it_was_sent(server, calls):
    async def cancel_in_flight():
        loop, arrived = asyncio.get_running_loop(), asyncio.Event()
        server.reply = lambda body: loop.call_soon_threadsafe(arrived.set) and STALL
        task = asyncio.create_task(sn.batch(ASK).acall(["a", "b"]))
        await arrived.wait()
        task.cancel()
        await asyncio.wait([task])

    with sn.Runtime(on_call=calls.append, concurrency=1):
        asyncio.run(cancel_in_flight())
    (call,) = calls
    assert (prompt(call), call.attempts, call.cost) == ("a", 1, None)
    assert "cancelled" in str(call.error)


def test_a_stream_that_is_left_reports_its_calls(server, calls):
    server.reply = lambda body: STALL if prompt_of(body) == "a" else "b"
    with sn.Runtime(on_call=calls.append):
        events = sn.batch(ASK).stream(["a", "b"])
        first = next(events)
        events.close()
    assert sorted(call.row for call in calls) == [0, 1]
    assert first.call in [call.call for call in calls]


def test_each_task_has_its_own_context_on_the_callers_thread(server):
    seen = []

    async def ask_as(who):
        WHO.set(who)
        await ASK.acall(who)

    async def both():
        await asyncio.gather(ask_as("a"), ask_as("b"))

    def hook(call):
        seen.append((prompt(call), WHO.get(), threading.current_thread()))

    with sn.Runtime(on_call=hook):
        asyncio.run(both())
    assert sorted(seen) == [(who, who, threading.current_thread()) for who in "ab"]


def test_a_job_names_its_rows(server, calls):
    program = traced(lambda x: ask(x + ask("once")))
    sn.run(program, [{"x": str(i)} for i in range(300)], on_call=calls.append, progress=False)
    expected = {f"{i}once": i for i in range(300)} | {"once": None}
    assert len(calls) == 301 and {prompt(call): call.row for call in calls} == expected


@pytest.mark.parametrize("is_entered", [True, False])
def test_studies_report_all_that_they_send(server, calls, is_entered):
    program = traced(lambda x: ask(sn.param("guide", "Say ") + x))
    rows = [{"x": str(i), "y": "no"} for i in range(12)]

    def study(**how):
        sn.evaluate(program, rows, label="y", progress=False, **how)
        assert len(calls) == len(rows)
        sn.optimize(program, rows, label="y", max_calls=60, progress=False, **how)

    runtime = sn.Runtime(on_call=calls.append)
    if is_entered:
        with runtime:
            study()
    else:
        study(runtime=runtime)
    assert sum(call.attempts for call in calls) == len(server.requests) > len(rows)


def test_a_call_in_a_providers_batch_is_reported_at_half_price(calls):
    with (
        BatchStandIn(prompt_of),
        sn.Runtime(journal="j.db", batch_api=True, on_call=calls.append, price=PRICE),
    ):
        sn.batch(ASK).call(["a", "b"])
    seen = [(call.row, call.reply["text"], call.attempts, call.cost) for call in calls]
    assert sorted(seen) == [(0, "a", 1, 10), (1, "b", 1, 10)]


def test_a_clients_calls_are_reported(calls):
    with sn.Runtime(on_call=calls.append), sn.lm_client(Client()):
        sn.lm_call("x", model="mine")
    (call,) = calls
    assert (call.model, call.provider, call.reply["text"]) == ("mine", None, "x")
    assert (call.usage["output"], call.attempts, call.cost) == (4, 1, None)


def test_a_shared_call_is_reported_once(server, calls):
    with sn.Runtime(on_call=calls.append), sn.memoize():
        sn.batch(ASK).call(["a", "a"])
    assert len(calls) == len(server.requests) == 1


def test_the_calls_of_a_tool_and_of_a_source_of_rows_are_reported(server, calls):
    @sn.tool(journal=False)
    def consult(text: str) -> str:
        return ASK.call("inner")

    rows = ({"x": ASK.call("source")} for _ in range(1))
    with sn.Runtime(on_call=calls.append):
        sn.run(traced(lambda x: consult(x)), rows, progress=False)
    assert [(call.name, call.row) for call in calls] == [("ask", None), ("ask", 0), ("consult", 0)]


def test_another_runtime_has_its_own_hook_or_none(server, calls):
    with sn.Runtime(on_call=calls.append):
        ASK.call("a", runtime=sn.Runtime())
        with sn.Runtime():
            ASK.call("b")
    ASK.call("c", runtime=sn.Runtime(on_call=calls.append))
    assert [prompt(call) for call in calls] == ["c"]


@pytest.mark.filterwarnings("error")
def test_a_hook_that_raises_is_logged_and_loses_nothing(server, caplog):
    with sn.Runtime(on_call=lambda call: call.reply.clear() or 1 / 0):
        assert sn.batch(ASK).call(["a", "b"]) == ["a", "b"]
    (record,) = caplog.records
    assert record.name == "sennit" and record.exc_info[0] is ZeroDivisionError


def test_an_interrupt_in_the_hook_ends_the_run_and_keeps_the_reply(server):
    def interrupt(call):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), sn.Runtime(journal="j.db", on_call=interrupt):
        ASK.call("a")
    with sn.Runtime(journal="j.db", offline=True):
        assert ASK.call("a") == "a"


def test_a_hook_may_ask_a_model(server):
    verdicts = []
    with sn.Runtime(on_call=lambda call: verdicts.append(ASK.call("judge " + prompt(call)))):
        ASK.call("a")
    assert verdicts == ["judge a"]


@pytest.mark.parametrize("hook", ["print", asyncio.sleep, SimpleNamespace()])
def test_what_cannot_be_a_hook_is_refused(hook):
    with pytest.raises(sn.ConfigError, match="on_call must"):
        sn.Runtime(on_call=hook)


def test_a_job_inside_a_dry_run_is_a_dry_run(server, calls, tmp_path):
    with sn.Runtime(dry_run=True, on_call=calls.append):
        counts = sn.run(ASK, [{"x": "a"}], "out.csv", progress=False)
    passed = sn.run(ASK, [{"x": "a"}], "out.csv", runtime=sn.Runtime(dry_run=True), progress=False)
    assert counts["expected"] == passed["expected"] is not None
    assert not (tmp_path / "out.csv").exists() and not server.requests
    assert [(call.attempts, bool(call.error)) for call in calls] == [(0, True)]
