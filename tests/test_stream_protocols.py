"""Streams on the wire: they give the replies that would have come whole, or else no answer."""

import json
import threading
import time

import anthropic
import judge
import openai
import pytest
import sennit as sn
from sennit.events import Result, Retry, Text
from stand_in import KEY, Http, Says, Streamed, error, prompt_of
from stand_in_replies import as_response, output_message, output_text, reply_for
from stand_in_streams import DONE, chunk, frame, frames_for
from stream_support import (
    CHAT,
    MESSAGES,
    PATHS,
    PATIENCE,
    RESPONSES,
    asking,
    each_protocol,
    frames,
    gated,
    of_class,
    shown,
    up_to,
    user,
)


@sn.tool
def look(word: str = "") -> str:
    """Looks a word up."""
    return word


ANSWERS = {
    "text": Says('Grüße, 世界 🙂\n"quoted"\0 and more', usage=(12, 34)),
    "empty": Says(""),
    "logprobs": Says("a b", logprobs=[("a", -0.5), (" b", -1.25)]),
    "tools": Says("First", tools=[("look", {"word": "año nuevo"}), ("look", {})], thought="h m"),
    "only tools": Says(tools=[("look", {"word": "x"})]),
    "refusal": Says(refusal="I would rather not."),
    "cut off": Says("Half of", finish="length"),
}


def outcome(run):
    try:
        return run()
    except sn.ModelError as failure:
        return str(failure)


def final(ir, *args, **options):
    *_, last = ir.stream(*args, **options)
    return last.value


def once():
    return sn.Runtime(retries=0)


# ---- The same reply ----


@each_protocol
@pytest.mark.parametrize("says", ANSWERS.values(), ids=ANSWERS)
def test_a_stream_gives_what_the_whole_reply_does(server, model, says):
    server.reply = lambda body: says
    ir = asking(model, details=True, tools=[look])
    assert outcome(lambda: final(ir, "go")) == outcome(lambda: ir.call("go"))

    streamed, whole = server.requests
    options = {"stream_options": {"include_usage": True}} if model == CHAT else {}
    assert streamed == whole | {"stream": True} | options
    judge.check_requests(server)


@each_protocol
def test_reasoning_state_goes_back_as_it_does_from_a_whole_reply(server, model):
    agent = sn.trace(lambda text: sn.agent(text, tools=[look], model=model))("")
    server.script(*[ANSWERS["tools"], "done"] * 2)
    assert final(agent, "go") == agent.call("go") == "done"
    _, streamed, _, whole = server.requests
    assert "h m" in json.dumps(whole)
    assert {name: streamed[name] for name in whole} == whole


def _read_chat(server):
    with openai.OpenAI().chat.completions.stream(
        model="m", messages=user("go"), stream_options={"include_usage": True}
    ) as stream:
        text = "".join(event.delta for event in stream if event.type == "content.delta")
        reply = stream.get_final_completion()
    calls = reply.choices[0].message.tool_calls or []
    tools = [(call.id, call.function.name, json.loads(call.function.arguments)) for call in calls]
    return text, tools, reply.usage.prompt_tokens, reply.usage.completion_tokens


def _read_responses(server):
    with openai.OpenAI().responses.stream(model="m", input="go") as stream:
        text = "".join(e.delta for e in stream if e.type == "response.output_text.delta")
        reply = stream.get_final_response()
    calls = [item for item in reply.output if item.type == "function_call"]
    tools = [(call.call_id, call.name, json.loads(call.arguments)) for call in calls]
    return text, tools, reply.usage.input_tokens, reply.usage.output_tokens


def _read_messages(server):
    client = anthropic.Anthropic()
    with client.messages.stream(model="m", messages=user("go"), max_tokens=9) as stream:
        text = "".join(stream.text_stream)
        reply = stream.get_final_message()
    tools = [(b.id, b.name, b.input) for b in reply.content if b.type == "tool_use"]
    return text, tools, reply.usage.input_tokens, reply.usage.output_tokens


@each_protocol
@pytest.mark.parametrize("name", ["text", "tools", "only tools"])
def test_the_providers_clients_read_the_same_values(server, model, name):
    server.reply = lambda body: ANSWERS[name]
    *events, last = asking(model, details=True, tools=[look]).stream("go")
    reply = last.value
    tools = [(c["id"], c["name"], json.loads(c["arguments"])) for c in reply["tool_calls"]]
    ours = "".join(shown(events)), tools, reply["usage"]["input"], reply["usage"]["output"]
    read = {CHAT: _read_chat, RESPONSES: _read_responses, MESSAGES: _read_messages}[model]
    assert read(server) == ours


