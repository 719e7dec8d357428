"""The default handlers of `sennit.interpreter`. Each keeps its equation.

A handler of your own can call one to do the usual work. Each takes the handler's four arguments,
and returns a `HandlerResult`.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core
from ._program import IREqn
from ._state.trees import flatten_like, map_leaves
from ._state.types import NUMBER_TAGS, Type
from ._tracer.arrays import dtype_of, shape_of
from .interpreter import HandlerResult, Interpreter, contains_subjaxprs

Pairwise = Callable[[Any, Any], Any]

# The name of an equation that calls a rule of a host primitive or a custom function ends so.
_RULE_SUFFIXES = (".push", ".pull_fwd", ".pull_bwd")


class ScanSemantics(enum.Enum):
    """Says what becomes of the leaves that a scan's body adds to the context.

    With `CARRY` they go from step to step, and with `RESULT` those of all the steps are stacked.
    """

    CARRY = "carry"
    RESULT = "result"


@dataclasses.dataclass(frozen=True)
class Uninitialized:
    """Stands for a leaf that a loop's body adds, which the initializer must give a first value.

    It has the leaf's `shape` and `dtype`. The dtype of a text is `str`, and that of anything else
    that is no number is `object`.
    """

    shape: tuple[int, ...]
    dtype: Any


def _dtype_for_sentinel(leaf_type: Type) -> Any:
    if _core.type_tag(leaf_type) in NUMBER_TAGS:
        return dtype_of(leaf_type)
    if leaf_type == _core.type_of(""):
        return str
    return object


def _sentinel_if_type(leaf: Any) -> Any:
    if not isinstance(leaf, Type):
        return leaf
    return _core.opaque(Uninitialized(shape_of(leaf), _dtype_for_sentinel(leaf)))


def _type_if_sentinel(leaf: Any) -> Any:
    return _core.type_of(leaf) if isinstance(leaf, Uninitialized) else leaf


def _initialize(initializer: Pairwise, entry: Any, with_types: Any) -> Any:
    """Calls a user's initializer, which sees a sentinel where the engine has a leaf's type."""
    initialized = initializer(entry, map_leaves(_sentinel_if_type, with_types))
    return map_leaves(_type_if_sentinel, initialized)


def _loop_threading(initializer: Pairwise | None, updater: Pairwise | None) -> _core.Threading:
    if initializer is None:
        return {"updater": updater}
    return {"initializer": functools.partial(_initialize, initializer), "updater": updater}


def default_primitive_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Records the equation as it is. It leaves the context alone, and enters no sub-program."""
    if not contains_subjaxprs(eqn):
        return HandlerResult(ctx, interpreter._copy_equation(eqn, invals))
    if eqn.prim.name.endswith(_RULE_SUFFIXES):
        return interpreter._enter_equation(ctx, eqn, invals)

    tree, params = eqn.arguments(invals)
    result = eqn.bind(tree, **params)
    return HandlerResult(ctx, flatten_like(eqn.out_ir_tree, result))


def default_jit_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Records a call, and takes the context through the function that is called."""
    return interpreter._enter_equation(ctx, eqn, invals)


def default_map_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Records a map, and gives each row its own context.

    If the rows change the context, each of its leaves becomes a list, by row.
    """
    return interpreter._enter_equation(ctx, eqn, invals)


def default_cond_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: IREqn,
    invals: Sequence[Any],
    *,
    combiner: Callable[[list[Any]], Any] | None = None,
) -> HandlerResult:
    """Records a switch, whose new context is that of the branch which is taken.

    All the branches must give contexts of one structure, unless `combiner(contexts)` gives one for
    all of them. A branch then has zeros for the leaves that it lacks.
    """
    return interpreter._enter_equation(ctx, eqn, invals, {"combiner": combiner})


def default_while_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: IREqn,
    invals: Sequence[Any],
    *,
    initializer: Pairwise | None = None,
    updater: Pairwise | None = None,
) -> HandlerResult:
    """Records a loop, and carries the context through it. The condition must leave that alone.

    `initializer(entry, sentinel)` sets the leaves that the body adds, which by default start as
    zeros. With `updater(running, newest)`, each step starts from the entry's context, and what it
    gives is folded into the running one.
    """
    return interpreter._enter_equation(ctx, eqn, invals, _loop_threading(initializer, updater))


def default_scan_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: IREqn,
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
    options = _loop_threading(initializer, updater)
    if isinstance(threading, Mapping):
        options["stacked"] = [
            field for field, choice in threading.items() if choice is ScanSemantics.RESULT
        ]
    else:
        options["stacked"] = threading is ScanSemantics.RESULT
    return interpreter._enter_equation(ctx, eqn, invals, options)


__all__ = [
    "ScanSemantics", "Uninitialized", "default_cond_handler", "default_jit_handler",
    "default_map_handler", "default_primitive_handler", "default_scan_handler",
    "default_while_handler",
]  # fmt: skip
