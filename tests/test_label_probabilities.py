"""The probabilities of the labels that a model did not choose."""

import json
import math
from typing import Literal

import pytest
import sennit as sn
from stand_in import Http, Says, error
from stand_in_replies import as_chat_completion, as_response

CHAT = "openai/any"
RESPONSES = "openai/responses/any"
INTENT = Literal["card_lost", "card_late", "refund", "other"]


def entry(token, probability):
    return {"token": token, "logprob": math.log(probability)}


def entries(steps):
    """A step is a certain token, or a dict of probabilities whose first token was chosen."""
    for step in steps:
        listed = [entry(*pair) for pair in ({step: 1} if isinstance(step, str) else step).items()]
        yield listed[0] | {"top_logprobs": listed}


def shares(labels, *steps, field=None):
    logprobs = list(entries(steps))
    reply = {"logprobs": logprobs, "top_logprobs": [each["top_logprobs"] for each in logprobs]}
    return bounds(sn.label_probabilities(reply, labels, field=field))


def bounds(found):
    return [(round(each["probability"], 6), round(each["at_most"], 6)) for each in found]


@pytest.mark.parametrize("model", [CHAT, RESPONSES])
def test_labels_that_share_a_first_token_are_told_apart(server, model):
    steps = ['{"', "value", '":"', {"card": 0.8, "ref": 0.15}, {"_lost": 0.75, "_late": 0.25}, '"}']
    says = Says('{"value":"card_lost"}')
    if model == CHAT:
        body = as_chat_completion(says)
        body["choices"][0]["logprobs"] = {"content": list(entries(steps))}
    else:
        body = as_response(says)
        body["output"][0]["content"][0]["logprobs"] = list(entries(steps))
    server.script(Http(200, body))

    def classify(text):
        reply = sn.lm_call(text, model=model, schema=INTENT, top_logprobs=5)
        return sn.label_probabilities(reply, INTENT)

    ir = sn.loads(str(sn.trace(classify)("")))
    for _ in range(2):
        with sn.Runtime(journal="j"):
            found = ir.call("Gone.")
        assert [each["label"] for each in found] == ["card_lost", "card_late", "refund", "other"]
        assert bounds(found) == [(0.6, 0.65), (0.2, 0.25), (0.15, 0.2), (0, 0.05)]
    assert [body["top_logprobs"] for body in server.requests] == [5]


def test_a_token_that_starts_several_labels_counts_for_none_of_them():
    found = shares(INTENT, '"', {"refund": 0.6, "card": 0.4}, '"')
    assert found == [(0, 0.4), (0, 0.4), (0.6, 0.6), (0, 0)]


def test_tokens_that_the_schema_forbids_are_left_out():
    found = shares(bool, '{"ok":', {" true": 0.3, " Yes": 0.5, " false": 0.1, "false": 0.1}, "}")
    assert found == [(0.6, 0.6), (0.4, 0.4)]


def test_a_token_may_start_before_the_label():
    found = shares(bool, '{"ok', {'":true': 0.5, '":false': 0.3, '":': 0.2}, "}")
    assert found == [(0.5, 0.7), (0.3, 0.5)]


def test_a_number_is_not_the_start_of_itself():
    found = shares(Literal[1, 10, 2], '{"n":', {"1": 0.8, "2": 0.2}, {"}": 0.75, "0": 0.25})
    assert found == [(0.6, 0.6), (0.2, 0.2), (0.2, 0.2)]


def test_a_field_is_found_past_reasoning_and_quotations():
    before = '<think>"b": false</think>' + json.dumps({"why": '"b": false', "a": True})[:-1]
    steps = [before, ', "b":', {" true": 0.9, " false": 0.1}, "}"]
    assert shares(bool, *steps, field="b") == [(0.9, 0.9), (0.1, 0.1)]
    with pytest.raises(ValueError, match="2 values are labels"):
        shares(bool, *steps)
    with pytest.raises(ValueError, match="no label is spelled out"):
        shares(bool, *steps, field="c")


def test_a_model_that_gives_none_is_an_error_and_not_a_certainty(server):
    server.script(error(400, message="logprobs is not supported with this model"))
    with pytest.warns(UserWarning, match="does not take logprobs"), sn.Runtime():
        reply = sn.lm_call("Hi.", model=CHAT, schema=bool, top_logprobs=5)
    assert "top_logprobs" not in server.requests[1]
    with pytest.raises(ValueError, match="no log-probabilities"):
        sn.label_probabilities(reply, bool)


def test_details_alone_asks_for_no_more_than_before(server):
    reply = sn.lm_call("Hi.", model=CHAT, details=True)
    assert "top_logprobs" not in reply and "top_logprobs" not in server.requests[0]
    with pytest.raises(TypeError, match="top_logprobs=20"):
        sn.label_probabilities(reply, bool)
