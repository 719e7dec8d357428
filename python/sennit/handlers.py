"""The default handlers of `sennit.interpreter`. Each keeps its equation, be it sennit's or JAX's.

A handler of your own can call one to do the usual work. Each takes the handler's four arguments,
and returns a `HandlerResult`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._interpreting import engine
from ._interpreting.contexts import (
    NO_THREADING,
    Pairwise,
    ScanSemantics,
    Threading,
    Uninitialized,
    stacked_fields,
)
from ._program.equation import IREqn
from .interpreter import HandlerResult, Interpreter


def _enter(
    interpreter: Interpreter,
    ctx: Any,
    eqn: Any,
    invals: Sequence[Any],
    threading: Threading = NO_THREADING,
) -> HandlerResult:
    if isinstance(eqn, IREqn):
        return engine.enter(interpreter, ctx, eqn, invals, threading)

    from . import _jax

    return _jax.enter(interpreter, ctx, eqn, invals, threading)


def default_primitive_handler(
    interpreter: Interpreter, ctx: Any, eqn: Any, invals: Sequence[Any]
) -> HandlerResult:
    """Records the equation as it is. It leaves the context alone, and enters no sub-program."""
    if isinstance(eqn, IREqn):
        return HandlerResult(ctx, engine.keep(eqn, invals))

    from . import _jax

    return HandlerResult(ctx, _jax.keep(eqn, invals))


def default_jit_handler(
    interpreter: Interpreter, ctx: Any, eqn: Any, invals: Sequence[Any]
) -> HandlerResult:
    """Records a call, and takes the context through the function that is called."""
    return _enter(interpreter, ctx, eqn, invals)


def default_checkpoint_handler(
    interpreter: Interpreter, ctx: Any, eqn: Any, invals: Sequence[Any]
) -> HandlerResult:
    """Records a `jax.checkpoint` with its policy, and takes the context through its function."""
    return _enter(interpreter, ctx, eqn, invals)


def default_map_handler(
    interpreter: Interpreter, ctx: Any, eqn: Any, invals: Sequence[Any]
) -> HandlerResult:
    """Records a map, and gives each row its own context.

    If the rows change the context, each of its leaves becomes a list, by row.
    """
    return _enter(interpreter, ctx, eqn, invals)


def default_shard_map_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: Any,
    invals: Sequence[Any],
    *,
    declare_ctx_in_specs: Callable[[Any], Any] | None = None,
    declare_ctx_out_specs: Callable[[Any], Any] | None = None,
    reduce_ctx: Callable[[Any], Any] | None = None,
) -> HandlerResult:
    """Records a `jax.shard_map`, in which each shard starts from the whole context.

    A leaf that may then differ between the shards gains a first axis, with a row for each shard.

    Each option is a function of a context. `reduce_ctx` runs at the end of each shard, and returns
    a context that is alike in all of them. The other two return a `PartitionSpec`, or a context of
    them, which says how the leaves are split on the way in, or joined on the way out.
    """
    options = Threading(
        declare_in_specs=declare_ctx_in_specs,
        declare_out_specs=declare_ctx_out_specs,
        reduce=reduce_ctx,
    )
    return _enter(interpreter, ctx, eqn, invals, options)


def default_cond_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: Any,
    invals: Sequence[Any],
    *,
    combiner: Callable[[list[Any]], Any] | None = None,
) -> HandlerResult:
    """Records a switch, whose new context is that of the branch which is taken.

    All the branches must give contexts of one structure, unless `combiner(contexts)` gives one for
    all of them. A branch then has zeros for the leaves that it lacks.
    """
    return _enter(interpreter, ctx, eqn, invals, Threading(combiner=combiner))


def default_while_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: Any,
    invals: Sequence[Any],
    *,
    initializer: Pairwise | None = None,
    updater: Pairwise | None = None,
) -> HandlerResult:
    """Records a loop, and carries the context through it. The condition must leave that alone.

    `initializer(entry, sentinel)` sets the leaves that the body adds, which by default start as
    zeros. Its `entry` is the context from before `push`. With `updater(running, newest)`, each step
    starts from the pushed context, and what it gives is folded into the running one.
    """
    return _enter(interpreter, ctx, eqn, invals, Threading(initializer, updater))


def default_scan_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: Any,
    invals: Sequence[Any],
    *,
    threading: ScanSemantics | Mapping[str, ScanSemantics] = ScanSemantics.CARRY,
    initializer: Pairwise | None = None,
    updater: Pairwise | None = None,
) -> HandlerResult:
    """Records a scan, as `default_while_handler` does a loop.

    `threading` is one choice for the whole context, or a dict of them by field. Where it is
    `RESULT`, the leaves that the body adds are stacked, and the entry's stay as they were.
    """
    options = Threading(initializer, updater, stacked_fields(threading))
    return _enter(interpreter, ctx, eqn, invals, options)


__all__ = [
    "ScanSemantics", "Uninitialized", "default_checkpoint_handler", "default_cond_handler",
    "default_jit_handler", "default_map_handler", "default_primitive_handler",
    "default_scan_handler", "default_shard_map_handler", "default_while_handler",
]  # fmt: skip
