"""Traces the functions that control flow takes, and makes their types agree.

The engine wants one type from all the branches of a switch, and a loop's state of one type at every
step. A Python function may give a list of two items for a list of one, so types are widened here.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import bind, built_in
from .._program import IR, build
from .._state.errors import ArgumentTypeError, Error
from .._state.types import Type, expand_tree_type, new_type
from .._tracer import Tracer, unpack_p

Body = Callable[..., Any] | IR

# A loop's state whose type has been widened so often counts as one that never settles.
_MOST_WIDENINGS = 8


def as_function(body: Body) -> Callable[..., Any]:
    """Returns a function for a body, which may be a program."""
    if isinstance(body, IR):
        return body.call
    if not callable(body):
        raise ArgumentTypeError(f"expected a function or an IR, got {body!r}")
    return body


def as_program(body: Body, examples: tuple[Any, ...]) -> IR:
    """Returns a program for a body, which is traced on the examples if it is a function."""
    if isinstance(body, IR):
        return body
    return build(as_function(body), examples)


def keys_of_partial_result(ir: IR) -> dict[str, Any] | None:
    """Returns the hint for each key, if a program's result is one dict that may lack some."""
    hint = ir._reader.hint if hasattr(ir, "_reader") else None
    return hint.__annotations__ if hasattr(hint, "__required_keys__") else None


def with_known_keys(result: Any, programs: list[IR]) -> Any:
    """Returns what one of some programs gave. If all give one kind of partial dict, it stays so."""
    keys = keys_of_partial_result(programs[0]) if programs else None
    if keys is None or any(keys_of_partial_result(other) != keys for other in programs):
        return result
    return programs[0]._read(result)


def pack(tree: Any) -> Any:
    """Returns a tree as one traced value, so that a list of them is not a tree of lists."""
    if _core.type_tag(tree) != _core.TYPE_TREE or isinstance(tree, Tracer):
        return tree
    return bind(built_in("pack"), tree, {})


def item_type(items: Any) -> Type:
    """Returns the type of the items of a list, or of the rows of an array."""
    tag = _core.type_tag(items)
    detail = _core.type_detail(items)
    if tag == _core.TYPE_ANY:
        return new_type(_core.TYPE_ANY)
    if tag == _core.TYPE_LIST:
        list_item_type: Type = detail
        return list_item_type
    if tag == _core.TYPE_TREE and isinstance(detail, (list, tuple)):
        return _common_type(list(detail))
    if tag == _core.TYPE_ARRAY:
        cell_type, *sizes = detail
        if sizes:
            return new_type(_core.TYPE_ARRAY, (cell_type, *sizes[1:]))
    raise TypeError(f"expected a list or an array, got {_core.type_of(items)!r}")


def _common_type(types: list[Type]) -> Type:
    """Returns a type that all the items of a Python list fit, or raises."""
    if not types:
        return new_type(_core.TYPE_ANY)
    list_type = _core.unify(types, new_type(_core.TYPE_LIST, types[0]))
    return _core.type_detail(list_type) or new_type(_core.TYPE_ANY)


def _try_to_unify(left: Any, right: Any) -> Type | None:
    try:
        wider: Type = _core.unify(left, right)
    except Error:
        return None
    return wider


def _widen(tree: Any, wanted: Type) -> Any:
    """Returns the tree as one of a wider type: a Python list may become one traced list."""
    types = expand_tree_type(wanted)
    shape = _core.shape(types)
    parts = _core.flatten_as(shape, tree)

    leaves = []
    for part, leaf_type in zip(parts, _core.leaves(types), strict=True):
        if _core.type_of(part) == leaf_type:
            leaves.append(part)
        else:
            leaves.append(bind(unpack_p, part, {"types": leaf_type}))
    return _core.unflatten(shape, leaves)


def _widen_result(ir: IR, wanted: Type, examples: tuple[Any, ...]) -> IR:
    if _core.type_of(_core.ir_outputs(ir)) == wanted:
        return ir
    return build(lambda *args: _widen(ir.call(*args), wanted), examples)


def trace_branches(bodies: list[Body], examples: tuple[Any, ...]) -> list[IR]:
    """Returns a program for each branch of a switch, with one type of result if there can be."""
    programs = [as_program(body, examples) for body in bodies]
    if all(isinstance(body, IR) for body in bodies):
        return programs

    first, *others = programs
    wanted: Type = _core.type_of(_core.ir_outputs(first))
    for program in others:
        wider = _try_to_unify(wanted, _core.ir_outputs(program))
        if wider is None:
            return programs  # The engine says how they differ, when it gets them.
        wanted = wider
    return [_widen_result(program, wanted, examples) for program in programs]


def _trace_step(
    step: Callable[..., Any], state_type: Type, other_types: tuple[Any, ...]
) -> tuple[IR, Type | None]:
    """Traces one step. Also returns a type that fits the state before and after it, if any does."""
    wider: Type | None = None

    def body(*args: Any) -> tuple[Any, Any]:
        nonlocal wider
        state, output = step(*args)
        wider = _try_to_unify(state_type, state)
        if wider == state_type:
            state = _widen(state, state_type)
        return state, output

    ir = build(body, (expand_tree_type(state_type), *other_types))
    return ir, wider


def trace_loop_step(step: Callable[..., Any], state: Any, *other_types: Any) -> tuple[IR, Any]:
    """Traces `step(state, *others) -> (state, output)` until the type of the state holds.

    Returns the program, and the first state as a value of that type.
    """
    state_type: Type = _core.type_of(state)
    for _ in range(_MOST_WIDENINGS):
        ir, wider = _trace_step(step, state_type, other_types)
        if wider is None:
            state_after, _ = _core.ir_outputs(ir)
            raise ArgumentTypeError(
                f"a loop's state goes in as {state_type!r}, "
                f"and comes out as {_core.type_of(state_after)!r}"
            )
        if wider == state_type:
            return ir, _widen(state, state_type)
        state_type = wider
    raise TypeError(f"the type of a loop's state grows at every step: {state_type!r}")
