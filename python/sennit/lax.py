"""Control flow as JAX spells it, over arrays, and each primitive as `NAME_p`, such as `sin_p`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._interpreting.names import ALIASES
from ._ops import control as _control
from ._ops.control import cond
from ._ops.markers import stop_gradient
from ._primitive import Prim, prim_for
from ._state.trees import map_leaves
from ._tracer.arrays import asarray, shape_of


def _numbers_as_arrays(tree: Any) -> Any:
    return map_leaves(lambda leaf: asarray(leaf) if isinstance(leaf, (int, float)) else leaf, tree)


def switch(index: Any, branches: Sequence[Callable[..., Any]], *operands: Any) -> Any:
    """Runs the branch at `index`, or the nearest, on the operands, and returns its result."""
    return _control.switch(index, list(branches), *operands)


def while_loop(
    cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any
) -> Any:
    """Applies `body_fun` to a state for as long as `cond_fun` gives true, and returns the last.

    The state starts as `init_val`, in which each number becomes an array.
    """
    return _control.while_loop(cond_fun, body_fun, _numbers_as_arrays(init_val))


def fori_loop(lower: Any, upper: Any, body_fun: Callable[[Any, Any], Any], init_val: Any) -> Any:
    """Does `state = body_fun(i, state)` for each i from `lower` up to `upper`, which is left out.

    The state starts as `init_val`, and the last is returned. With bounds that are Python's ints it
    is a `scan`, and otherwise a `while_loop`.
    """

    def step(counted_state: Any) -> tuple[Any, Any]:
        i, state = counted_state
        return i + 1, body_fun(i, state)

    def goes_on(counted_state: Any) -> Any:
        i, _ = counted_state
        return i < upper

    start = (lower, init_val)
    if isinstance(lower, int) and isinstance(upper, int):
        steps = max(0, upper - lower)
        end, _ = scan(lambda carry, _: (step(carry), None), start, length=steps)
    else:
        end = while_loop(goes_on, step, start)
    _, last_state = end
    return last_state


def _scan_length(arrays: list[Any], length: int | None) -> int | None:
    """Returns the number of steps, or None if only the run knows it, as for a traced list."""
    lengths = {shape_of(array)[0] for array in arrays if shape_of(array)}
    if length is not None:
        lengths.add(length)
    if len(lengths) > 1 or not (lengths or arrays):
        raise ValueError(f"scan needs one length, and was given {sorted(map(str, lengths))}")
    return lengths.pop() if lengths else None


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Goes through the rows of the tree of arrays `xs` with `carry, y = f(carry, x)`.

    The carry starts as `init`. It returns the last carry, and a tree of the stacked `y`. Without
    `xs` it takes `length` steps. With `reverse` it starts at the last row. `unroll` is ignored.

    It raises `ValueError` unless the arrays and `length` agree on one number of steps.
    """
    shape = _core.shape(xs)
    arrays = _core.leaves(xs)
    steps = _scan_length(arrays, length)

    def step(carry: Any, rows: list[Any]) -> Any:
        return f(carry, _core.unflatten(shape, rows))

    return _control.scan_leaves(step, _numbers_as_arrays(init), arrays, steps, reverse)


def __getattr__(name: str) -> Prim:
    if name.endswith("_p"):
        primitive_name = name.removesuffix("_p")
        reference = _core.prim_find(ALIASES.get(primitive_name, primitive_name))
        if reference is not None:
            return prim_for(reference)
    raise AttributeError(f"sennit.lax has no {name}")


__all__ = ["cond", "fori_loop", "scan", "stop_gradient", "switch", "while_loop"]
