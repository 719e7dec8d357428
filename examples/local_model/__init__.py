"""A small model on this machine, so that the examples run without an API key.

This package is an example, not part of sennit's API. Install requirements.txt, then:

    with local_model.serve() as model:
        ...
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import server, weights

MODEL = f"openai/{weights.MODEL_NAME}"


@contextmanager
def serve(*, port: int = server.DEFAULT_PORT) -> Iterator[str]:
    """Run the model, point OPENAI_BASE_URL at it, and yield its model string.

    OPENAI_API_KEY is unset inside the block, so a real key is never sent to the server.
    """
    overrides = {"OPENAI_BASE_URL": server.base_url(port), "OPENAI_API_KEY": None}
    with server.running(port):
        previous = {name: os.environ.get(name) for name in overrides}
        try:
            _update_environment(overrides)
            yield MODEL
        finally:
            _update_environment(previous)


def _update_environment(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
