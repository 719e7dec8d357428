"""Takes an interpreter through sennit's programs. The engine walks them, and calls back here."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._primitive import Prim, prim_for
from .._program import IR, build
from .._program.equation import HeldEquation, IREqn
from .._program.tracing import Tracing
from .._state.blocks import tag
from .._state.context import context
from .._state.trees import flatten_like, map_leaves, registered_nodes
from .._state.types import NUMBER_TAGS, Type
from .._tracer import Array, Operand, Tracer
from .._tracer.arrays import dtype_of, shape_of
from .base import InterpreterBase
from .contexts import NO_THREADING, Pairwise, Threading, Uninitialized, pop, push
from .dispatcher import HandlerResult

# The name of an equation that calls a rule of a host primitive or a custom function ends so.
_RULE_SUFFIXES = (".push", ".pull_fwd", ".pull_bwd")

# Their instances never change, and come back from the engine as they went in.
_PLAIN_LEAF_CLASSES = frozenset({Tracer, Array, str, int, float, bool, type(None)})


def _current_builder() -> _core.Builder:
    tracing = context.get().tracing
    if tracing is None:
        raise TypeError("this is for a handler to call, while reinterpret runs it")
    return tracing.builder


# ---- What no handler sees ----


def sub_programs(eqn: IREqn) -> list[IR]:
    return [leaf for leaf in _core.leaves(eqn.params) if isinstance(leaf, IR)]


def _inner_equations(eqn: IREqn) -> Iterator[tuple[IREqn, list[Any]]]:
    """Yields the equations of the sub-programs, at any depth, each with its `invars`."""
    for program in sub_programs(eqn):
        for inner in program.ir_eqns:
            yield inner, inner.invars
            yield from _inner_equations(inner)


def _describe(eqn: IREqn) -> str:
    return f"{eqn.prim} (traced at {eqn.source})" if eqn.source else str(eqn.prim)


def _hides_equations(prim: Prim) -> bool:
    """A user's rules know nothing of a context, so the engine does not enter what has any."""
    return bool(prim._rules) or prim.name.endswith(_RULE_SUFFIXES)


def _check_hidden(interpreter: InterpreterBase, ctx: Any, eqn: IREqn) -> None:
    if _hides_equations(eqn.prim):
        interpreter._check_hidden(ctx, eqn, _inner_equations(eqn), lambda: _describe(eqn))


def _is_known_key(key: Hashable) -> bool:
    if isinstance(key, str):
        return _core.prim_find(key) is not None
    return isinstance(key, Prim)


# ---- What the engine calls ----


class _Walk:
    """Hands the equations of one walk to an interpreter's handlers."""

    def __init__(self, interpreter: InterpreterBase) -> None:
        self._interpreter = interpreter
        self._edition = interpreter.dispatcher._edition
        #: Tells whether `handle` may have anything to do at an equation of a primitive.
        self.wants = functools.cache(functools.partial(_may_want, interpreter))

    def handle(
        self, ctx: Any, equation: tuple[_core.Reference, _core.Handle], invals: list[Any]
    ) -> tuple[Any, list[Any]] | None:
        """Returns what the equation's handler gives, or None to have the equation kept."""
        interpreter = self._interpreter
        eqn = HeldEquation(*equation)
        handler = interpreter._find_handler(ctx, eqn, invals)
        if handler is None:
            _check_hidden(interpreter, ctx, eqn)
            return None

        tags = _core.eqn_tags(eqn._reference)
        if tags:
            with tag(*tags):
                ctx, outvals = interpreter._call_handler(handler, ctx, eqn, invals)
        else:  # Most equations have none, and a block takes time.
            ctx, outvals = interpreter._call_handler(handler, ctx, eqn, invals)

        # The handler may have registered others.
        if interpreter.dispatcher._edition is not self._edition:
            self._edition = interpreter.dispatcher._edition
            self.wants.cache_clear()
        return _box(ctx), outvals


def _may_want(interpreter: InterpreterBase, reference: _core.Reference) -> bool:
    prim = prim_for(reference)
    return interpreter.dispatcher._may_match(prim) or _hides_equations(prim)


def _is_unchanged_by_conversion(ctx: Any) -> bool:
    """Says whether a context is a frozen dataclass whose data are all plain leaves."""
    options = getattr(type(ctx), "__dataclass_params__", None)
    rules = registered_nodes.get(type(ctx))
    if options is None or rules is None or not options.frozen:
        return False
    children, _, _ = rules.flatten(ctx)
    return _PLAIN_LEAF_CLASSES.issuperset(map(type, children))


