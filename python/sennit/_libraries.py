"""Finds out whether a function is written with sennit or with JAX, and traces it with that one.

A function does not say. Its arguments, the context and the dispatcher's keys suggest which library
to try first, and that trace is given up as soon as the function uses the other library. A function
that uses both is traced with sennit, under which JAX simply computes, and gets a warning.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from ._interpreting import engine
from ._interpreting.base import InterpreterBase
from ._interpreting.names import is_jax_primitive
from ._primitive import Interpreter, Prim, active_interpreter
from ._state.blocks import Block
from ._tracer import Operand

_OLDEST_JAX = (0, 7, 1)

_MIXED_NOTE = (
    "This function mixes sennit with JAX, and neither can compute with the other's traced values. "
    "Write it with one of them, and give it that one's arrays."
)


class TracedCall(Protocol):
    """One call of a function, as a program of either library."""

    def reinterpret(self, interpreter: InterpreterBase, ctx: Any) -> Any:
        """Runs the call through an interpreter, and returns `(result, ctx)`."""


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


# ---- Noticing a library ----


class _SennitUsed(BaseException):
    """Ends a trace with the wrong library. It is no `Exception`, which the function might catch."""


class _JaxUsed(BaseException):
    """The same, for the other library."""


class _Stopper(Interpreter):
    """Stops at the first of sennit's primitives, before a model is asked or a tool is called."""

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        raise _SennitUsed


def _without_sennit() -> AbstractContextManager[None]:
    return Block(None, (active_interpreter, lambda _: _Stopper()))


def _without_jax() -> AbstractContextManager[None]:
    from . import _jax

    def stop(_: str) -> None:
        raise _JaxUsed

    return _jax.watch_primitives(stop)


def _starts_with_jax(call: Call) -> bool:
    """Runs a function on its own arguments, up to its first primitive."""
    try:
        with _without_sennit(), _without_jax():
            call.function(*call.args, **call.kwargs)
    except _JaxUsed:
        return True
    except (_SennitUsed, Exception):
        return False
    return False


def _was_refused_by_sennit(error: TypeError) -> bool:
    """Says whether one of sennit's operations has raised, which then got no value of its own."""
    modules = _modules_in_traceback(error)
    return modules[-1].startswith(("sennit.numpy", "sennit._tracer", "sennit._ops"))


def _was_refused_by_jax(error: Exception) -> bool:
    # By default JAX takes its frames out of a traceback, and leaves a note that says so.
    has_note = "JAX has removed" in str(getattr(error, "__notes__", ""))
    return has_note or any(name.startswith("jax.") for name in _modules_in_traceback(error))


def _modules_in_traceback(error: Exception) -> list[str]:
    import traceback

    frames = traceback.walk_tb(error.__traceback__)
    return [frame.f_globals.get("__name__", "") for frame, _ in frames]


# ---- Tracing with one library ----


def _trace_with_jax(call: Call) -> TracedCall:
    from . import _jax

    try:
        with _without_sennit():
            return _jax.trace_call(*call)
    except TypeError as error:
        if _was_refused_by_sennit(error):
            error.add_note(_MIXED_NOTE)
        raise


def _trace_with_sennit(call: Call) -> tuple[engine.TracedCall, list[str]]:
    """Returns the traced call, and the names of the primitives that JAX has computed meanwhile."""
    from . import _jax

    computed: list[str] = []
    try:
        with _jax.watch_primitives(computed.append):
            return engine.trace_call(*call), computed
    except Exception as error:
        if computed or _was_refused_by_jax(error):
            error.add_note(_MIXED_NOTE)
        raise


def _warn_if_mixed(interpreter: InterpreterBase, computed_by_jax: list[str]) -> None:
    if computed_by_jax:
        interpreter._warn(
            "this function mixes sennit with JAX, and no handler sees what JAX computes in it, "
            f"starting with {computed_by_jax[0]}"
        )


# ---- Trying one, and then the other ----


def _trace_as_sennits(call: Call, interpreter: InterpreterBase) -> TracedCall:
    traced, computed_by_jax = _trace_with_sennit(call)
    _warn_if_mixed(interpreter, computed_by_jax)
    return traced


def _try_jax_first(call: Call, interpreter: InterpreterBase) -> TracedCall:
    from . import _jax

    try:
        return _trace_with_jax(call)
    except _SennitUsed:
        pass
    except _jax.NeedsConcreteValue as error:
        # A function of sennit's may start by having JAX compute a number.
        try:
            traced, computed_by_jax = _trace_with_sennit(call)
        except Exception:
            raise error from None
        if not traced.program.ir_eqns:
            raise
        _warn_if_mixed(interpreter, computed_by_jax)
        return traced
    return _trace_as_sennits(call, interpreter)


def _try_sennit_first(call: Call, interpreter: InterpreterBase) -> TracedCall:
    from . import _jax

    try:
        with _without_jax():
            return engine.trace_call(*call)
    except _JaxUsed:
        pass
    except Exception:
        # NumPy's arrays have become our traced values, which a function of JAX's cannot take.
        has_arrays = any(hasattr(leaf, "dtype") for leaf in _jax.leaves((call.args, call.kwargs)))
        if not has_arrays or not _starts_with_jax(call):
            raise
    return _try_jax_first(call, interpreter)


def trace(call: Call, interpreter: InterpreterBase, ctx: Any) -> TracedCall:
    """Traces a call with the library that its function is written with."""
    if sys.modules.get("jax") is None:
        traced = engine.trace_call(*call)
        if sys.modules.get("jax") is None:  # The function itself may have imported it.
            return traced

    if getattr(sys.modules["jax"], "__version_info__", ()) < _OLDEST_JAX:
        interpreter._warn("no handler sees what JAX computes, unless it is 0.7.1 or later")
        return engine.trace_call(*call)

    from . import _jax

    arguments = _jax.leaves((call.args, call.kwargs))
    if any(isinstance(leaf, Operand) for leaf in arguments):
        return _trace_as_sennits(call, interpreter)

    has_jax_array = any(map(_jax.is_array, [*arguments, *_jax.leaves(ctx)]))
    if has_jax_array or any(map(is_jax_primitive, interpreter.dispatcher._handlers)):
        return _try_jax_first(call, interpreter)
    return _try_sennit_first(call, interpreter)
