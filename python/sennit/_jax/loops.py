"""Rebuilding a `scan` or a `while`, with the context's leaves beside the old carries."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from .._interpreting.dispatcher import HandlerResult
from .carrying import ContextLoop
from .staging import Site
from .versions import scan_operands

#: The old loop's carries, and the context's.
State = tuple[list[Any], list[Any]]


def enter_scan(site: Site) -> HandlerResult:
    params = site.eqn.params
    constants, first_carry, xs = scan_operands(site.eqn, site.invals)
    loop = ContextLoop(site, "scan", params["jaxpr"])

    def step(state: State, row: list[Any]) -> tuple[State, tuple[list[Any], list[Any]]]:
        carry, leaves = state
        results, next_leaves, stacked_leaves = loop.step([*constants, *carry, *row], leaves)
        return (results[: len(carry)], next_leaves), (results[len(carry) :], stacked_leaves)

    options = {"reverse": params["reverse"], "unroll": params["unroll"]}
    if not xs:  # Otherwise they tell the length, which `jax.export` may have made symbolic.
        options["length"] = params["length"]
    (carry, leaves), (ys, stacks) = jax.lax.scan(step, (first_carry, loop.first()), xs, **options)
    return HandlerResult(loop.finish(leaves, stacks), [*carry, *ys])


def _where_rows(goes_on: Any, new: Any, old: Any) -> Any:
    mask = jax.lax.broadcast_in_dim(goes_on, jnp.shape(new), tuple(range(goes_on.ndim)))
    return jnp.where(mask, new, old)


def _while_any_row(
    test: Callable[[State], Any], step: Callable[[State], State], first: State
) -> State:
    """Runs a loop that `vmap` has given a verdict for each row.

    It goes on while any row does, and a row that has stopped keeps its carries. The context belongs
    to no row, so it takes every step.
    """

    def masked_step(verdicts_and_state: tuple[Any, State]) -> tuple[Any, State]:
        goes_on, (carry, leaves) = verdicts_and_state
        new_carry, new_leaves = step((carry, leaves))
        pairs = zip(new_carry, carry, strict=True)
        state = ([_where_rows(goes_on, new, old) for new, old in pairs], new_leaves)
        return test(state), state

    def any_goes_on(verdicts_and_state: tuple[Any, State]) -> Any:
        goes_on, _ = verdicts_and_state
        return jnp.any(goes_on)

    _, last = jax.lax.while_loop(any_goes_on, masked_step, (test(first), first))
    return last


def enter_while(site: Site) -> HandlerResult:
    params = site.eqn.params
    body_start = params["cond_nconsts"]
    carry_start = body_start + params["body_nconsts"]
    condition_constants = site.invals[:body_start]
    body_constants = site.invals[body_start:carry_start]

    loop = ContextLoop(site, "while_loop", params["body_jaxpr"])
    condition = loop.stage_condition(params["cond_jaxpr"])

    def test(state: State) -> Any:
        carry, leaves = state
        return condition([*condition_constants, *carry], leaves)

    def step(state: State) -> State:
        carry, leaves = state
        next_carry, next_leaves, _ = loop.step([*body_constants, *carry], leaves)
        return next_carry, next_leaves

    first = (site.invals[carry_start:], loop.first())
    (verdict_type,) = params["cond_jaxpr"].out_avals
    if verdict_type.shape:
        carry, leaves = _while_any_row(test, step, first)
    else:
        carry, leaves = jax.lax.while_loop(test, step, first)
    return HandlerResult(loop.finish(leaves), carry)
