"""The three protocols, as the providers' own packages judge them, and what each provider spells."""

import base64
import json
import sqlite3
from contextlib import closing

import anthropic
import judge
import openai
import pytest
import sennit as sn
from stand_in import KEY, Http, Says, error, schema_of, text_of
from stand_in_replies import as_response, output_message, output_text, reply_for

CHAT = "openai/any"
RESPONSES = "openai/responses/any"
CLAUDE = "anthropic/any"
MODELS = [CHAT, RESPONSES, CLAUDE]
PATHS = {CHAT: "/v1/chat/completions", RESPONSES: "/v1/responses", CLAUDE: "/v1/messages"}

PDF = b"%PDF-1.7 tide tables"
PDF_BASE64 = base64.b64encode(PDF).decode()
PDF_URL = "data:application/pdf;base64," + PDF_BASE64


@sn.tool
def berth(ship: str, nights: int = 1) -> str:
    """Finds a berth for a ship."""
    return f"berth of {ship}"


BERTH = [("berth", {"ship": "Tern"})]


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


def every_provider(server, **settings):
    return sn.Runtime(base_url=server.url, api_key=KEY, **settings)


# ---- The packages as judges ----


@pytest.mark.parametrize("model", MODELS)
def test_each_kind_of_request_is_valid(server, model):
    roles = ["system", "developer", "user", "assistant", "user"]
    sn.lm_call([{"role": role, "content": role} for role in roles], model=model)
    sn.lm_call([{"role": role, "content": [role, "!"]} for role in roles], model=model)
    sn.lm_call("Hi.", model=model, max_tokens=50, seed=3, stop=["END"], details=True)
    sn.lm_call("Hi.", model=model, schema={"ships": sn.List(sn.Str()), "n": sn.Int(min=0, max=9)})
    sn.lm_call("Hi.", model=model, schema=sn.Enum("yes", "no"))

    linked = {"type": "image_url", "image_url": {"url": "https://example.invalid/a.png"}}
    filed = {"type": "file", "file": {"filename": "a.pdf", "file_data": PDF_URL}}
    parts = ["See", {"type": "text", "text": "it"}, sn.Image(b"\x89PNG"), sn.Image(PDF)]
    sn.lm_call(user(*parts, linked, filed), model=model)

    thought = None if model == CHAT else "sealed"  # OpenAI's chat completions gives no state.
    server.script(Says("Looking.", tools=BERTH * 2, thought=thought), Says(tools=BERTH), "Done.")
    assert sn.agent("A berth?", tools=[berth], model=model) == "Done."

    server.script("not JSON")
    sn.lm_call("Hi.", model=model, schema={"n": sn.Int()})
    server.script(error(400, message="response_format: no json_schema in output_config"))
    server.script('{"m": 1}')
    sn.lm_call("Hi.", model=model, schema={"m": sn.Int()})
    assert schema_of(server.requests[-1]) is None

    sn.pullback(sn.trace(lambda text: sn.lm_call(text, model=model))("x")).call(
        ("Hi.",), "Shorter."
    )
    assert set(server.paths) == {PATHS[model]}
    judge.check_requests(server)


def test_sampling_is_valid_but_for_anthropic_whose_older_models_alone_take_it(server):
    for model in MODELS:
        sn.lm_call("Hi.", model=model, temperature=0.5, top_p=0.9)
    assert list(map(judge.request_problems, server.paths, server.requests)) == [
        [],
        [],
        ["body.temperature is unknown", "body.top_p is unknown"],
    ]


@pytest.mark.parametrize("model", MODELS)
def test_the_judge_finds_an_unknown_key_a_missing_one_and_a_wrong_kind(server, model):
    sn.lm_call(user("Hi."), model=model, extra={"tide": 1})
    path, body = server.paths[0], server.requests[0]
    assert judge.request_problems(path, body) == ["body.tide is unknown"]
    del body["tide"]

    turns = "input" if model == RESPONSES else "messages"
    part = body[turns][0]["content"][0]
    part["tide"] = 1
    assert judge.request_problems(path, body) == [f"body.{turns}.0.content.0.tide is unknown"]
    del part["tide"]
    part["text"] = 1
    assert judge.request_problems(path, body) == [f"body.{turns}.0.content.0.text cannot be 1"]
    del part["text"]
    assert judge.request_problems(path, body) != []
    with pytest.raises(ValueError, match="usage"):
        judge.check_reply(path, reply_for(path, Says("Hi.")) | {"usage": {}})


