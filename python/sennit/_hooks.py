"""What the native module asks of Python, about objects that are not plain values."""

from __future__ import annotations

from . import _core, _types
from ._binding import Tracing, entered
from ._errors import describe as describe
from ._errors import exception as exception
from ._program import IR, IRVar
from ._trees import as_node
from ._values import Array, Image, Tracer, Zero

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# By sn_kind
CLASSES = {5: Image, 6: Array, 12: Zero, 14: _types.Type, 15: IR, 16: Tracer, 17: IRVar}


def simplify(value: Any) -> object:
    """What stands for the value in the engine. The value itself, if it is opaque."""
    if isinstance(value, _types.AVal):
        return _types.type_of_aval(value)
    if _types.registered(_types.trace_types, type(value)):
        return value
    if (node := as_node(value)) is not None:
        return node
    if hasattr(type(value), "_engine_type"):
        return value._engine_type()
    if isinstance(value, str):
        return str.__str__(value)
    for plain in (int, float):
        if isinstance(value, plain):
            return plain(value)
    is_column = type(value).__name__ == "Series" and hasattr(value, "tolist")
    if is_column or (type(value).__name__ == "ndarray" and value.dtype.kind in "OU"):
        return value.tolist()
    if type(value).__module__ == "collections" and isinstance(value, dict):
        return dict(value)
    if type(value).__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind in "biuf":
        from .numpy import asarray

        return asarray(value) if type(value).__name__ == "ndarray" else value.item()
    return value


def type_of(value: object, _: None) -> _types.Type:
    return _types.type_of_host(value)


def format_field(value: object, field: tuple[str, str, str]) -> str:
    path, conversion, spec = field
    if conversion == "r" and type(value) in (int, str):  # the engine could not take it
        return "an int past 64 bits" if type(value) is int else "a text with a lone surrogate"
    template = f"{{0{path}{'!' if conversion else ''}{conversion}:{{1}}}}"
    return (
        template.format(value, spec).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def join(_: None, feedback: list[Any]) -> object:
    aval = _types.avalof(feedback[0])
    if rule := _types.registered(_types.joins, type(aval)):
        return rule(feedback, aval)
    raise TypeError(f"feedback of {aval!r} meets here; see register_cotangent_accumulator")


def zero(aval: object, _: None) -> object:
    if rule := _types.registered(_types.zeros, type(aval)):
        return rule(aval)
    raise TypeError(f"{aval!r} has no zero; see register_zero")


def call(function: Any, invocation: tuple[_core.Handle | None, Any, dict[str, Any]]) -> object:
    builder, args, params = invocation
    if builder is None:
        return function(args, params)
    with entered(Tracing(builder)):
        return function(args, params)
