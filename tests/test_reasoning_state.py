"""A model's reasoning goes back with its tools' results, and nowhere else."""

import copy
import json
import pickle
import re

import pytest
import sennit as sn
from stand_in import KEY, Http, Says, error
from stand_in_replies import (
    as_chat_completion,
    as_message,
    as_response,
    output_message,
    output_text,
)
from support import command

DEEPSEEK = "deepseek/any"
RESPONSES = "openai/responses/any"
CLAUDE = "anthropic/any"
MODELS = [DEEPSEEK, RESPONSES, CLAUDE]
BERTH = [("berth", {"ship": "Tern"})]


@sn.tool
def berth(ship: str) -> str:
    """Finds a berth for a ship."""
    return "berth 7"


@pytest.fixture(autouse=True)
def thinker(server, monkeypatch):
    """Each first reply has the same call, with the same id, and a thought of its own."""
    for provider in "DEEPSEEK", "GEMINI", "OPENROUTER":
        monkeypatch.setenv(f"{provider}_API_BASE", server.url)
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    numbers = iter(range(1000))

    def reply(body):
        if "tools" not in body or "berth 7" in json.dumps(body):
            return f"Given {len(thoughts_in(body))}."
        return Says("Looking.", tools=BERTH, thought=f"thought-{next(numbers)}")

    server.reply = reply


def thoughts_in(value):
    return re.findall(r"thought-\d+", json.dumps(value))


def agent(model):
    return sn.trace(lambda question: sn.agent(question, tools=[berth], model=model))("x")


def in_history(call):
    function = {"name": call["name"], "arguments": call["arguments"]}
    return {"id": call["id"], "type": "function", "function": function}


def first_turn(question, model, text=None):
    """The start of a loop that is written by hand. It gives the history with the tool's result."""
    asked = {"role": "user", "content": question}
    reply = sn.lm_call([asked], model=model, tools=[berth])
    call = reply["tool_calls"][0]
    content = reply["text"] if text is None else text
    said = {"role": "assistant", "content": content, "tool_calls": [in_history(call)]}
    return [asked, said, {"role": "tool", "tool_call_id": call["id"], "content": "berth 7"}]


def second_turn(history, model):
    return sn.lm_call(history, model=model, tools=[berth])["text"]


# ---- It goes back ----


@pytest.mark.parametrize("model", MODELS)
def test_each_row_gets_its_own_state_though_the_rows_are_alike(server, model):
    assert sn.batch(agent(model)).call(["A berth?"] * 6) == ["Given 1."] * 6
    assert sorted(thoughts_in(server.requests)) == [f"thought-{n}" for n in range(6)]


@pytest.mark.parametrize("model", MODELS)
def test_a_loop_by_hand_sends_it_whether_it_is_traced_or_not(model):
    def loop(question):
        return second_turn(first_turn(question, model), model)

    assert loop("A berth?") == "Given 1."
    assert sn.trace(loop)("x").call("A berth?") == "Given 1."
    assert sn.agent("A berth?", tools=[berth], model=model) == "Given 1."

    history = first_turn("A berth?", model)
    for kept in copy.deepcopy(history), pickle.loads(pickle.dumps(history)):
        assert sn.trace(lambda turns: second_turn(turns, model))(kept).call(kept) == "Given 1."


@pytest.mark.parametrize("model", MODELS)
def test_a_turn_that_the_program_rewrote_goes_as_rewritten(server, model):
    assert second_turn(first_turn("A berth?", model, text="Edited."), model) == "Given 1."
    sent = json.dumps(server.requests[-1])
    assert "Edited." in sent and "Looking." not in sent


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_program_resumes_with_it_in_a_new_process(server, model, tmp_path):
    sn.trace(lambda ask: second_turn(first_turn(ask, model), model))("x").save("loop.sennit")
    (tmp_path / "in.csv").write_text("ask\nA berth?\n")
    run = ["run", "loop.sennit", "in.csv", "-o", "out.csv"]
    assert command(*run, "--max-calls", 1).returncode != 0
    assert command(*run).returncode == 0
    assert [thoughts_in(body) for body in server.requests] == [[], ["thought-0"]]
    assert "thought" not in (tmp_path / "out.csv").read_text()


def test_every_turn_of_a_long_conversation_keeps_its_own(server):
    server.script(*(Says(tools=BERTH, thought=f"thought-{n}") for n in range(3)))
    assert agent(CLAUDE).call("A berth?") == "Given 3."
    assert thoughts_in(server.requests[-1]) == ["thought-0", "thought-1", "thought-2"]


def signed_reply():
    """A reply with state on its message, and on one of two calls that have no ids."""
    reply = as_chat_completion(Says("", tools=BERTH * 2))
    message = reply["choices"][0]["message"]
    del message["refusal"]
    message["reasoning_details"] = [{"type": "reasoning.encrypted", "data": "c2VhbA==", "index": 0}]
    for call in message["tool_calls"]:
        call["id"] = ""
    message["tool_calls"][1]["extra_content"] = {"google": {"thought_signature": "c2lnbg=="}}
    return reply, message