def read_chat(server, body):
    with openai.OpenAI(base_url=server.url, api_key=KEY) as client:
        reply = client.chat.completions.create(**body)
    choice = reply.choices[0]
    calls = choice.message.tool_calls or []
    return {
        "text": choice.message.content or "",
        "calls": [(call.id, call.function.name, call.function.arguments) for call in calls],
        "tokens": choice.logprobs.content if choice.logprobs else [],
        "usage": {"input": reply.usage.prompt_tokens, "output": reply.usage.completion_tokens},
    }


def read_response(server, body):
    with openai.OpenAI(base_url=server.url, api_key=KEY) as client:
        reply = client.responses.create(**body)
    calls = [item for item in reply.output if item.type == "function_call"]
    parts = [part for item in reply.output if item.type == "message" for part in item.content]
    return {
        "text": reply.output_text,
        "calls": [(call.call_id, call.name, call.arguments) for call in calls],
        "tokens": [token for part in parts for token in part.logprobs],
        "usage": {"input": reply.usage.input_tokens, "output": reply.usage.output_tokens},
    }


def read_message(server, body):
    with anthropic.Anthropic(base_url=server.origin, api_key=KEY) as client:
        reply = client.messages.create(**body)
    calls = [block for block in reply.content if block.type == "tool_use"]
    return {
        "text": "".join(block.text for block in reply.content if block.type == "text"),
        "calls": [(call.id, call.name, json.dumps(call.input)) for call in calls],
        "tokens": [],
        "usage": {"input": reply.usage.input_tokens, "output": reply.usage.output_tokens},
    }


@pytest.mark.parametrize(
    "model, read", [(CHAT, read_chat), (RESPONSES, read_response), (CLAUDE, read_message)]
)
def test_their_clients_read_what_we_read(server, model, read):
    for says in (
        Says("Tromsø \0 ⚓", usage=(31, 7), thought="sealed"),
        Says("Yes.", logprobs=[("Yes", -0.25), (".", -1.5)]),
        Says("Looking.", tools=[*BERTH, ("berth", {"ship": "Skua", "nights": 2})], thought="a"),
        Says(tools=BERTH),
    ):
        judge.check_reply(PATHS[model], reply_for(PATHS[model], says))
        server.script(says, says)
        ours = sn.lm_call("Hi.", model=model, tools=[berth], details=True)
        theirs = read(server, server.requests[-1])

        assert server.paths[-1] == server.paths[-2]
        assert ours["text"] == theirs["text"] == (says.text or "")
        assert ours["usage"] == theirs["usage"]
        assert ours["finish"] == ("tool_calls" if says.tools else "stop")
        assert ours["logprobs"] == [
            {"token": token.token, "logprob": token.logprob} for token in theirs["tokens"]
        ]
        assert [(c["id"], c["name"], json.loads(c["arguments"])) for c in ours["tool_calls"]] == [
            (call_id, name, json.loads(arguments)) for call_id, name, arguments in theirs["calls"]
        ]


# ---- Responses ----

GO_TO_RESPONSES = error(400, message="To use function tools with this model, use /v1/responses")


def test_responses_stores_nothing_and_asks_for_log_probabilities(server):
    sn.lm_call("Hi.", model=RESPONSES, details=True, max_tokens=20, seed=1)
    assert server.requests[0] == {
        "model": "any",
        "input": [{"role": "user", "content": "Hi."}],
        "store": False,
        "max_output_tokens": 20,
        "include": ["message.output_text.logprobs"],
    }


@pytest.mark.parametrize(
    "model, base, path",
    [
        ("azure/responses/mine", "", "/openai/v1/responses"),
        (RESPONSES, "/v1/responses", "/v1/responses"),
        (RESPONSES, "/v1/chat/completions?version=2", "/v1/responses?version=2"),
        ("openrouter/responses/any", "/v1", "/v1/chat/completions"),
    ],
)
def test_where_responses_is(server, model, base, path):
    with sn.Runtime(base_url=server.origin + base, api_key=KEY):
        assert sn.lm_call("Hi.", model=model) == "Hi."
    assert server.paths == [path]


