"""The transforms. Each takes an IR and gives an IR."""

from __future__ import annotations

from . import _core
from ._program import IR, IREqn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Literal

    Join = Literal["concat", "distinct"]


def _checked(ir: IR) -> IR:
    if not isinstance(ir, IR):
        raise TypeError(f"expected an IR, got {ir!r}; sennit.trace(f)(example) makes one")
    return ir


def batch(ir: IR, /, *, in_axes: Any = True) -> IR:
    """Runs the program over rows, concurrently. Each leaf where the prefix tree `in_axes` is true
    takes a list, tuple or dict of rows, and each output gives one. What depends on no row runs
    once."""
    return _checked(_core.batch(_checked(ir), in_axes))


def pushforward(ir: IR, /) -> IR:
    """`(args, tangents) -> (result, tangent)`: how a change to the arguments changes the result."""
    return _checked(_core.pushforward(_checked(ir)))


def _pull(ir: IR, wrt: str | Iterable[str] | None, join: Join, teacher: Any, halves: bool) -> Any:
    if join not in ("concat", "distinct"):
        raise ValueError(f'join must be "concat" or "distinct", not {join!r}')
    names = wrt if wrt is None else [wrt] if isinstance(wrt, str) else list(wrt)
    return _core.pullback(_checked(ir), names, teacher, join == "distinct", halves)


def pullback(
    ir: IR,
    /,
    *,
    wrt: str | Iterable[str] | None = None,
    join: Join = "concat",
    teacher: str | None = None,
) -> IR:
    """`(args, feedback) -> (result, feedback on the args)`. The forward pass runs once.

    With `wrt`, names of params and arguments, the feedback comes as a dict of those alone.
    `join="distinct"` drops repeated notes and puts a blank line between the others. `teacher` is
    a model that writes the feedback, instead of each call's own.
    """
    return _checked(_pull(ir, wrt, join, teacher, False))


def vjp(
    ir: IR,
    /,
    *,
    wrt: str | Iterable[str] | None = None,
    join: Join = "concat",
    teacher: str | None = None,
) -> tuple[IR, IR]:
    """`pullback` in halves, so that feedback can be written after the result is read:
    `args -> (result, residuals)`, and `(residuals, feedback) -> feedback on the args`."""
    forward, backward = _pull(ir, wrt, join, teacher, True)
    return forward, backward


def sched(ir: IR, /, *, cond: Callable[[IREqn], bool] | None = None) -> IR:
    """Lets host calls overlap: all of them, or those for whose equation `cond` is true."""
    chosen = None if cond is None else lambda eqn, _: bool(cond(IREqn(*eqn)))
    return _checked(_core.sched(_checked(ir), chosen))


def dce(ir: IR, /, *, out_used: Any = None) -> IR:
    """Drops the work that no output needs. `out_used` is a prefix tree of bools; an output whose
    work is dropped becomes None. Checkpoints, factors and checks stay."""
    return _checked(_core.dce(_checked(ir), out_used))


def weighted(ir: IR, /) -> IR:
    """`args -> (result, the product of the factors reached)`."""
    return _checked(_core.weighted(_checked(ir)))


def cost(ir: IR, /, *args: Any) -> tuple[int, int | Literal["unbounded"]]:
    """The least and the most model calls that a run without failures makes. Nothing is run:
    `args` only tell how many rows a batch has."""
    least, most = _core.cost(_checked(ir), args or None)
    return least, "unbounded" if most is None else most