def test_chat_completions_gets_each_field_back_in_its_place(server):
    reply, message = signed_reply()
    server.script(Http(200, reply))
    agent("openrouter/any").call("A berth?")
    assert server.requests[1]["messages"][1] == message


def test_a_client_gets_each_field_back_in_its_place():
    reply, message = signed_reply()
    requests = []

    class Client:
        def completion(self, **request):
            requests.append(request)
            return reply if len(requests) % 2 else as_chat_completion(Says("Done."))

    with sn.lm_client(Client()):
        agent("mine").call("A berth?")
        second_turn(first_turn("A berth?", "mine"), "another")
    assert requests[1]["messages"][1] == message
    assert "c2VhbA" not in json.dumps(requests[3])


def test_anthropic_gets_its_blocks_back_in_their_order(server):
    reply = as_message(Says("Looking.", tools=BERTH * 2, thought="thought-0"))
    reply["content"].insert(3, {"type": "redacted_thinking", "data": "c2VhbA=="})
    reply["content"].insert(4, {"type": "text", "text": " Again."})
    server.script(Http(200, reply))
    agent(CLAUDE).call("A berth?")
    sent = server.requests[1]["messages"][1]["content"]
    assert sent == reply["content"]


def test_responses_gets_its_items_back_with_their_phase(server):
    reply = as_response(Says(tools=BERTH, thought="thought-0"))
    reply["output"].insert(1, output_message(output_text("Looking."), phase="commentary"))
    server.script(Http(200, reply))
    agent(RESPONSES).call("A berth?")
    assert server.requests[1]["input"][1:-1] == reply["output"]


def test_reasoning_that_is_only_an_id_stays_behind_with_the_ids_that_need_it(server):
    server.script(Says(tools=BERTH, thought=""))
    agent(RESPONSES).call("A berth?")
    _, call, _ = server.requests[1]["input"]
    assert call["call_id"] == "call_0" and "id" not in call


# ---- It goes nowhere else ----


@pytest.mark.parametrize("maker", MODELS)
def test_no_other_model_gets_it(maker):
    history = first_turn("A berth?", maker)
    for model in [*MODELS, "gemini/any", "openai/other", maker + "-larger"]:
        assert second_turn(history, model) == f"Given {int(model == maker)}."


@pytest.mark.parametrize("model", MODELS)
def test_neither_an_id_nor_a_journal_key_shows_it(model):
    history = first_turn("A berth?", model)
    call_id = history[2]["tool_call_id"]
    assert (call_id, repr(call_id), sn.to_json(call_id)) == ("call_0", "'call_0'", '"call_0"')

    with sn.Runtime(journal="j.db"):
        second_turn(history, model)
    with sn.Runtime(journal="j.db", offline=True):
        assert second_turn(json.loads(json.dumps(history)), model) == "Given 1."


@pytest.mark.parametrize("model", MODELS)
def test_feedback_is_asked_for_without_it(server, model):
    think = server.reply
    notes = json.dumps({f"message_{n}": "Say more." for n in (1, 2, 3)})
    server.reply = lambda body: think(body) if "tools" in body else notes
    answer, _ = sn.pullback(agent(model)).call(("A berth?",), "Too short.")
    assert answer == "Given 1."
    asked_for_notes = [body for body in server.requests if "tools" not in body]
    assert asked_for_notes and thoughts_in(asked_for_notes) == []


@pytest.mark.parametrize(
    "model, field", [("gemini/any", "thought_signature"), (DEEPSEEK, "reasoning_content")]
)
def test_a_server_that_insists_gets_a_blank_for_another_models_turn(server, model, field):
    history = first_turn("A berth?", CLAUDE)
    missing = error(400, message=f"The `{field}` must be passed back.")
    server.reply = lambda body: "Done." if field in json.dumps(body) else missing
    with pytest.warns(UserWarning, match=field), sn.Runtime():
        assert second_turn(history, model) == "Done."
    assert thoughts_in(server.requests) == []


def test_a_server_that_refuses_its_own_state_gets_none(server):
    think = server.reply
    refusal = error(400, message="messages.1: property 'reasoning_content' is unsupported")
    server.reply = lambda body: refusal if thoughts_in(body) else think(body)
    with pytest.warns(UserWarning, match="reasoning back"), sn.Runtime():
        assert agent(DEEPSEEK).call("A berth?") == "Given 0."


@pytest.mark.parametrize("model", [DEEPSEEK, RESPONSES])
def test_empty_arguments_are_an_empty_object(server, model):
    server.script(Says(tools=[("tide", ""), ("tide", " ")]))
    calls = sn.lm_call("The tide?", model=model, tools=[berth])["tool_calls"]
    assert [call["arguments"] for call in calls] == ["{}", "{}"]
