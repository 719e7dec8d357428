"""What the extension asks of Python about the objects that are not plain values.

A plain value is None, a handle, or exactly a bool, int, float, str, tuple, list or dict.
"""

from __future__ import annotations

from _weakref import ref

from .. import _core
from .._state import types
from .._state.errors import PACKAGE_FOLDER, exception_for, fault_of, message_of
from .._state.trees import as_node
from .._tracer import Array, AttachedFloat, AttachedText, Image, Tracer, Zero
from .ir import IR
from .tracing import Tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These are codes of NumPy's `dtype.kind`.
_OBJECT_AND_TEXT_KINDS = "OU"
_NUMBER_KINDS = "biuf"


def simplify(value: Any) -> object:
    """Returns what stands for an object in the engine, or the object itself if it is opaque."""
    if isinstance(value, types.AVal):
        return types.type_of_aval(value)
    if types.is_trace_type(type(value)):
        return value

    node = as_node(value)
    if node is not None:
        return node
    if hasattr(type(value), "_engine_type"):  # A schema stands for a value of its type.
        return value._engine_type()

    if isinstance(value, str):
        return str.__str__(value)  # For a member of an enum, `str` could give its name.
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    return _simplify_library_object(value)


def _simplify_library_object(value: Any) -> object:
    """Does the same for pandas, NumPy and `collections`, going by name so as to import none."""
    cls = type(value)
    if cls.__name__ == "Series" and hasattr(value, "tolist"):
        return value.tolist()
    if cls.__name__ == "ndarray" and value.dtype.kind in _OBJECT_AND_TEXT_KINDS:
        return value.tolist()
    if cls.__module__ == "collections" and isinstance(value, dict):
        return dict(value)

    is_numpy = cls.__module__ == "numpy" and hasattr(value, "dtype")
    if not is_numpy or value.dtype.kind not in _NUMBER_KINDS:
        return value
    if cls.__name__ != "ndarray":
        return value.item()
    from .._tracer.arrays import asarray

    return asarray(value)


def format_field(value: object, path: str, conversion: str, spec: str) -> str:
    """Returns the text for the field `{0<path>!<conversion>:<spec>}` of a template."""
    # An int or a str is opaque only if the engine could not take it, and a message must say why.
    if conversion == "r" and type(value) is int:
        return "an int past 64 bits"
    if conversion == "r" and type(value) is str:
        return "a text with a lone surrogate"

    field = f"0{path}!{conversion}" if conversion else f"0{path}"
    template = "{" + field + ":{1}}"
    text = template.format(value, spec)
    # The way through UTF-16 joins the pairs of surrogates, and replaces the lone ones.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def join_feedback(feedback: list[Any]) -> object:
    """Joins the feedback that meets at a value of a user's type."""
    aval = types.avalof(feedback[0])
    rule = types.find_rule(types.join_rules, type(aval))
    if rule is None:
        raise TypeError(f"feedback of {aval!r} meets here; see register_cotangent_accumulator")
    return rule(feedback, aval)


def make_zero(aval: object) -> object:
    """Returns the value that the zero of a user's type stands for."""
    rule = types.find_rule(types.zero_rules, type(aval))
    if rule is None:
        raise TypeError(f"{aval!r} has no zero; see register_zero")
    return rule(aval)


def call(function: Any, builder: _core.Builder | None, args: Any, params: dict[str, Any]) -> object:
    """Calls a rule or a callback for the engine. With a builder, it is traced into that."""
    if isinstance(function, ref):
        # A rule, which is held weakly, takes one tree and params. A callback takes a tuple's items.
        rule: Any = function()
        function = rule.trace
        args = (args, params)
    if builder is None:
        return function(*args)
    with Tracing(builder):
        return function(*args)


def describe(error: BaseException) -> tuple[int, str]:
    """Returns the fault and the message of the failure for an exception."""
    return fault_of(error), message_of(error)


def install() -> None:
    """Gives the extension these hooks, the classes of its handles, and the package's folder."""
    _core.set_hooks(
        simplify=simplify,
        type_of=types.type_of_host_object,
        format_field=format_field,
        join_feedback=join_feedback,
        make_zero=make_zero,
        call=call,
        describe=describe,
        exception=exception_for,
        attached_text=AttachedText,
        attached_float=AttachedFloat,
    )
    _core.set_handle_class(_core.KIND_BYTES, Image)
    _core.set_handle_class(_core.KIND_ARRAY, Array)
    _core.set_handle_class(_core.KIND_ZERO, Zero)
    _core.set_handle_class(_core.KIND_TYPE, types.Type)
    _core.set_handle_class(_core.KIND_PROGRAM, IR)
    _core.set_handle_class(_core.KIND_TRACER, Tracer)
    _core.set_handle_class(_core.KIND_HOLE, types.Hole)
    _core.set_package_folder(PACKAGE_FOLDER)
