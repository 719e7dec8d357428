"""What the tests of streams share."""

import pytest
import sennit as sn
from sennit.events import Failure, Retry, Text
from stand_in_replies import Says, reply_for
from stand_in_streams import frames_for

CHAT, RESPONSES, MESSAGES = "openai/m", "openai/responses/m", "anthropic/m"
PATHS = {CHAT: "/chat/completions", RESPONSES: "/responses", MESSAGES: "/messages"}
each_protocol = pytest.mark.parametrize("model", list(PATHS))

# No test waits so long, unless it has failed.
PATIENCE = 30


def user(text):
    return [{"role": "user", "content": text}]


def asking(model=CHAT, **settings):
    """Returns a program that puts its argument to a model."""
    return sn.trace(lambda text: sn.lm_call(user(text), model=model, **settings))("")


def frames(model, says):
    """Returns the events that stream an answer, which may be a plain text."""
    return frames_for(reply_for(PATHS[model], Says(says) if isinstance(says, str) else says))


def up_to(word, pieces):
    """Returns the pieces up to the first that has a word, and that one."""
    first = next(i for i, piece in enumerate(pieces) if word.encode() in piece)
    return pieces[: first + 1]


def gated(pieces, gate, word):
    """Yields the pieces, and waits for a gate to open after the first that has a word."""
    start = up_to(word, pieces)
    yield from start
    assert gate.wait(PATIENCE)
    yield from pieces[len(start) :]


def shown(events):
    """Returns the text that a user has of each call at the end, in the order of their starts."""
    texts = {}
    for event in events:
        match event:
            case Text(text, call=call):
                assert text
                texts[call] = texts.get(call, "") + text
            case Retry(call=call) | Failure(call=call):
                texts.pop(call, None)
    return list(texts.values())


def of_class(cls, events):
    return [event for event in events if isinstance(event, cls)]
