"""`stream` and `astream`: their events, the journal, and callers that are slow or leave early."""

import asyncio
import contextlib
import sqlite3
import threading

import pytest
import sennit as sn
from sennit.events import Failure, Result, Retry, Text, ToolCall, ToolResult
from stand_in import STALL, Says, Streamed, error, prompt_of
from stream_support import (
    CHAT,
    PATIENCE,
    asking,
    each_protocol,
    frames,
    gated,
    of_class,
    shown,
    user,
)


async def _gather_events(ir, args, options):
    return [event async for event in ir.astream(*args, **options)]


@pytest.fixture(params=["stream", "astream"])
def events_of(request):
    """A function that runs a program through one of the two methods, and lists its events."""
    if request.param == "stream":
        return lambda ir, *args, **options: list(ir.stream(*args, **options))
    return lambda ir, *args, **options: asyncio.run(_gather_events(ir, args, options))


@sn.tool
def halve(number: int) -> int:
    """Halves an even number."""
    if number % 2:
        raise ValueError("it is odd")
    return number // 2


# ---- Events ----


@each_protocol
def test_text_comes_before_the_reply_has_ended(server, model):
    gate = threading.Event()
    server.script(Streamed(gated(frames(model, "One two three"), gate, "One")))
    events = asking(model, name="count").stream("go")
    first = next(events)
    assert (first.text, first.row, first.name) == ("One", None, "count")
    gate.set()
    *others, last = events
    assert shown([first, *others]) == ["One two three"]
    assert last == Result("One two three")


def test_text_comes_early_in_an_event_loop_too(server):
    gate = threading.Event()
    server.script(Streamed(gated(frames(CHAT, "One two"), gate, "One")))

    async def main():
        events = asking().astream("go")
        assert (await anext(events)).text == "One"
        asyncio.get_running_loop().call_soon(gate.set)
        return [event async for event in events]

    assert asyncio.run(main())[-1] == Result("One two")


def test_each_event_of_a_batch_names_its_row_and_its_call(server, events_of):
    def twice(text):
        return sn.lm_call(user(sn.lm_call(user(text), model=CHAT) + " again"), model=CHAT)

    rows = [f"row number {i}" for i in range(20)]
    *events, last = events_of(sn.batch(sn.trace(twice)("")), rows)
    assert last.value == [f"{row} again" for row in rows]
    for i, row in enumerate(rows):
        assert shown(event for event in events if event.row == i) == [row, f"{row} again"]
    assert len({event.call for event in events}) == 40


@each_protocol
def test_an_agent_tells_of_its_tools(server, events_of, model):
    calls = [("halve", {"number": 8}), ("halve", {"number": 3})]
    server.script(Says("Let me see.", tools=calls), "It is 4.")
    agent = sn.trace(lambda text: sn.agent(text, tools=[halve], model=model))("")
    events = events_of(agent, "Halve them.")

    assert shown(events) == ["Let me see.", "It is 4."]
    even, odd = of_class(ToolCall, events)
    assert (even.name, even.arguments, even.row) == ("halve", {"number": 8}, None)
    assert of_class(ToolResult, events) == [ToolResult("halve", 4, call=even.call)]
    [failure] = of_class(Failure, events)
    assert (failure.call, failure.name) == (odd.call, "halve")
    assert "it is odd" in failure.reason
    assert events[-1] == Result("It is 4.")


def test_a_call_has_one_name_whatever_a_journal_does(server):
    server.reply = lambda body: "4" if len(body["messages"]) > 1 else halving
    halving = Says("", tools=[("halve", {"number": 8})])
    agent = sn.trace(lambda text: sn.agent(text, tools=[halve], model=CHAT))("")
    names = []
    for journal in (None, "journal", "journal"):
        calls = []
        with sn.Runtime(journal=journal, on_call=calls.append):
            called, returned, text, _ = agent.stream("Halve it.")
        assert called.call == returned.call == calls[1].call and text.call == calls[2].call
        names.append([call.call for call in calls])
    assert names[0] == names[1] == names[2]


