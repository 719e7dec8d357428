import asyncio
import datetime
import enum
import functools
import json
import threading
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

import pydantic
import pytest
import sennit as sn
from stand_in import Says, echo, schema_of
from support import MODEL, ask, traced


def test_text_operations_are_pythons():
    def program(x):
        return (
            x.strip(),
            x.strip(" é"),
            x.upper(),
            x.lower(),
            x.split(),
            x.split(","),
            x.replace(",", ";"),
            x[1:-2],
        )

    for text in (" é Straße,\u00a0ÄB,, c\n", "", ","):
        assert traced(program).call(text) == program(text)
    ir = traced(
        lambda x: (
            sn.extract(x, r"(\d+) kg"),
            sn.contains(x, "kg"),
            x.startswith("a"),
            sn.length(x),
        )
    )
    assert [ir.call("à 12 kg"), ir.call("a")] == [("12", True, False, 7), (None, False, True, 1)]


def test_lists_records_and_optionals_nest():
    def program(items):
        prices = sn.map(lambda item: item.count * sn.or_default(item.price, 0.5), items)
        tags = sn.map(lambda item: sn.join("+", item.tags), items)
        return (
            sn.sum(prices),
            sn.most_common(tags),
            items[-1].count,
            sn.is_none(items[0].price),
            sn.to_json(items[:1]),
        )

    @dataclass
    class Item:
        count: int
        price: float | None
        tags: list[str]

    ir = sn.loads(str(traced(program, sn.List(Item))))
    items = [Item(2, None, ["a"]), Item(1, 3, ["b", "c"]), Item(4, 1.5, ["b", "c"])]
    assert ir.call(items) == (10.0, "b+c", 4, True, '[{"count":2,"price":null,"tags":["a"]}]')
    with pytest.raises(ValueError, match="empty"):
        ir.call([])
    with pytest.raises(TypeError, match="or_default"):
        traced(lambda x: sn.extract(x, "a") + "!")


class Unit(enum.Enum):
    KILO = "kg"
    PIECE = "pc"


@dataclass
class Line:
    unit: Unit
    price: Decimal = field(metadata={"description": "Of one."})


class Order(pydantic.BaseModel):
    kind: Literal["new", "repeat"] = pydantic.Field(description="Its kind.")
    due: datetime.date | None
    lines: list[Line] = pydantic.Field(max_length=3)
    copies: int = pydantic.Field(ge=1)


def test_a_class_as_a_schema_comes_back_as_that_class(server):
    answer = {
        "kind": "new",
        "due": "2026-02-28",
        "lines": [{"unit": "kg", "price": 19.99}],
        "copies": 1,
    }
    server.reply = lambda _: json.dumps(answer)
    ir = traced(lambda x: ask(x, schema=Order))
    order = ir.call("q")
    assert order == Order(
        kind="new",
        due=datetime.date(2026, 2, 28),
        lines=[Line(Unit.KILO, Decimal("19.99"))],
        copies=1,
    )
    sent = schema_of(server.requests[0])["properties"]
    assert (sent["kind"]["description"], sent["lines"]["maxItems"], sent["copies"]["minimum"]) == (
        "Its kind.",
        3,
        1,
    )
    assert sent["lines"]["items"]["properties"]["price"] == {
        "type": "number",
        "description": "Of one.",
    }
    assert traced(lambda o: o.lines[0].price * 2, order).call(order) == 39.98
    assert sn.loads(str(ir)).call("q") == answer
    answer["due"] = "2026-02-30"
    with pytest.raises(ValueError, match="due"):
        ir.call("q")


def test_a_schema_that_cannot_be_is_refused():
    for bad in (
        lambda: sn.Enum(),
        lambda: sn.Enum(["a"]),
        lambda: sn.Enum("a", 1),
        lambda: sn.Int(min=1.5),
        lambda: ask("", schema={"a": 3}),
    ):
        with pytest.raises(TypeError):
            bad()
    with pytest.raises(ValueError, match="pattern"):
        traced(lambda x: ask(x, schema=sn.Str(pattern="(")))


def test_details_and_all_the_settings(server):
    server.script(Says("yes", logprobs=[("yes", -0.25)], usage=(7, 1)))
    reply = ask(
        "q", details=True, temperature=0, max_tokens=5, stop="\n", seed=3, extra={"top_k": 4}
    )
    assert reply == {
        "value": "yes", "text": "yes", "tool_calls": [], "finish": "stop",
        "usage": {"input": 7, "output": 1}, "logprobs": [{"token": "yes", "logprob": -0.25}],
    }  # fmt: skip
    sent = {k: v for k, v in server.requests[0].items() if k not in ("model", "messages")}
    assert sent == {
        "temperature": 0,
        "max_tokens": 5,
        "stop": ["\n"],
        "seed": 3,
        "top_k": 4,
        "logprobs": True,
    }


