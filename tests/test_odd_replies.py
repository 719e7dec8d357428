"""A reply with odd numbers or characters in it is paid for once, and replays as it came."""

import json
import math

import pytest
import sennit as sn
from stand_in import Http
from support import MODEL, ask, traced


def completion(content='"yes"', logprob="0", tokens="1", other="null"):
    """A reply, each part of which is given as it is to stand in the JSON."""
    logprobs = f'{{"content": [{{"token": "y", "logprob": {logprob}, "top_logprobs": {other}}}]}}'
    choice = f'{{"message": {{"content": {content}}}, "logprobs": {logprobs}}}'
    return Http(200, f'{{"choices": [{choice}], "usage": {{"prompt_tokens": {tokens}}}}}'.encode())


def paid_once(server, ir, reply):
    """Returns the result of a call, which a second run must get from the journal."""
    server.reply = lambda _: reply
    results = []
    for _ in range(2):
        with sn.Runtime(journal="j", price=(1, 1), retries=0):
            results.append(ir.call("Is it so?"))
    assert len(server.requests) == 1
    assert repr(results[0]) == repr(results[1])
    assert "Is it so?" in sn.report("j", match="Is it so?").html
    return results[0]


def with_details(model=MODEL):
    return traced(lambda text: sn.lm_call(text, model=model, details=True))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("-Infinity", -math.inf),
        ("-1e999", -math.inf),
        ("-1" + "0" * 400, -math.inf),
        ("-1e308", -1e308),
        ("NaN", math.nan),
        ("null", math.nan),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_logprob_is_kept_whatever_it_is(server, written, meant):
    details = paid_once(server, with_details(), completion(logprob=written))
    assert repr(details["logprobs"][0]["logprob"]) == repr(meant)


@pytest.mark.parametrize("odd", ["NaN", "Infinity", "1e999", "9" * 30, '{"a\\u0000": "\\ud800"}'])
def test_what_is_odd_elsewhere_in_a_reply_does_no_harm(server, odd):
    assert paid_once(server, traced(ask), completion(tokens=odd, other=odd)) == "yes"


@pytest.mark.parametrize("shape", ["text", "parts", "blocks"])
def test_a_nul_is_kept_and_half_a_surrogate_pair_is_replaced(server, shape):
    text = 'a\0b\ud83d": c'
    parts = [{"type": "text", "text": text}]
    if shape == "blocks":
        ir, reply = with_details("anthropic/stand-in"), Http(200, {"content": parts})
    else:
        ir, reply = with_details(), completion(json.dumps(text if shape == "text" else parts))
    assert paid_once(server, ir, reply)["text"] == 'a\0b\ufffd": c'


def test_a_tool_keeps_the_floats_that_json_lacks_apart():
    @sn.tool
    def negate(number: float) -> float:
        return -number

    ir = traced(lambda number: negate(number), 0.0)
    numbers = [math.inf, -math.inf, math.nan]
    for offline, order in [(False, numbers), (True, numbers[::-1])]:
        with sn.Runtime(journal="j", offline=offline):
            assert [repr(ir.call(number)) for number in order] == [repr(-x) for x in order]