def test_responses_needs_a_name(server):
    with pytest.raises(sn.ConfigError, match="needs a name"):
        sn.lm_call("Hi.", model="openai/responses/")


def test_commentary_and_unknown_items_are_no_part_of_an_answer(server):
    commentary = output_message(output_text("Let me see."), phase="commentary")
    answer = output_message(output_text("High "), output_text("tide."), phase="final_answer")
    for output in [commentary, {"type": "new_kind"}, answer], [commentary]:
        server.script(Http(200, as_response(Says()) | {"output": output}))
    assert sn.lm_call("Hi.", model=RESPONSES) == "High tide."
    with pytest.raises(sn.ModelError, match="no text"):
        sn.lm_call("Hi.", model=RESPONSES)


def test_a_stop_sequence_holds_though_responses_has_none(server):
    tokens = [("one", -1.0), (";", -2.0), ("two.", -3.0)]
    server.script(Says("one;two.", finish="length", logprobs=tokens))
    reply = sn.lm_call("Count.", model=RESPONSES, stop=[".", ";"], details=True)
    assert (reply["text"], reply["finish"], len(reply["logprobs"])) == ("one", "stop", 1)


@pytest.mark.parametrize(
    "refusal", [GO_TO_RESPONSES, error(404, message="This model is only supported in v1/responses")]
)
def test_one_model_moves_when_the_server_asks(server, refusal):
    server.reply = lambda body: refusal if "messages" in body and body["model"] == "new" else "ok"
    choice = {"type": "function", "function": {"name": "berth"}}
    extra = {"reasoning_effort": "high", "verbosity": "low", "tool_choice": choice}
    ir = sn.trace(lambda q: sn.lm_call(q, model="openai/new", tools=[berth], extra=extra))("x")
    with pytest.warns(UserWarning, match="new .* go to Responses"), sn.Runtime(retries=0):
        assert sn.batch(ir).call(list("abcdefgh"))["text"] == ["ok"] * 8
        assert server.paths.count(PATHS[RESPONSES]) == 8
        assert server.requests[-1]["reasoning"] == {"effort": "high"}
        sn.lm_call("Hi.", model="openai/new")
        sn.lm_call("Hi.", model="openai/old")
    assert server.paths[-2:] == [PATHS[RESPONSES], PATHS[CHAT]]
    judge.check_requests(server)


@pytest.mark.parametrize("model, sent", [(CHAT, 2), (RESPONSES, 1), ("openrouter/any", 1)])
def test_a_call_moves_only_once_and_only_where_there_is_responses(server, model, sent):
    server.reply = lambda body: GO_TO_RESPONSES
    with every_provider(server), pytest.raises(sn.ModelError, match="v1/responses"):
        sn.lm_call("Hi.", model=model)
    assert len(server.requests) == sent


@pytest.mark.filterwarnings("ignore:.*go to Responses")
def test_a_moved_conversation_resumes_from_its_journal(server):
    def reply(body):
        if "messages" in body:
            return GO_TO_RESPONSES
        return "Done." if "berth of" in str(body) else Says(tools=BERTH, thought="sealed")

    server.reply = reply
    ir = sn.trace(lambda question: sn.agent(question, tools=[berth], model=CHAT))("x")
    with sn.Runtime(journal="j.db", max_calls=2), pytest.raises(sn.Stopped):
        ir.call("A berth?")
    with sn.Runtime(journal="j.db"):
        assert ir.call("A berth?") == "Done."
    with sn.Runtime(journal="j.db", offline=True):
        assert ir.call("A berth?") == "Done."
    assert server.paths == [PATHS[CHAT], PATHS[RESPONSES], PATHS[RESPONSES]]
    assert server.requests[-1]["input"][1]["encrypted_content"] == "sealed"


def test_a_dry_run_shows_the_address_of_responses(server):
    ir = sn.trace(lambda text: sn.lm_call(text, model=RESPONSES))("x")
    with sn.Runtime(dry_run=True) as runtime, pytest.raises(Exception, match="offline"):
        ir.call("Hi.")
    assert runtime.stats["first_request"]["url"] == server.url + "/responses"


# ---- Replies that are no answer ----