@pytest.mark.parametrize(
    "run", [lambda ir, rows: ir.call(rows), lambda ir, rows: asyncio.run(ir.acall(rows))]
)
def test_tools_overlap_unless_serial(run):
    together, busy, peaks = threading.Barrier(20, timeout=20), [], []

    @sn.tool
    def waits(text: str) -> int:
        return together.wait() * 0 + len(text)

    @sn.tool(serial=True)
    async def alone(size: int, times: int = 2) -> list[int]:
        busy.append(1)
        await asyncio.sleep(0.001)
        peaks.append(len(busy))
        return [size] * times if busy.pop() else []

    assert run(sn.batch(traced(lambda x: alone(waits(x)))), ["abc"] * 20) == [[3, 3]] * 20
    assert set(peaks) == {1}


def test_a_tool_passes_feedback_and_is_journalled(server):
    calls = []

    @sn.tool
    def look_up(name: str) -> Line:
        calls.append(name)
        return Line(Unit.PIECE, Decimal("1.5"))

    ir = traced(lambda x: look_up(x))
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            line, (note,) = sn.pullback(ir).call(("rope",), "too dear")
        assert line == Line(Unit.PIECE, Decimal("1.5")) and calls == ["rope"]
    assert all(part in note for part in ("look_up", "rope", "1.5", "too dear"))
    twice = sn.pullback(sn.pullback(traced(lambda x: browse(x)[0])))
    assert "B" in twice.call((("a",), "n"), (None, ("B",)))[1][1]
    assert "d" in sn.pushforward(ir).call(("rope",), ("d",))[1].price
    with pytest.raises(TypeError, match="name of look_up must be text, not int"):
        traced(lambda n: look_up(n), 1)


@sn.tool
def browse(query: str, limit: int = 1) -> list[str]:
    """Finds pages."""
    if query == "boom":
        raise OSError("the index is down")
    return [f"page on {query}"] * limit


def helper(question):
    messages = [
        {"role": "system", "content": sn.param("system", "Search.")},
        {"role": "user", "content": question},
    ]
    return sn.agent(messages, tools=[browse], model=MODEL, max_steps=5)


def test_what_goes_wrong_with_a_tool_call_goes_back_to_the_model(server):
    calls = [
        ("browse", {"query": "a", "limit": None}),
        ("serch", {}),
        ("browse", '{"query'),
        ("browse", {"query": "boom", "limit": 1}),
    ]
    server.script(Says(tools=calls), "the answer")
    assert traced(helper).call("q") == "the answer"
    assert server.requests[0]["tools"][0]["function"]["description"] == "Finds pages."
    said, *results = server.requests[1]["messages"][2:]
    assert [call["id"] for call in said["tool_calls"]] == [
        result["tool_call_id"] for result in results
    ]
    assert results[0]["content"] == '["page on a"]'
    for result, words in zip(
        results[1:], ("no tool serch", "JSON", "the index is down"), strict=True
    ):
        assert result["content"].startswith("Error: ") and words in result["content"]


def test_a_model_may_leave_out_an_argument_that_has_a_default(server):
    server.script(Says(tools=[("browse", {"query": "a"})]), "done")
    traced(helper).call("q")
    assert server.prompts[1] == '["page on a"]'


def test_running_out_of_steps_says_so(server):
    server.reply = lambda _: Says(tools=[("browse", {"query": "a", "limit": 1})])
    with pytest.raises(AssertionError, match="no answer in 5 steps"):
        traced(helper).call("q")
    assert len(server.requests) == 5


def test_feedback_on_five_steps_takes_five_requests_and_goes_through_the_tools(server):
    server.script(
        *(Says(tools=[("browse", {"query": f"hop {i}", "limit": 1})]) for i in range(4)), "answer"
    )

    def blames_the_last_message(body):
        if not schema_of(body):
            return "mend the system prompt"
        *others, last = schema_of(body)["properties"]
        return json.dumps(dict.fromkeys(others, "") | {last: "mend it"})

    server.reply = blames_the_last_message
    ir = sn.loads(str(sn.pullback(traced(helper), wrt="system", join="distinct")))
    assert ir.call(("q",), "wrong") == ("answer", {"system": "mend the system prompt"})
    assert len(server.requests) == 10
    assert "The tool browse was called with {'query': 'hop 0'" in server.prompts[-1]


def test_an_agent_speaks_anthropics_protocol_too(server):
    server.script(
        Says("Looking.", tools=[("browse", {"query": q, "limit": 1}) for q in "ab"]), "answer"
    )
    assert traced(helper).with_model("anthropic/claude").call("q") == "answer"
    second = server.requests[1]
    assert second["system"] == [
        {"type": "text", "text": "Search.", "cache_control": {"type": "ephemeral"}}
    ]
    assert [[block["type"] for block in m["content"]] for m in second["messages"]] == [
        ["text"], ["text", "tool_use", "tool_use"], ["tool_result", "tool_result"],
    ]  # fmt: skip
    assert second["tools"][0]["input_schema"]["properties"]["query"] == {"type": "string"}


