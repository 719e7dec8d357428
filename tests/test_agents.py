"""An agent's typed answer, and its history from turn to turn."""

import json
from dataclasses import dataclass

import pydantic
import pytest
import sennit as sn
from stand_in import KEY, Says, schema_of
from support import command

CHAT = "openai/any"
RESPONSES = "openai/responses/any"
CLAUDE = "anthropic/any"
LOOK = Says(tools=[("berth", {"ship": "Tern"})])


@dataclass
class Mooring:
    berth: int


@sn.tool
def berth(ship: str) -> int:
    """Finds a berth for a ship."""
    return 7


def typed(model=CHAT, schema=Mooring):
    return sn.trace(lambda text: sn.agent(text, tools=[berth], model=model, schema=schema))("")


def chat(model=CHAT, tools=(berth,)):
    def turn(question, history):
        guide = sn.param("guide", "Be brief.")
        return sn.agent(question, model=model, instructions=guide, history=history, tools=tools)

    return sn.trace(turn)("", "")


@pytest.mark.parametrize("model", [CHAT, RESPONSES, CLAUDE])
def test_a_typed_answer_costs_no_further_call(server, model):
    server.script(LOOK, '{"berth": 7}')
    assert typed(model).call("Where?") == Mooring(7)
    assert [schema_of(body) is None for body in server.requests] == [model == CHAT] * 2


def test_a_server_that_forces_a_schema_on_everything_still_calls_tools(server):
    def reply(body):
        has_looked = any(message["role"] == "tool" for message in body["messages"])
        if schema_of(body) is not None:
            return json.dumps({"berth": 7 if has_looked else 0})
        return "It is berth 7." if has_looked else LOOK

    server.reply = reply
    for _ in range(2):
        with sn.Runtime(journal="j", retries=0):
            assert typed().call("Where?") == Mooring(7)
    assert ["tools" in body for body in server.requests] == [True, True, False]
    instructions = server.requests[0]["messages"][0]
    assert instructions["role"] == "system" and '"berth"' in instructions["content"]


def test_a_schema_need_not_be_an_object(server):
    server.script(LOOK, '{"value": [7]}')
    assert typed(schema=list[int]).call("Where?") == [7]


def test_a_stream_takes_back_prose_and_ends_with_the_value(server):
    server.script(LOOK, "Seven.", '{"berth": 7}')
    events = list(typed().stream("Where?"))
    kinds = [type(event).__name__ for event in events if not isinstance(event, sn.events.Text)]
    assert kinds == ["ToolCall", "ToolResult", "Retry", "Result"]
    assert events[-1].value == Mooring(7)


@pytest.mark.parametrize("model", ["deepseek/any", RESPONSES, CLAUDE])
def test_a_history_keeps_the_reasoning_through_json(server, model, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_BASE", server.url)
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    server.script(Says(tools=LOOK.tools, thought="a-thought"), "Berth 7.", "Yes.")
    answer, history = chat(model).call("Where?", "")
    stored = json.loads(history)
    assert answer == "Berth 7."
    assert [message["role"] for message in stored] == ["user", "assistant", "tool", "assistant"]

    answer, history = sn.loads(str(chat(model))).call("Sure?", json.dumps(stored))
    assert answer == "Yes." and json.loads(history)[:4] == stored
    _, second, third = (body.get("messages") or body["input"] for body in server.requests)
    assert "a-thought" in json.dumps(third) and "reasoning_state" not in json.dumps(third)
    assert json.dumps(server.requests[2]).count("Be brief.") == 1
    assert len(third) == len(second) + 2


def test_a_history_keeps_images_and_typed_answers(server):
    server.script('{"berth": 1}', '{"berth": 2}')
    first = [{"role": "user", "content": ["See", sn.Image(b"\x89PNG")]}]
    _, history = sn.agent(first, model=CHAT, schema=Mooring, history="")
    answer, _ = sn.agent("And now?", model=CHAT, schema=Mooring, history=history)
    assert answer == Mooring(2)
    before, after = (body["messages"] for body in server.requests)
    assert after[:2] == [*before, {"role": "assistant", "content": '{"berth": 1}'}]


def test_feedback_on_a_later_turn_reaches_the_instructions(server):
    server.script("Hello.", LOOK, "Berth 7.")
    _, history = chat().call("Hi.", "")
    (answer, _), feedback = sn.pullback(chat(), wrt="guide").call(("Where?", history), ("No.", ""))
    assert answer == "Berth 7." and feedback["guide"]


def test_a_chat_without_tools_runs_without_python(server, tmp_path):
    chat(tools=[]).save("chat.sennit")
    earlier = json.dumps([{"role": "user", "content": "A"}, {"role": "assistant", "content": "B"}])
    (tmp_path / "in.jsonl").write_text(json.dumps({"question": "C", "history": earlier}))
    assert command("run", "chat.sennit", "in.jsonl", "-o", "out.jsonl").returncode == 0
    assert [each["content"] for each in server.requests[0]["messages"]] == ["Be brief.", *"ABC"]


@pytest.mark.parametrize(
    ("history", "complaint"),
    [
        ("[{", "the history: "),
        ('{"role": "user"}', "expected a list of messages"),
        ('[{"role": "user", "content": "a"}, {"text": "b"}]', "message 2: expected a role"),
        ('[{"role": "user", "content": [{"type": "bytes", "data": "!"}]}]', "base64"),
    ],
)
def test_a_damaged_history_is_refused_before_any_call(server, history, complaint):
    with pytest.raises(ValueError, match=complaint):
        chat().call("Hi.", history)
    assert server.requests == []


def test_a_list_is_no_history():
    with pytest.raises(TypeError, match="a history is JSON text"):
        sn.agent("Hi.", model=CHAT, history=[])


def test_validators_run_on_the_answer_and_a_rejected_one_leaves_no_trace(server):
    class Deep(pydantic.BaseModel):
        berth: int

        @pydantic.field_validator("berth")
        @classmethod
        def is_dredged(cls, berth):
            if berth < 5:
                raise ValueError("that berth is too shallow")
            return berth

    server.script(LOOK, '{"berth": 1}', '{"berth": 7}')
    answer, history = sn.agent("Where?", model=CHAT, tools=[berth], schema=Deep, history="")
    assert answer == Deep(berth=7) and "too shallow" in server.prompts[2]
    assert [each["content"] for each in json.loads(history)] == ["Where?", "", "7", '{"berth": 7}']