@pytest.mark.parametrize(
    "model, says, words",
    [
        (CHAT, Says("It is", "model_length"), "cut off"),
        (CHAT, Says("It is", "content_filter: RECITATION"), "filter.*RECITATION"),
        (RESPONSES, Says("It is", "length"), "cut off"),
        (RESPONSES, Says(None, "length", tools=BERTH), "cut off"),
        (RESPONSES, Says("It is", "content_filter"), "filter"),
        (RESPONSES, Says("It is", "incomplete"), "did not finish"),
        (RESPONSES, Says("It is", "in_progress"), "did not finish"),
        (RESPONSES, Says(None, "queued"), "did not finish"),
        (RESPONSES, Says(refusal="Not that."), "refused.*Not that"),
        (CLAUDE, Says("It is", "pause_turn"), "did not finish"),
        (CLAUDE, Says("It is", refusal="Not that."), "refused.*Not that"),
    ],
)
def test_a_reply_that_is_not_whole_fails_its_call(server, model, says, words):
    if model != CHAT:
        judge.check_reply(PATHS[model], reply_for(PATHS[model], says))
    server.script(says)
    with pytest.raises(sn.ModelError, match=words):
        sn.lm_call("Hi.", model=model, tools=[berth])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "model, finish",
    [
        (CHAT, "error"),
        (CHAT, "insufficient_system_resource"),
        (CHAT, "aborted"),
        (CHAT, "function_call_filter: MALFORMED_FUNCTION_CALL"),
        (RESPONSES, "cancelled"),
        (RESPONSES, "failed"),
        (CLAUDE, "schema_enforcement_failed"),
    ],
)
def test_a_reply_that_the_provider_gave_up_on_is_paid_for_and_asked_for_again(
    server, model, finish
):
    server.script(Says("It is", finish, tools=BERTH), "Whole.")
    with sn.Runtime(journal="j.db") as runtime:
        assert sn.lm_call("Hi.", model=model) == "Whole."
    assert runtime.stats["output_tokens"] == 10
    with sn.Runtime(journal="j.db", offline=True):
        assert sn.lm_call("Hi.", model=model) == "Whole."

    server.script(Says("It is", finish))
    with sn.Runtime(retries=0), pytest.raises(sn.ModelError, match="gave up"):
        sn.lm_call("Hi.", model=model)


@pytest.mark.parametrize(
    "code, passes", [("server_error", True), ("invalid_prompt", False), ("invalid_image", False)]
)
def test_a_failed_response_goes_by_its_code(server, code, passes):
    failed = as_response(Says("It is", "failed")) | {"error": {"code": code, "message": "No."}}
    judge.check_reply(PATHS[RESPONSES], failed)
    server.script(Http(200, failed))
    outcome = sn.attempt(lambda text: sn.lm_call(text, model=RESPONSES), "Hi.")
    assert (outcome.ok, len(server.requests)) == (passes, 2 if passes else 1)


def damaged(value):
    """Yields copies of some JSON, each with one part missing or of a wrong kind."""
    yield from (None, 7, "x", [], {}, [None])
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from (value | {key: changed} for changed in damaged(item))
    if isinstance(value, list):
        for i, item in enumerate(value):
            yield from ([*value[:i], changed, *value[i + 1 :]] for changed in damaged(item))


@pytest.mark.parametrize("model", MODELS)
def test_a_damaged_reply_fails_at_most_its_row(server, model):
    whole = reply_for(PATHS[model], Says("Looking.", tools=BERTH, thought="sealed"))
    replies = list(damaged(whole))

    def reply(body):
        question, *later = body.get("messages") or body["input"]
        return "Done." if later else Http(200, replies[int(text_of(question))])

    server.reply = reply
    ir = sn.trace(lambda question: sn.agent(question, tools=[berth], model=model))("x")
    with sn.Runtime(retries=0):
        answers = sn.batch(ir).call([str(i) for i in range(len(replies))], on_error="keep")
    assert "Done." in answers
    assert all(isinstance(answer, (str, sn.ModelError)) for answer in answers)


def test_an_unknown_finish_passes(server):
    server.script(Says("Whole.", "eos"))
    assert sn.lm_call("Hi.", model=CHAT) == "Whole."


