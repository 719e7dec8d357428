"""Control flow as JAX spells it, over arrays, and each primitive as `NAME_p`, such as `sin_p`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _control, _core
from ._arrays import asarray, shape_of
from ._binding import Prim, prim_at
from ._control import cond
from ._text import stop_gradient
from ._types import tree_map

ALIASES = {
    "while": "while_loop",
    "cond": "switch",
    "jit": "call",
    "pjit": "call",
    "select_n": "select",
}


def _as_arrays(tree: Any) -> Any:
    return tree_map(lambda leaf: asarray(leaf) if isinstance(leaf, (int, float)) else leaf, tree)


def switch(index: Any, branches: Sequence[Callable[..., Any]], *operands: Any) -> Any:
    """Runs the branch of that number, or the nearest."""
    return _control.switch(index, list(branches), *operands)


def while_loop(
    cond_fun: Callable[[Any], Any], body_fun: Callable[[Any], Any], init_val: Any
) -> Any:
    """Applies the body to the state while the condition holds."""
    return _control.while_loop(cond_fun, body_fun, _as_arrays(init_val))


def fori_loop(lower: Any, upper: Any, body_fun: Callable[[Any, Any], Any], init_val: Any) -> Any:
    """`state = body_fun(i, state)` for each i from `lower` up to `upper`, which is left out."""

    def step(pair: Any, _: None = None) -> Any:
        return pair[0] + 1, body_fun(*pair)

    if isinstance(lower, int) and isinstance(upper, int):
        steps = max(0, upper - lower)
        return scan(lambda pair, _: (step(pair), None), (lower, init_val), length=steps)[0][1]
    return while_loop(lambda pair: pair[0] < upper, step, (lower, init_val))[1]


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
    unroll: int | bool = 1,
) -> tuple[Any, Any]:
    """Goes through the rows of a tree of arrays with `carry, y = f(carry, x)`. Gives the last
    carry, and a tree of the stacked `y`. `unroll` changes nothing."""
    shape, arrays = _core.shape(xs), _core.leaves(xs)
    lengths = {shape_of(array)[0] for array in arrays if shape_of(array)} | {length} - {None}
    if len(lengths) > 1 or not (lengths or arrays):
        raise ValueError(f"scan needs one length, and was given {sorted(map(str, lengths))}")

    def step(carry: Any, rows: list[Any]) -> Any:
        return f(carry, _core.unflatten(shape, rows))

    return _control.scan_leaves(step, _as_arrays(init), arrays, next(iter(lengths), None), reverse)


def __getattr__(name: str) -> Prim:
    plain = name.removesuffix("_p")
    if plain == name or not (address := _core.prim_find(ALIASES.get(plain, plain))):
        raise AttributeError(f"sennit.lax has no {name}")
    return prim_at(address)


__all__ = ["cond", "fori_loop", "scan", "stop_gradient", "switch", "while_loop"]
