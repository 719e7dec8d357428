"""Tracing a function that was given in place of a program, on the types of its parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, get_origin, get_type_hints

from .._state.errors import ArgumentTypeError, warn_user
from .ir import IR, trace

_GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_REPLY_KEYS = {"value", "tool_calls", "finish"}


def _refusal(function: Callable[..., Any], reason: str) -> ArgumentTypeError:
    name = getattr(function, "__name__", repr(function))
    return ArgumentTypeError(
        f"expected an IR, and cannot trace {name} since {reason}; "
        "sennit.trace(f)(example) makes one"
    )


def traced_on_annotations(function: Callable[..., Any]) -> IR:
    """Traces a function on its annotations. A parameter that has a default keeps it."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise _refusal(function, "it has no signature") from None
    required = [p for p in parameters if p.default is p.empty and p.kind not in _GATHERING]
    if not required:
        raise _refusal(function, "it has no parameter without a default")

    types = []
    names = getattr(inspect.unwrap(function), "__globals__", {})
    for parameter in required:
        if parameter.kind is parameter.KEYWORD_ONLY:
            raise _refusal(function, f"its parameter {parameter.name} is keyword-only")
        if parameter.annotation is parameter.empty:
            raise _refusal(function, f"its parameter {parameter.name} has no type annotation")
        try:
            types.append(_resolved(parameter.annotation, names))
        except NameError as error:
            raise _refusal(function, f"in the type of {parameter.name}, {error}") from None
    ir = trace(function)(*types)
    _warn_of_unrun_tools(function, ir, names)
    return ir


def _warn_of_unrun_tools(function: Callable[..., Any], ir: IR, names: dict[str, Any]) -> None:
    """Warns if a function promises an answer, but returns a model's whole reply.

    That is what comes of `lm_call(tools=...)` in place of `agent`, and no row of it fails.
    """
    annotation = inspect.signature(function).return_annotation
    if annotation is inspect.Signature.empty:
        return
    result = ir.out_ir_tree
    if not isinstance(result, dict) or not result.keys() >= _REPLY_KEYS:
        return
    try:
        promised = _resolved(annotation, names)
    except NameError:
        return
    promised = get_origin(promised) or promised
    if promised in (Any, object) or (isinstance(promised, type) and issubclass(promised, Mapping)):
        return
    warn_user(
        "this function returns a dict of the model's whole reply, and not what its annotation "
        "says. lm_call(tools=...) only offers the tools; use sennit.agent to have them run"
    )


def _resolved(annotation: Any, names: dict[str, Any]) -> Any:
    """Returns an annotation with the types that its texts name."""
    holder = SimpleNamespace(__annotations__={"it": annotation})
    return get_type_hints(holder, names)["it"]
