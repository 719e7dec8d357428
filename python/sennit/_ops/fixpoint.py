"""`fixpoint`, the loop that refines a state until it settles."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._program import IR, build
from .._state.errors import ArgumentTypeError
from .._tracer import Tracer
from .bodies import Body, as_function, trace_loop_step


def _are_equal(old: Any, new: Any) -> Any:
    """Compares two states leaf by leaf."""
    pairs = zip(_core.leaves(old), _core.leaves(new), strict=True)
    matches = [apply("match", before, after) for before, after in pairs]
    if not matches:
        return True
    return functools.reduce(functools.partial(apply, "and"), matches)


def _function_of_two(body: Body, keyword: str, arguments: str) -> Callable[[Any, Any], Any]:
    if isinstance(body, IR) and len(body.names) != 2:
        raise ArgumentTypeError(
            f"fixpoint: {keyword} must take {arguments}, but takes {body.names}"
        )
    return as_function(body)


def _require_one_value(verdict: Any) -> None:
    """The engine checks the verdict's type, but would take a tree for several outputs."""
    if not isinstance(verdict, Tracer) and _core.type_tag(verdict) != _core.TYPE_BOOL:
        raise ArgumentTypeError(
            f"fixpoint: the test must give one bool, not {_core.type_of(verdict)!r}"
        )


def fixpoint(
    step_ir: Body,
    init_val: Any,
    theta: Any = (),
    *,
    max_iters: int,
    adj_iters: int = 1,
    equiv_ir: Body | None = None,
) -> Any:
    """Repeats `state = step_ir(state, theta)` until the state settles, and returns the newest.

    The state starts as `init_val`. It has settled when it equals the one before, or, with
    `equiv_ir`, when `equiv_ir(old, new)` is true. The loop takes at least one step and at most
    `max_iters`, and reaching that limit is no error.

    A derivative looks only at one more step, taken at the result, and goes through it at most
    `adj_iters + 1` times. It reaches `theta`, the step's params and the values that the step closes
    over, but neither `init_val` nor the test.

    It raises `ValueError` if `max_iters` is less than 1 or `adj_iters` is less than 0, and
    `TypeError` if no one type fits the state at every step.
    """
    if equiv_ir is None:
        equiv_ir = _are_equal
    refine = _function_of_two(step_ir, "step_ir", "(state, theta)")
    has_settled = _function_of_two(equiv_ir, "equiv_ir", "(old, new)")
    step, init_val = trace_loop_step(lambda state: (refine(state, theta), None), init_val)

    def step_and_test(old: Any) -> tuple[Any, Any]:
        new, _ = step.call(old)
        verdict = has_settled(old, new)
        _require_one_value(verdict)
        return new, verdict

    params = {
        "body": build(step_and_test, _core.ir_inputs(step)),
        "max_iters": max_iters,
        "adj_iters": adj_iters,
    }
    state, _ = bind(built_in("fixpoint"), (init_val,), params)
    return state
