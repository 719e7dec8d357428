"""Checks sennit against a real server, llama.cpp's, with the small local model.

    PYTHONPATH=examples python bench/local_protocols.py [PORT]

Each protocol must give the same answer whole and streamed, and `sn.embed` the server's own vectors.
It prints a line for each check, and its status is 1 if any has failed.
"""

import json
import math
import os
import sys
from collections.abc import Iterator
from urllib.request import ProxyHandler, Request, build_opener

import local_model
import sennit as sn

DEFAULT_PORT = 8372
QUESTION = "What is the capital of France? Answer in one short sentence."
TEXTS = ["My card has not arrived.", "Where is my new card?", "Café ☕ opens at nine."]

# The server adds numbers in another order when it has other texts in the same batch.
TOLERANCE = 1e-2

#: What was checked, whether it holds, and what was seen.
Check = tuple[str, bool, str]


def check_protocol(model: str) -> Iterator[Check]:
    def answer(question: str) -> str:
        return sn.lm_call(question, model=model, temperature=0.0, max_tokens=24)

    program = sn.trace(answer)("...")
    whole = program.call(QUESTION)
    yield f"{model}, whole", "Paris" in whole, repr(whole)

    *events, result = program.stream(QUESTION)
    assert isinstance(result, sn.events.Result)
    pieces = [event.text for event in events if isinstance(event, sn.events.Text)]
    holds = len(pieces) > 1 and "".join(pieces) == result.value == whole
    yield f"{model}, streamed", holds, repr(pieces)


def servers_own_vector(text: str) -> list[float]:
    """Asks without sennit, and for numbers where sennit asks for base64."""
    body = json.dumps({"input": text}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/embeddings"
    request = Request(url, body, {"Content-Type": "application/json"})
    with build_opener(ProxyHandler({})).open(request) as response:
        vector: list[float] = json.load(response)["data"][0]["embedding"]
    return vector


def check_embeddings(model: str) -> Iterator[Check]:
    expected = [servers_own_vector(text) for text in TEXTS]
    alone = [sn.embed(text, model=model).tolist() for text in TEXTS]
    yield "embed, alone", alone == expected, f"{len(alone[0])} numbers each"

    program = sn.batch(sn.trace(lambda text: sn.embed(text, model=model))("..."))
    with sn.Runtime() as runtime:
        together = program.call(TEXTS * 2)
    distance = max(map(math.dist, [vector.tolist() for vector in together], expected * 2))
    calls = runtime.stats["calls"]
    yield "embed, gathered", distance < TOLERANCE and calls == 1, f"{calls=}, {distance=:.2g}"

    good, too_long = program.call([TEXTS[0], "word " * 9000], on_error="keep")
    holds = isinstance(too_long, sn.ModelError) and not isinstance(good, Exception)
    yield "embed, one text too long", holds, str(too_long)

    try:
        sn.embed(TEXTS[0], model=model, dimensions=8)
    except sn.Error as error:
        yield "embed, dimensions ignored", str(len(expected[0])) in str(error), str(error)
    else:
        yield "embed, dimensions heeded", True, "8 numbers"


def all_checks(model: str) -> Iterator[Check]:
    name = model.removeprefix("openai/")
    for prefix in ("openai", "openai/responses", "anthropic"):
        yield from check_protocol(f"{prefix}/{name}")
    yield from check_embeddings(model)


def main() -> int:
    port = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_PORT
    status = 0
    with local_model.serve(port=port, embeddings=True) as model:
        # What is meant for the hosted services must not reach this server.
        for name in ("API_KEY", "AUTH_TOKEN", "CUSTOM_HEADERS"):
            os.environ.pop(f"ANTHROPIC_{name}", None)
            os.environ.pop(f"OPENAI_{name}", None)
        os.environ["ANTHROPIC_BASE_URL"] = os.environ["OPENAI_BASE_URL"]

        for what, holds, seen in all_checks(model):
            print(f"{'ok' if holds else 'FAILED':7}{what}: {seen}", flush=True)
            if not holds:
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