def test_a_tool_is_told_of_before_it_runs_and_not_run_if_the_caller_leaves():
    ran = []

    @sn.tool(serial=True)
    def erase(name: str) -> str:
        """Erases a file."""
        ran.append(name)
        return name

    events = sn.trace(lambda name: erase(name))("").stream("notes")
    assert next(events).arguments == {"name": "notes"}
    events.close()
    assert ran == []


def test_an_async_tool_runs_under_both_methods(events_of):
    @sn.tool
    async def shout(text: str) -> str:
        """Shouts."""
        await asyncio.sleep(0)
        return text.upper()

    events = events_of(sn.batch(sn.trace(lambda text: shout(text))("")), ["a", "b"])
    assert {(e.row, e.result) for e in of_class(ToolResult, events)} == {(0, "A"), (1, "B")}


def test_a_program_without_calls_gives_only_its_result(events_of):
    assert events_of(sn.trace(lambda text: text + "!")(""), "a") == [Result("a!")]


def test_a_failure_is_told_of_and_then_raised(server):
    server.script(Says("Half of an", finish="length"))
    events = []
    with pytest.raises(sn.ModelError, match="cut off"):
        events.extend(asking().stream("go"))
    assert isinstance(events[-1], Failure)
    assert shown(events) == []


def test_a_pullback_streams_both_ways(server, events_of):
    server.script("an answer", "a note")
    events = events_of(sn.pullback(asking()), ("go",), "wrong")
    assert shown(events) == ["an answer", "a note"]
    assert events[-1] == Result(("an answer", ("a note",)))


def test_a_failed_row_that_is_kept_takes_back_only_its_own_text(server, events_of):
    server.reply = lambda body: Says("so far", finish=prompt_of(body))
    *events, last = events_of(sn.batch(asking()), ["stop", "length"], on_error="keep")
    assert [event.row for event in of_class(Failure, events)] == [1]
    assert shown(events) == ["so far"]
    assert isinstance(last.value[1], sn.ModelError)


@each_protocol
def test_asking_again_for_an_answer_off_its_schema_is_a_retry(server, model):
    gate = threading.Event()
    server.script(Streamed(gated(frames(model, '{"n": "x"}'), gate, '\\"n\\"')), '{"n": 2}')
    schema = {"n": sn.Int()}
    ir = sn.trace(lambda text: sn.lm_schema_call(user(text), model=model, schema=schema))("")
    stream = ir.stream("go")
    events = [next(stream)]
    gate.set()
    events += stream
    assert [retry.call for retry in of_class(Retry, events)] == [events[0].call]
    assert shown(events) == ['{"n": 2}']
    assert events[-1] == Result({"n": 2})


def test_an_answer_that_is_no_object_comes_without_its_wrapper(server):
    server.script('{"value": [1, 2, 3]}')
    schema = sn.List(sn.Int())
    ir = sn.trace(lambda text: sn.lm_schema_call(user(text), model=CHAT, schema=schema))("")
    text, result = ir.stream("go")
    assert (text.text, result.value) == ("[1,2,3]", [1, 2, 3])


def test_bad_arguments_are_refused_at_once():
    with pytest.raises(ValueError, match="on_error"):
        asking().stream("go", on_error="ignore")
    with pytest.raises(TypeError, match="cannot stream"):
        sn.trace(asking().astream)("")


# ---- Replies that come in one piece ----


@each_protocol
def test_streamed_and_whole_calls_share_a_journal(server, events_of, model):
    ir = asking(model)
    with sn.Runtime(journal="journal"):
        events_of(ir, "first streamed")
        ir.call("first whole")
    with sn.Runtime(journal="journal", offline=True):
        assert ir.call("first streamed") == "first streamed"
        text, result = events_of(ir, "first whole")
    assert (text.text, result.value) == ("first whole", "first whole")
    with contextlib.closing(sqlite3.connect("journal")) as journal:
        assert not any('"stream"' in line for line in journal.iterdump())


def test_an_agent_s_replay_gives_the_same_events(server):
    server.script(Says("Wait", tools=[("halve", {"number": 8})]), "Four")
    agent = sn.batch(sn.trace(lambda text: sn.agent(text, tools=[halve], model=CHAT))(""))
    with sn.Runtime(journal="journal"):
        first = list(agent.stream(["Halve it."]))
    with sn.Runtime(journal="journal", offline=True):
        assert list(agent.stream(["Halve it."])) == first
    assert [type(event) for event in first] == [Text, ToolCall, ToolResult, Text, Result]
    assert {event.row for event in first[:-1]} == {0}


