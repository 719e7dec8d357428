"""Hands each equation of a jaxpr to its handler, and enters the control flow that has none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import jax.numpy as jnp
from jax.extend import source_info_util
from jax.extend.core import JaxprEqn, Literal

from .. import _core
from .._interpreting.base import InterpreterBase
from .._interpreting.contexts import NO_THREADING, Threading
from .._interpreting.dispatcher import HandlerResult
from .._state.errors import _add_source, exception_for
from .arrays import type_of
from .branches import enter_branches
from .calls import enter_checkpoint, enter_jit, enter_plain_call
from .contexts import mistake
from .loops import enter_scan, enter_while
from .programs import (
    describe,
    inner_equations,
    keep,
    primitives_in,
    source_of,
    stand_ins,
    sub_programs,
)
from .shards import enter_shard_map
from .staging import Site, Step
from .versions import PLAIN_CALLS, Aval, as_closed

_LOOPS = {"scan": enter_scan, "while": enter_while}

#: How each of JAX's primitives is entered, by its name. A custom derivative is not among them. It
#: would lose its rule, which knows nothing of a context or of what a handler has changed.
_CONTROL_FLOW: dict[str, Callable[[Site], HandlerResult]] = {
    "jit": enter_jit,
    "remat2": enter_checkpoint,
    "cond": enter_branches,
    "shard_map": enter_shard_map,
    **_LOOPS,
    **dict.fromkeys(PLAIN_CALLS, enter_plain_call),
}


# ---- One equation ----


def _can_stay(site: Site) -> bool:
    """Says whether entering would change nothing. JAX can then reuse what it has compiled."""
    dispatcher = site.interpreter.dispatcher
    if dispatcher.has_custom_matching_rule() or site.threading != NO_THREADING:
        return False
    if any(site.eqn.params.get("donated_invars", ())):  # The context may hold such an operand.
        return False

    inner = set().union(*map(primitives_in, sub_programs(site.eqn)))
    if any(primitive.name in _LOOPS for primitive in (site.eqn.primitive, *inner)):
        return False  # A loop pushes and pops the context.
    return not any(dispatcher._own_handler(primitive) for primitive in inner)


def enter(
    interpreter: InterpreterBase,
    ctx: Any,
    eqn: JaxprEqn,
    invals: Sequence[Any],
    threading: Threading = NO_THREADING,
) -> HandlerResult:
    """Applies an equation, and takes the context through its sub-programs."""
    if not sub_programs(eqn):
        return HandlerResult(ctx, keep(eqn, invals))

    rebuild = _CONTROL_FLOW.get(eqn.primitive.name)
    if rebuild is None:
        hidden = ((inner, stand_ins(inner)) for inner in inner_equations(eqn))
        interpreter._check_hidden(ctx, eqn, hidden, lambda: describe(eqn))
        return HandlerResult(ctx, keep(eqn, invals))

    def walker(program: Any) -> Step:
        return lambda start, args: interpret(interpreter, start, program, args)

    site = Site(interpreter, ctx, eqn, list(invals), threading, walker)
    if _can_stay(site):
        return HandlerResult(ctx, keep(eqn, invals))
    return rebuild(site)


def _with_dtype(value: Any, aval: Aval) -> Any:
    """A Python number has no dtype, and takes that of the result if that can hold it."""
    if type(value) not in (bool, int, float, complex) or not hasattr(aval, "dtype"):
        return value
    if jnp.issubdtype(aval.dtype, jnp.number) and jnp.result_type(value, aval.dtype) == aval.dtype:
        is_right_already = jnp.result_type(value) == aval.dtype
        return value if is_right_already else jnp.asarray(value, aval.dtype)
    return value


def _fits(value: Any, aval: Aval) -> bool:
    if not hasattr(aval, "dtype"):
        return True
    given = type_of(value)
    return given is not None and (given.shape, given.dtype) == (aval.shape, aval.dtype)


def _checked_results(eqn: JaxprEqn, outvals: list[Any]) -> list[Any]:
    if len(outvals) != len(eqn.outvars):
        raise mistake(
            f"the handler of {eqn.primitive} must give a context and {len(eqn.outvars)} results, "
            f"not {outvals}"
        )
    results = []
    for variable, outval in zip(eqn.outvars, outvals, strict=True):
        if getattr(outval, "aval", None) is variable.aval:  # JAX has one object for each type.
            results.append(outval)
            continue
        result = _with_dtype(outval, variable.aval)
        if _fits(result, variable.aval):
            results.append(result)
            continue
        wanted = variable.aval.str_short()
        given = type_of(outval)
        shown = repr(outval) if given is None else given.str_short()
        message = f"the handler of {eqn.primitive} must give {wanted}, not {shown}"
        # It is a `TypeError`, as the engine's is, and a `ValueError`, as slub's is.
        raise exception_for(_core.FAULT_VALUE, message, reason=_core.REASON_WRONG_TYPE)
    return results


def _handle(
    interpreter: InterpreterBase, ctx: Any, eqn: JaxprEqn, invals: list[Any]
) -> tuple[Any, Sequence[Any]]:
    handler = interpreter._find_handler(ctx, eqn, invals)
    if handler is None:
        return enter(interpreter, ctx, eqn, invals)

    ctx, outvals = interpreter._call_handler(handler, ctx, eqn, invals)
    return ctx, _checked_results(eqn, outvals)


def _handle_in_place(
    interpreter: InterpreterBase, ctx: Any, eqn: JaxprEqn, invals: list[Any], names: Any
) -> tuple[Any, Sequence[Any]]:
    """What the handler binds gets the old equation's line, as does an error."""
    try:
        with source_info_util.user_context(eqn.source_info.traceback, name_stack=names):
            return _handle(interpreter, ctx, eqn, invals)
    except Exception as error:
        _add_source(error, source_of(eqn))
        raise


# ---- A whole program ----


def _surroundings(eqn: JaxprEqn) -> tuple[Any, Any]:
    return eqn.ctx, eqn.source_info.name_stack


def interpret(
    interpreter: InterpreterBase, ctx: Any, program: Any, args: Sequence[Any]
) -> tuple[list[Any], Any]:
    """Applies a jaxpr to `args` through an interpreter, and returns `(results, ctx)`."""
    closed = as_closed(program)
    jaxpr = closed.jaxpr
    if len(args) != len(jaxpr.invars):
        raise TypeError(f"this jaxpr takes {len(jaxpr.invars)} arguments, not {len(args)}")
    values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*closed.consts, *args], strict=True))

    def read(atoms: Sequence[Any]) -> list[Any]:
        return [atom.val if isinstance(atom, Literal) else values[atom] for atom in atoms]

    # What a handler binds gets the old equation's settings and names. Neighbours mostly share them.
    outer_names = source_info_util.current_name_stack()
    for (settings, own_names), neighbours in groupby(jaxpr.eqns, key=_surroundings):
        names = outer_names + own_names
        with settings.manager:
            for eqn in neighbours:
                ctx, outvals = _handle_in_place(interpreter, ctx, eqn, read(eqn.invars), names)
                values.update(zip(eqn.outvars, outvals, strict=True))
    return read(jaxpr.outvars), ctx
