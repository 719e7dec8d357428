"""Finding a structured answer in what a model writes around it."""

import pytest
import sennit as sn
from support import Client, ask


def answer(reply, schema):
    with sn.lm_client(Client(lambda _: reply)):
        return ask("q", schema=schema)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"n": 2}\n```',
        'Sure [see below] {sic}: {"n": 2}. Anything else?',
        'First {"n": 1}, but on reflection {"n": 2}',
        '{"n": 2} and, by the way, ["a"] or {"other": 3}',
        '<think>Perhaps {"n": 1}?</think>{"n": 2}',
        'Perhaps {"n": 1, </thinking> {"n": 2}',
        '{"n": 2}<reasoning>or else {"n": 1}',
    ],
)
def test_the_last_answer_outside_the_reasoning_counts(reply):
    assert answer(reply, {"n": sn.Int()}) == {"n": 2}


def test_raw_line_breaks_and_brackets_in_a_string_are_kept():
    assert answer('Here: {"s": "a\n\\"}\tb"}', {"s": sn.Str()}) == {"s": 'a\n"}\tb'}


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("I would say 2.", "no JSON answer"),
        ('<think>{"n": 2}</think> I do not know.', "no JSON answer"),
        ('{"n": 1} No, wait: {"n": 2', "cut off"),
        ('{"n": 1} No, wait: {"n": "two"}', "two"),
        ("Here: {'n': 2}", "not valid JSON"),
    ],
)
def test_a_draft_or_a_guess_never_stands_in_for_the_answer(reply, words):
    with pytest.raises(sn.Error, match=words):
        answer(reply, {"n": sn.Int()})