@pytest.mark.parametrize("details", [False, True])
def test_memoised_replies_come_for_each_row(server, events_of, details):
    ir = sn.batch(asking(details=details))
    with sn.memoize():
        ir.call(["known"])
        events = events_of(ir, ["known", "new text", "new text"])
    by_row = [shown(e for e in events[:-1] if e.row == row) for row in range(3)]
    assert by_row == [["known"], ["new text"], ["new text"]]
    assert server.prompts == ["known", "new text"]


def test_a_memoised_typed_answer_comes_as_json(server):
    schema = {"n": sn.Int()}
    ir = sn.trace(lambda text: sn.lm_schema_call(user(text), model=CHAT, schema=schema))("")
    with sn.memoize():
        ir.call("go")
        assert shown(ir.stream("go")) == ['{"n":0}']


def test_a_client_s_reply_comes_and_contexts_are_those_of_the_start(events_of):
    class Client:
        def completion(self, **request):
            assert "stream" not in request
            return {"choices": [{"message": {"content": "from the client"}}]}

    with sn.lm_client(Client()):
        assert shown(events_of(asking(), "go")) == ["from the client"]
        later = asking().stream("go")
    assert shown(later) == ["from the client"]


# ---- Callers that leave early, or are slow ----


def _two_steps(text):
    return sn.lm_call(user(sn.lm_call(user(text), model=CHAT)), model=CHAT)


def _leave_loop(ir, runtime):
    for _ in ir.stream("go", runtime=runtime):
        break


def _leave_async_loop(ir, runtime):
    async def main():
        async for _ in ir.astream("go", runtime=runtime):
            break

    asyncio.run(main())


@pytest.mark.parametrize("leave", [_leave_loop, _leave_async_loop])
def test_leaving_early_stops_the_run_and_keeps_the_reply(server, leave):
    gate = threading.Event()
    server.script(Streamed(gated(frames(CHAT, "One two"), gate, "One")))
    with sn.Runtime(journal="journal") as runtime:
        leave(sn.trace(_two_steps)(""), runtime)
        gate.set()
    assert len(server.requests) == 1
    with sn.Runtime(journal="journal", offline=True):
        assert asking().call("go") == "One two"


def test_without_a_journal_leaving_early_frees_the_request_s_place(server):
    gate = threading.Event()
    server.script(Streamed(gated(frames(CHAT, "One two"), gate, "One")))
    with sn.Runtime(concurrency=1) as runtime:
        _leave_loop(asking(), runtime)
        assert asking().call("next", timeout=PATIENCE / 2) == "next"
    gate.set()


def test_a_slow_caller_holds_up_no_other_run_and_its_own_gets_no_further(server):
    rows = [f"row number {i}" for i in range(5000)]
    with sn.Runtime(concurrency=2):
        events = sn.batch(asking()).stream(rows)
        next(events)
        for i in range(20):
            assert asking().call(f"other {i}", timeout=PATIENCE) == f"other {i}"
        events.close()
    assert len(server.requests) < 1000


def test_a_slow_caller_gets_all_that_has_come_as_one_piece(server):
    gate = threading.Event()
    server.script(Streamed(gated(frames(CHAT, "One" + " more" * 500), gate, "One")))
    with sn.Runtime(concurrency=1):
        events = asking().stream("go")
        next(events)
        gate.set()
        asking().call("This has to wait for the stream's end.")
        texts = of_class(Text, events)
    assert "".join(piece.text for piece in texts) == " more" * 500
    assert len(texts) <= 2


def test_the_time_for_a_run_is_bounded(server, events_of):
    server.script(STALL)
    with pytest.raises(TimeoutError, match="longer than 0.05"):
        events_of(asking(), "go", timeout=0.05)


def test_an_error_before_any_text_is_a_retry_too(server):
    server.script(error(429, message="x" + "é" * 1000, retry_after_ms=1))
    retry, *events = asking().stream("hello")
    assert "429" in retry.reason
    assert shown(events) == ["hello"]