# ---- Framing. Each piece is a chunk of HTTP, and so is read apart from the others. ----


def framed_oddly(model, line_end):
    """A stream with a byte order mark, comments, other fields, and data in several lines."""
    plain = b":\n\n".join(frames(model, "é世 🙂"))
    in_several_lines = plain.replace(b'data: {"', b'id: 1\ndata:{\ndata\ndata: "')
    return b"\xef\xbb\xbf" + in_several_lines.replace(b"\n", line_end)


@each_protocol
def test_a_stream_that_is_cut_at_any_byte_gives_the_same_events(server, model):
    body = framed_oddly(model, b"\r\n")

    def cut(request):
        place = int(prompt_of(request))
        return Streamed([body[:place], body[place:]])

    server.reply = cut
    places = [str(place) for place in range(len(body))]
    with sn.Runtime(retries=0, concurrency=4):
        *events, last = sn.batch(asking(model)).stream(places)
    assert of_class(Text, events) == events
    assert shown(events) == last.value == ["é世 🙂"] * len(body)


@each_protocol
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_may_come_byte_by_byte_with_any_framing(server, model, line_end):
    server.script(Streamed(bytes([byte]) for byte in framed_oddly(model, line_end)))
    *events, last = asking(model).stream("go", runtime=once())
    assert shown(events) == [last.value] == ["é世 🙂"]


@each_protocol
def test_the_last_event_needs_no_blank_line_and_unknown_events_are_skipped(server, model):
    first, *others = frames(model, "hello")
    unknown = frame({"type": "new.thing"}) + b"event: note\ndata: no JSON\n\n"
    server.script(Streamed([first, unknown, b"".join(others).rstrip()]))
    assert final(asking(model), "go", runtime=once()) == "hello"


# ---- Streams that are no answer ----


@each_protocol
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_stream_that_lacks_its_end_is_never_an_answer(server, model, is_cut):
    whole = frames(model, "One two")
    needed = len(up_to('"stop"', whole)) if model == CHAT and not is_cut else len(whole)
    ir = asking(model)
    with sn.Runtime(retries=0, journal="journal") as runtime:
        for count in range(needed):
            for tail in (b"", DONE, whole[count][:-3]):
                if tail == DONE and b'"stop"' in b"".join(whole[:count]):
                    continue
                server.script(Streamed([*whole[:count], tail], is_cut))
                with pytest.raises(sn.ModelError):
                    final(ir, "go")
        assert runtime.stats["answered"] == 0


@each_protocol
def test_a_broken_stream_is_taken_back_and_asked_again(server, model):
    gate = threading.Event()
    start = up_to("Wrong", frames(model, "Wrong start"))
    server.script(Streamed(gated(start, gate, "Wrong"), is_cut=True), "Right")
    stream = asking(model).stream("go")
    first = next(stream)
    gate.set()
    retry, text, result = stream
    assert (first.text, text.text, result.value) == ("Wrong", "Right", "Right")
    assert isinstance(retry, Retry) and retry.call == first.call == text.call


@each_protocol
def test_broken_streams_count_towards_the_cap_on_cost(server, model):
    start = up_to("Wrong", frames(model, "Wrong start"))
    server.reply = lambda _: Streamed(start, is_cut=True)
    runtime = sn.Runtime(price=(1e6, 0), max_cost=2500)
    with runtime, pytest.raises(sn.Stopped, match="cost cap"):
        final(asking(model), "go " * 1000)
    assert (runtime.stats["calls"], runtime.stats["unpriced"], runtime.stats["cost"]) == (2, 2, 0)


@each_protocol
def test_a_garbled_event_is_not_passed_over(server, model):
    pieces = [piece.replace(b'" two"', b'" two') for piece in frames(model, "One two three")]
    server.script(Streamed(pieces))
    with pytest.raises(sn.ModelError, match="lost or garbled"):
        final(asking(model), "go", runtime=once())


def test_a_tool_s_input_that_lacks_a_piece_is_no_call(server):
    pieces = frames(MESSAGES, ANSWERS["only tools"])
    server.script(Streamed(piece for piece in pieces if b'\\"x\\"' not in piece))
    with pytest.raises(sn.ModelError, match="lost or garbled"):
        final(asking(MESSAGES, tools=[look]), "go", runtime=once())


