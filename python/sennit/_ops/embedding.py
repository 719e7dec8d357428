"""The embedding of a text."""

from __future__ import annotations

from .._primitive import bind, built_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

embed_p = built_in("embed")


def embed(text: Any, *, model: Any, dimensions: int | None = None, name: str | None = None) -> Any:
    """Returns the vector, an array of floats, that a model gives for one text.

    The model is one such as "openai/text-embedding-3-small". The runtime sends the texts of many
    rows in one request, so embed a list with `map`.

    `dimensions` is the vector's length. The server is asked for it, and another length is an error.
    A traced function needs it to compute with the vector. `name` is as for `lm_call`.

    An empty text raises `ValueError`, and one that the model refuses raises `ModelError`.
    """
    params: dict[str, Any] = {}
    if name is not None:
        params["name"] = name
    if dimensions is not None:
        params["dimensions"] = dimensions
    return bind(embed_p, {"input": text, "model": model}, params)
