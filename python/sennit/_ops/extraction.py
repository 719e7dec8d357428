"""Cutting a long text into parts, ranking what has been found, and how sure a model was of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import apply
from .._state.trees import map_leaves
from .._tracer import as_field
from . import control
from .kinds import sort_key
from .markers import depends
from .schema import spec_of


def chunks(text: Any, /, size: Any, *, overlap: Any = 0) -> Any:
    """Returns a list of parts of a text, each of at most `size` characters, which cover all of it.

    A part ends after a paragraph if it can, or else after a line, a sentence or a word. It starts
    by repeating at most `overlap` characters of the part before. An empty text has no parts.

    It fails with a `ValueError` unless `0 <= overlap < size`.
    """
    return apply("chunks", text, size, overlap)


def sort(items: Any, /, *, key: Callable[[Any], Any] | None = None, reverse: Any = False) -> Any:
    """Returns a list's items in the order of their keys, as `sorted` does.

    `key` gives an item's key, which is a number, a text or a tuple of those. Items whose keys are
    equal keep their order. It fails on keys that have no order, such as None and NaN.
    """
    keys = items if key is None else control.map(lambda item: sort_key(key(item)), items)
    return apply("sort", items, map_leaves(as_field, keys), reverse)


def top_k(items: Any, k: Any, /, *, key: Callable[[Any], Any] | None = None) -> Any:
    """Returns the `k` items with the largest keys, the largest first, or all if there are fewer.

    Keys and ties are as for `sort`. A negative `k` is an error.
    """
    complaint = "top_k: k must not be negative"
    if _core.is_traced(k):
        k = depends(k, control.check(k >= 0, complaint))
    elif k < 0:
        raise ValueError(f"{complaint}, but is {k}")
    return apply("sublist", sort(items, key=key, reverse=True), 0, k)


def _labels_of(schema: Any) -> list[Any]:
    """Lists the values that a JSON schema allows, or raises `TypeError` if it does not say them."""
    if "enum" in schema:
        return list(schema["enum"])
    if "anyOf" in schema:
        return [label for choice in schema["anyOf"] for label in _labels_of(choice)]
    if schema.get("type") == "boolean":
        return [True, False]
    if schema.get("type") == "null":
        return [None]
    raise TypeError(f"labels must be an Enum, a Literal or bool, but their schema is {schema}")


def label_probabilities(reply: Any, labels: Any, /, *, field: str | None = None) -> Any:
    """Returns a dict of `label`, `probability` and `at_most` for each label, in their order.

    `reply` is what `lm_call` gives with a `schema` and `top_logprobs`. `labels` is the schema of
    the label: an enum, a `Literal` or `bool`. `field` is its key, if the answer has several labels.

    A server lists only a few tokens, so a label's probability may not be known. It then lies
    between `probability` and `at_most`. It fails with a `ValueError` if none is listed.
    """
    if not isinstance(reply, dict) or "top_logprobs" not in reply:
        raise TypeError("label_probabilities needs the reply of lm_call(..., top_logprobs=20)")
    return apply(
        "label_probabilities",
        reply["logprobs"],
        reply["top_logprobs"],
        labels=_labels_of(spec_of(labels).json),
        field=field,
    )