FAULT = {"code": "server_error", "message": f"It broke for {KEY}"}
FAILED_RESPONSE = as_response(Says(finish="failed")) | {"error": FAULT}


@pytest.mark.parametrize(
    ("model", "event"),
    [
        (CHAT, frame({"error": FAULT})),
        (CHAT, frame(chunk({}, "error", error=FAULT))),
        (CHAT, f"event: error\ndata: {FAULT['message']}\n\n".encode()),
        (RESPONSES, frame({"type": "error"} | FAULT)),
        (RESPONSES, frame({"type": "response.failed", "response": FAILED_RESPONSE})),
        (MESSAGES, frame({"type": "error", "error": FAULT})),
    ],
)
def test_an_error_in_a_stream_is_quoted_without_the_key(server, model, event):
    whole = frames(model, "One two")
    start = up_to("One", whole)
    server.script(Streamed([*start, event, *whole[len(start) :]]), "Right")
    events = list(asking(model).stream("go"))
    [retry] = of_class(Retry, events)
    assert "It broke for ****" in retry.reason
    assert shown(events) == ["Right"]


def test_an_error_in_a_stream_has_its_usual_scope(server):
    server.script(Streamed([frame({"error": {"code": "insufficient_quota", "message": "None"}})]))
    with pytest.raises(sn.Stopped):
        final(asking(), "go")
    server.script(error(401, message=f"Wrong key {KEY}"))
    with pytest.raises(sn.Stopped, match=r"401: Wrong key \*\*\*"):
        final(asking(), "go")


# ---- Time ----


def test_the_timeout_bounds_silence_which_pings_do_not_end(server):
    def only_pings():
        yield from up_to("One", frames(MESSAGES, "One two"))
        while True:
            yield frame({"type": "ping"}) + b": comment\n\n"
            time.sleep(0.01)

    server.script(Streamed(only_pings()))
    with pytest.raises(sn.ModelError, match="timed out, after 0.1 seconds"):
        final(asking(MESSAGES), "go", runtime=sn.Runtime(timeout=0.1, retries=0))


def test_a_stream_may_last_longer_than_the_timeout(server):
    def slowly():
        for piece in frames(CHAT, "word " * 60):
            time.sleep(0.02)
            yield piece

    server.reply = lambda body: Streamed(slowly())
    assert final(asking(), "go", runtime=sn.Runtime(timeout=1)) == "word " * 60


def test_a_response_that_stays_open_after_its_last_event_is_an_answer(server):
    gate = threading.Event()
    server.script(Streamed(gated(frames(CHAT, "hello"), gate, "[DONE]")))
    assert final(asking(), "go", timeout=PATIENCE / 2) == "hello"
    gate.set()


def test_streams_share_a_connection_with_whole_calls(server):
    with sn.Runtime():
        answers = [final(asking(), "a"), asking().call("b"), final(asking(), "c")]
    assert (answers, server.connections) == (["a", "b", "c"], 1)


# ---- Text that is held back ----


def one_by_one(server, model, text, **settings):
    """Streams a text slowly enough for its pieces to come apart, and returns the events."""

    def pieces():
        for piece in frames(model, text):
            time.sleep(0.001)
            yield piece

    server.script(Streamed(pieces()))
    events = list(asking(model, **settings).stream("go"))
    assert of_class(Retry, events) == []
    assert shown(events) == [events[-1].value]
    return events


@each_protocol
def test_a_key_that_comes_in_pieces_is_never_shown(server, model):
    events = one_by_one(server, model, f"The sky, the key {KEY} and more")
    assert events[-1] == Result(f"The sky, the key {'*' * len(KEY)} and more")


@pytest.mark.parametrize("model", [CHAT, RESPONSES])
@pytest.mark.parametrize(
    ("text", "answer"), [("\n<think>hm </b></think>\n\nYes <b>", "Yes <b>"), (" <thin>", " <thin>")]
)
def test_reasoning_at_the_start_of_a_text_is_not_shown(server, model, text, answer):
    assert one_by_one(server, model, text)[-1] == Result(answer)


def test_a_stop_sequence_that_the_server_does_not_heed_is_not_shown(server):
    events = one_by_one(server, RESPONSES, "The one, THE one, THE END and more", stop=["THE END"])
    assert events[-1] == Result("The one, THE one, ")