def test_cancelling_a_task_stops_its_calls_and_no_others(server):
    arrived, release = threading.Semaphore(0), threading.Event()
    server.reply = lambda body: (arrived.release(), release.wait(20), echo(body))[2]
    ir = traced(lambda x: ask(ask(x) + "!"))

    async def main():
        doomed, kept = (asyncio.create_task(ir.acall(x)) for x in "ab")
        for _ in range(2):
            await asyncio.to_thread(arrived.acquire)
        doomed.cancel()
        with pytest.raises(TimeoutError):
            await ir.acall("c", timeout=0.05)
        release.set()
        return await kept

    assert asyncio.run(main()) == "b!"
    assert [prompt for prompt in server.prompts if "!" in prompt] == ["b!"]


def test_a_traced_field_compares_with_its_own_class(server):
    server.reply = lambda _: '{"unit": "kg", "price": 2.5}'

    def program(x):
        line = ask(x, schema=Line)
        word = sn.switch(line.unit, {Unit.KILO: lambda: "kilo", Unit.PIECE: lambda: "piece"})
        return (
            line.unit == Unit.KILO,
            line.price > Decimal("2.4"),
            sn.contains([Unit.KILO], line.unit),
            word,
        )

    assert traced(program).call("q") == (True, True, True, "kilo")
    with pytest.raises(TypeError, match="int can never equal text"):
        traced(lambda n: n == "0", 0)


def test_a_check_can_gate_a_model_call(server):
    ir = traced(lambda x: ask(sn.depends(x, sn.check(ask("may I? " + x) == "yes", "no"))))
    with pytest.raises(AssertionError):
        ir.call("q")
    assert server.prompts == ["may I? q"]


def test_a_tool_that_acts_is_never_shared_dropped_or_replayed():
    calls = []

    @sn.tool(journal=False)
    def ticket() -> int:
        calls.append(1)
        return len(calls)

    ir = traced(lambda text: (ticket(), sn.param("p", "") + text)[1])
    with sn.memoize():
        sn.batch(sn.dce(ir)).call(["a", "b"])
    sn.run(ir, [{"text": "a"}] * 2, progress=False)
    (row,) = sn.run(ir, [{"text": "a", "note": "n"}], feedback="note", progress=False)
    assert len(calls) == 4 and "cannot be replayed" in row["error"]


def test_a_serial_tool_keeps_its_turn_while_it_asks_a_model(server):
    events = []

    @sn.tool(serial=True)
    def logs(x: str) -> str:
        events.append("in")
        ask(x)
        events.append("out")
        return x

    sn.batch(traced(lambda x: logs(x))).call(["a", "b"])
    assert events == ["in", "out", "in", "out"]


def test_a_result_of_the_wrong_type_or_another_tool_of_a_factory_is_not_replayed():
    def made(answer):
        @sn.tool(version="1")
        def look(text: str) -> str:
            return next(results, answer)

        return traced(lambda text: look(text))

    results = iter([None])
    first, second, third = (sn.run(made(x), [{"text": "t"}], progress=False)[0] for x in "AAB")
    assert "look" in first["error"] and (second["output"], third["output"]) == ("A", "B")


@pytest.mark.filterwarnings("ignore:the tool flaky is called again")
def test_an_agents_job_replays_whole_though_a_tool_failed(server):
    calls = []

    @sn.tool
    def flaky(limit: int | None = 5) -> str:
        calls.append(limit)
        raise OSError(f"down, try {len(calls)}")

    server.script(Says(tools=[("flaky", {})]), "recovered")
    ir = traced(lambda text: sn.agent(text + sn.param("p", ""), tools=[flaky], model=MODEL))
    run = functools.partial(sn.run, ir, [{"text": "q", "note": "wrong"}], progress=False)
    assert run()[0]["output"] == run(offline=True)[0]["output"] == "recovered"
    assert run(dry_run=True)["expected"] == (0, 0)
    assert (calls, len(server.requests)) == ([5], 2)
    assert run(feedback="note")[0]["error"] is None


@pytest.mark.parametrize("kind", ["text", "list", "tuple", "traced list"])
def test_instructions_are_a_system_message_that_goes_first(server, kind):
    def program(text):
        one = {"role": "user", "content": text}
        messages = {"text": text, "list": [one], "tuple": (one,)}.get(kind)
        if messages is None:
            messages = sn.map(lambda each: {"role": "user", "content": each}, sn.chunks(text, 10))
        return sn.lm_call(messages, model=MODEL, instructions=sn.param("guide", "Be brief."))

    sn.trace(program)("").with_params(guide="Be kind.").call("q")
    assert server.requests[0]["messages"] == [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "q"},
    ]
