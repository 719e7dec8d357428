"""The default handlers of `sennit.interpreter`. Each keeps its equation."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _core
from ._arrays import dtype_of, shape_of
from ._program import IREqn
from ._types import Type, tree_map
from ._values import NUMBERS
from .interpreter import HandlerResult, Interpreter, contains_subjaxprs

Pairwise = Callable[[Any, Any], Any]


class ScanSemantics(enum.Enum):
    """Whether the leaves that a scan's body adds are carried from step to step, or stacked."""

    CARRY = "carry"
    RESULT = "result"


@dataclasses.dataclass(frozen=True)
class Uninitialized:
    """Stands for a leaf that a loop's body adds, which the initializer must give a first value.

    The dtype of what is no number is `str`, or `object`.
    """

    shape: tuple[int, ...]
    dtype: Any


def _sentinel(leaf: Any) -> Any:
    if not isinstance(leaf, Type):
        return leaf
    other = str if leaf == _core.type_of("") else object
    return _core.opaque(
        Uninitialized(shape_of(leaf), dtype_of(leaf) if _core.tag(leaf) in NUMBERS else other)
    )


def _initialized(initializer: Pairwise, entry: Any, types: Any) -> Any:
    """The engine takes a type for a leaf that is still unset."""
    context = initializer(entry, tree_map(_sentinel, types))
    return tree_map(lambda x: _core.type_of(x) if isinstance(x, Uninitialized) else x, context)


def _loop(initializer: Pairwise | None, updater: Pairwise | None, stacked: Any) -> tuple[Any, ...]:
    return (
        initializer and (lambda args, _: _initialized(initializer, *args)),
        updater and (lambda args, _: updater(*args)),
        stacked,
        None,
    )


def default_primitive_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Leaves the context alone, and enters no sub-program."""
    if not contains_subjaxprs(eqn):
        return HandlerResult(ctx, interpreter._copy(eqn, invals))
    if eqn.prim.name.endswith((".push", ".pull_fwd", ".pull_bwd")):
        return interpreter._enter(ctx, eqn, invals)
    tree, params = eqn.arguments(invals)
    return HandlerResult(
        ctx, _core.flatten_as(_core.shape(eqn.out_ir_tree), eqn.bind(tree, **params))
    )


def default_jit_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Goes on into the function that is called."""
    return interpreter._enter(ctx, eqn, invals)


def default_map_handler(
    interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: Sequence[Any]
) -> HandlerResult:
    """Gives each row its own context. If they change it, each leaf becomes a list, by row."""
    return interpreter._enter(ctx, eqn, invals)


def default_cond_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: IREqn,
    invals: Sequence[Any],
    *,
    combiner: Callable[[list[Any]], Any] | None = None,
) -> HandlerResult:
    """Gives the context of the branch that is taken. All must give one structure, unless
    `combiner(contexts)` gives one for all; a branch then has zeros for the leaves that it lacks."""
    combine = None if combiner is None else lambda args, _: combiner(*args)
    return interpreter._enter(ctx, eqn, invals, None, None, None, combine)


def default_while_handler(
    interpreter: Interpreter,
    ctx: Any,
    eqn: IREqn,
    invals: Sequence[Any],
    *,
    initializer: Pairwise | None = None,
    updater: Pairwise | None = None,
) -> HandlerResult:
    """Carries the context through the loop, whose condition must leave it alone.

    `initializer(entry, sentinel)` sets the leaves that the body adds; by default to zeros. With
    `updater(running, newest)`, each step starts from the entry's context and is folded in.
    """
    return interpreter._enter(ctx, eqn, invals, *_loop(initializer, updater, None))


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
    """Like `default_while_handler`. With `RESULT`, for the whole context or for the fields that a
    dict names, the leaves that the body adds are stacked, and the entry's stay as they were."""
    stacked: Any = threading is ScanSemantics.RESULT
    if isinstance(threading, Mapping):
        stacked = [name for name, choice in threading.items() if choice is ScanSemantics.RESULT]
    return interpreter._enter(ctx, eqn, invals, *_loop(initializer, updater, stacked))


__all__ = [
    "ScanSemantics", "Uninitialized", "default_cond_handler", "default_jit_handler",
    "default_map_handler", "default_primitive_handler", "default_scan_handler",
    "default_while_handler",
]  # fmt: skip