def _box(ctx: Any) -> Any:
    """Saves a context from being converted for each handler, if no handler could tell.

    Converting takes longer than most handlers. But it gives each its own copy to change in place.
    """
    if _is_unchanged_by_conversion(ctx):
        return _core.opaque(ctx)
    return ctx


def _unbox(ctx: Any) -> Any:
    """The box is gone when a context gets here, and what is returned is converted."""
    return ctx


def _callbacks(interpreter: InterpreterBase) -> _core.InterpreterCallbacks:
    walk = _Walk(interpreter)
    return {
        "wants": walk.wants,
        "handle": walk.handle,
        "push": push,
        "pop": pop,
        "mismatch": interpreter._report_mismatch,
        "unbox": _unbox,
    }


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


def _threading_record(threading: Threading) -> _core.Threading:
    record: _core.Threading = {
        "updater": threading.updater,
        "stacked": threading.stacked,
        "combiner": threading.combiner,
    }
    if threading.initializer is not None:
        record["initializer"] = functools.partial(_initialize, threading.initializer)
    return record


# ---- One equation ----


def _is_the_engines(eqn: IREqn) -> bool:
    """The engine knows nothing of an equation that a handler has made, or changed by `using`."""
    return isinstance(eqn, HeldEquation) and not eqn._changes


def _could_be_entered(eqn: IREqn) -> bool:
    has_sub_programs = _core.eqn_has_sub_programs(eqn._reference)
    return has_sub_programs and not eqn.prim.name.endswith(_RULE_SUFFIXES)


def keep(eqn: IREqn, invals: Sequence[Any]) -> list[Any]:
    """Records an equation as it is, with no handler for what is inside it."""
    if not _is_the_engines(eqn) or _could_be_entered(eqn):
        tree, params = eqn.arguments(invals)
        return flatten_like(eqn.out_ir_tree, eqn.bind(tree, **params))

    # The engine has nothing to enter here, so it needs neither context nor handlers.
    builder = _current_builder()
    _, outvals = _core.interpret_equation(builder, None, None, eqn._reference, list(invals), None)
    return list(outvals)


def enter(
    interpreter: InterpreterBase,
    ctx: Any,
    eqn: IREqn,
    invals: Sequence[Any],
    threading: Threading = NO_THREADING,
) -> HandlerResult:
    """Records an equation, and takes the context through its sub-programs."""
    builder = _current_builder()
    if not _is_the_engines(eqn):
        raise TypeError(
            f"this {eqn.prim} has been changed, so it cannot be entered; trace a function that "
            "binds it, and give that program to the `interpret` of an interpreter"
        )
    _check_hidden(interpreter, ctx, eqn)
    options = _threading_record(threading)
    with Tracing(builder):
        ctx, outvals = _core.interpret_equation(
            builder, _callbacks(interpreter), ctx, eqn._reference, list(invals), options
        )
    return HandlerResult(ctx, list(outvals))


# ---- A whole program ----


def interpret(
    interpreter: InterpreterBase, ctx: Any, program: IR, args: tuple[Any, ...]
) -> tuple[Any, Any]:
    """Records a program on `args`, and returns `(result, ctx)`."""
    builder = _current_builder()
    with Tracing(builder):  # No block around this call holds for the handlers.
        return _core.interpret(builder, _callbacks(interpreter), ctx, program, args)


def reinterpret(interpreter: InterpreterBase, program: IR, example_context: Any) -> IR:
    """Returns the program `(ctx, *args) -> (result, ctx)`."""
    interpreter._check_keys("sennit", _is_known_key)
    return _core.reinterpret(program, _callbacks(interpreter), example_context)


class TracedCall(NamedTuple):
    """One call of a function, as a program of the arrays among its arguments."""

    program: IR
    arrays: tuple[Any, ...]

    def reinterpret(self, interpreter: InterpreterBase, ctx: Any) -> Any:
        """Runs the call through an interpreter, and returns `(result, ctx)`."""
        interpreter._check_keys("sennit", _is_known_key)

        def with_context(*traced: Any) -> tuple[Any, Any]:
            return interpret(interpreter, ctx, self.program, traced)

        return build(with_context, self.arrays).call(*self.arrays)


def trace_call(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> TracedCall:
    """Traces the arrays among the arguments, and leaves the others as they are."""
    shape = _core.shape((args, kwargs))
    leaves = _core.leaves((args, kwargs))
    arrays = tuple(leaf for leaf in leaves if isinstance(leaf, Operand))

    def call_on_arrays(*traced: Any) -> Any:
        remaining = iter(traced)
        merged = [next(remaining) if isinstance(leaf, Operand) else leaf for leaf in leaves]
        traced_args, traced_kwargs = _core.unflatten(shape, merged)
        return function(*traced_args, **traced_kwargs)

    return TracedCall(build(call_on_arrays, arrays), arrays)