@pytest.mark.parametrize(
    "finish", ["model_length", "pause_turn", "content_filter: SAFETY", "error"]
)
def test_a_client_cannot_hand_in_an_unfinished_reply(finish):
    class Client:
        def completion(self, **request):
            return reply_for(PATHS[CHAT], Says("It is", finish))

    with sn.lm_client(Client()), pytest.raises(sn.ModelError):
        sn.lm_call("Hi.", model=CHAT)


def test_an_unfinished_reply_that_a_journal_holds_as_good_is_asked_for_again(server):
    server.script("It is", "Whole.")
    with sn.Runtime(journal="j.db"):
        sn.lm_call("Hi.", model=CHAT)
    with closing(sqlite3.connect("j.db")) as journal, journal:
        journal.execute("UPDATE replies SET reply = replace(reply, 'stop', 'model_length')")
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            assert sn.lm_call("Hi.", model=CHAT) == "Whole."
    assert len(server.requests) == 2


# ---- Spellings ----

PDF_FILE = {"filename": "document.pdf", "file_data": PDF_URL}
PDF_SOURCE = {"type": "base64", "media_type": "application/pdf", "data": PDF_BASE64}


@pytest.mark.parametrize(
    "model, part",
    [
        (CHAT, {"type": "file", "file": PDF_FILE}),
        (RESPONSES, {"type": "input_file"} | PDF_FILE),
        (CLAUDE, {"type": "document", "source": PDF_SOURCE}),
        ("mistral/any", {"type": "document_url", "document_url": PDF_URL}),
        ("gemini/any", {"type": "image_url", "image_url": {"url": PDF_URL}}),
    ],
)
def test_a_pdf_goes_in_its_providers_form(server, model, part):
    with every_provider(server):
        sn.lm_call(user(sn.Image(PDF)), model=model)
    [turn] = server.requests[0].get("messages") or server.requests[0]["input"]
    assert turn["content"] == [part]


def test_a_client_is_asked_as_chat_completions_is(server):
    says = Says('{"n": 1}', tools=[("berth", "")])
    asked = []

    class Client:
        def completion(self, **request):
            asked.append(request)
            return reply_for(PATHS[CHAT], says)

    def ask():
        messages = user("See", sn.Image(b"\x89PNG"), sn.Image(PDF))
        extra = {"response_format": {"json_schema": {"strict": False}}}
        return [
            sn.lm_call(messages, model=CHAT, tools=[berth]),
            sn.lm_call(messages, model=CHAT, schema={"n": sn.Int()}, details=True, extra=extra),
        ]

    server.script(says, says)
    with sn.lm_client(Client()):
        from_client = ask()
    assert from_client == ask()
    assert json.loads(json.dumps(asked)) == [body | {"model": CHAT} for body in server.requests]


def test_mistral_has_its_own_name_for_the_seed(server):
    with every_provider(server):
        sn.lm_call("Hi.", model="mistral/any", seed=7)
    assert "seed" not in server.requests[0] and server.requests[0]["random_seed"] == 7


def test_extra_merges_into_an_object_unless_it_chooses_another_type(server):
    schema = {"n": sn.Int()}
    server.reply = lambda body: '{"n": 1}'
    sn.lm_call("Hi.", model=CLAUDE, schema=schema, extra={"output_config": {"effort": "low"}})
    sn.lm_call("Hi.", model=RESPONSES, schema=schema, extra={"text": {"verbosity": "low"}})
    any_json = {"type": "json_object"}
    sn.lm_call("Hi.", model=CHAT, schema=schema, extra={"response_format": any_json})

    claude, responses, chat = server.requests
    assert set(claude["output_config"]) == {"format", "effort"}
    assert set(responses["text"]) == {"format", "verbosity"}
    assert chat["response_format"] == any_json
    judge.check_requests(server)


def test_anthropics_default_cap_shrinks_for_a_model_that_cannot_reach_it(server):
    said = "max_tokens: 16000 > 8192, which is the maximum allowed number of output tokens"
    server.reply = lambda body: error(400, message=said) if body["max_tokens"] > 8192 else "ok"
    with pytest.warns(UserWarning, match="smaller"), sn.Runtime():
        with pytest.raises(sn.ModelError, match="max_tokens"):
            sn.lm_call("Hi.", model=CLAUDE, max_tokens=9000)
        assert sn.lm_call("Hi.", model=CLAUDE) == "ok"
    assert [body["max_tokens"] for body in server.requests] == [9000, 16000, 4096]
