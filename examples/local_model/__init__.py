"""A small model on this machine, so that the examples run without an API key.

This package is an example, not part of sennit's API. Install requirements.txt, then:

    with local_model.serve() as model:
        ...
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import server, weights

MODEL = f"openai/{weights.SMALL.name}"
LARGE_MODEL = f"openai/{weights.LARGE.name}"


@contextmanager
def serve(
    *, large: bool = False, port: int | None = None, embeddings: bool = False
) -> Iterator[str]:
    """Run the model, point OPENAI_BASE_URL at it, and yield its model string.

    It is SmolLM2-360M, or with `large` SmolLM3-3B, which can write and call tools.
    With `embeddings` it serves `sn.embed` too.
    OPENAI_API_KEY is unset inside the block, so a real key is never sent to the server.
    """
    model = weights.LARGE if large else weights.SMALL
    if port is None:
        port = model.port

    overrides = {"OPENAI_BASE_URL": server.base_url(port), "OPENAI_API_KEY": None}
    with server.running(model, port, embeddings=embeddings):
        previous = {name: os.environ.get(name) for name in overrides}
        try:
            _update_environment(overrides)
            yield f"openai/{model.name}"
        finally:
            _update_environment(previous)


def _update_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