def test_commentary_is_not_shown_and_items_need_not_be_repeated(server):
    aside = output_message(output_text("I will look."), phase="commentary")
    reply = as_response(Says("Found"))
    *start, _ = frames_for(reply | {"output": [aside, *reply["output"]]})
    end = frame({"type": "response.completed", "response": reply | {"output": []}})
    gate = threading.Event()
    server.script(Streamed(gated([*start, end], gate, "Found")))
    stream = asking(RESPONSES).stream("go")
    assert next(stream).text == "Found"
    gate.set()
    assert list(stream) == [Result("Found")]


def test_pieces_that_the_whole_reply_contradicts_are_taken_back(server):
    gate = threading.Event()
    pieces = [*frames(RESPONSES, "Early")[:-1], frames(RESPONSES, "Late")[-1]]
    server.script(Streamed(gated(pieces, gate, "Early")))
    stream = asking(RESPONSES).stream("go")
    events = [next(stream)]
    gate.set()
    assert shown([*events, *stream]) == ["Late"]


# ---- Servers with ways of their own ----


@each_protocol
def test_a_server_may_ignore_the_request_for_a_stream(server, model):
    body = json.dumps(reply_for(PATHS[model], Says("data: whole")), indent=1).encode()
    server.script(Http(200, body))
    text, result = asking(model).stream("go")
    assert text.text == result.value == "data: whole"


@pytest.mark.parametrize(
    ("field", "complaint"),
    [
        ("stream_options", "stream_options: Extra inputs are not permitted"),
        ("stream", "Your organization must be verified to stream this model."),
    ],
)
def test_a_field_that_is_refused_is_left_out_from_then_on(server, field, complaint):
    refusal = error(400, "unsupported_value", complaint)
    server.reply = lambda body: refusal if field in body else "hello"
    with pytest.warns(UserWarning, match="does not take .*stream"), sn.Runtime():
        for _ in range(2):
            assert [type(event) for event in asking().stream("go")] == [Text, Result]
    assert [field in body for body in server.requests] == [True, False, False]


def _call(name, arguments, **fields):
    return chunk({"tool_calls": [{"function": {"name": name, "arguments": arguments}} | fields]})


@pytest.mark.parametrize(
    "chunks",
    [
        [_call("f", "{}"), _call("g", '{"a":'), _call(None, "1}")],
        [_call("f", "{}", index=0, id="a"), _call("g", {"a": 1}, index=0, id="b")],
        [
            _call("f", "{", index=0, id="a"),
            _call("g", '{"a"', index=1, id="b"),
            _call("f", "}", index=0, id="a"),
            _call("", ":1}", index=1, id=""),
        ],
    ],
    ids=["no index", "one index", "interleaved"],
)
def test_tool_calls_are_told_apart_however_they_are_numbered(server, chunks):
    server.script(Streamed([*map(frame, chunks), frame(chunk({}, "stop"))]))
    calls = final(asking(tools=[look]), "go")["tool_calls"]
    assert [(call["name"], call["arguments"]) for call in calls] == [("f", "{}"), ("g", '{"a":1}')]


def test_signatures_and_reasoning_details_go_back_whole(server):
    signature = {"google": {"thought_signature": "c2ln"}}
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}
    details = [text | {"text": "a"}, text | {"text": "b"}, text | {"signature": "s"}, sealed]
    chunks = [chunk({"reasoning_details": [detail]}) for detail in details]
    chunks += [_call("look", "{}", id="a", extra_content=signature), chunk({}, "tool_calls")]
    server.script(Streamed(map(frame, chunks)), "done")
    final(sn.trace(lambda text: sn.agent(text, tools=[look], model=CHAT))(""), "go")
    turn = server.requests[1]["messages"][1]
    assert turn["reasoning_details"] == [text | {"text": "ab", "signature": "s"}, sealed]
    assert turn["tool_calls"][0]["extra_content"] == signature


def test_running_totals_are_not_added_up(server):
    chunks = [chunk({"content": "a"}), chunk({"content": "b"}, "stop")]
    usages = [{"prompt_tokens": 7, "completion_tokens": count} for count in (1, 2)]
    server.script(Streamed(frame(c | {"usage": u}) for c, u in zip(chunks, usages, strict=True)))
    assert final(asking(details=True), "go")["usage"] == {"input": 7, "output": 2}


def test_a_later_stop_does_not_hide_that_the_reply_was_cut_off(server):
    server.script(Streamed(map(frame, [chunk({"content": "a"}, "length"), chunk({}, "stop")])))
    with pytest.raises(sn.ModelError, match="cut off"):
        final(asking(), "go")
