"""Workloads on real JAX functions, which speed.py runs by name.

Each takes a library's name and a scale, which is 1 for the full size. It checks the library's
answers, and returns its figures by name. Sennit and slub get the same context and handlers.
"""

import importlib
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from engine_work import Figures, expect, seconds
from jax import Array, lax

Function = Callable[[Array], Array]

# Each loop of a nest takes this many steps.
STEPS = 2
# The nest that both libraries trace has this depth. Slub's time doubles with each level.
SHARED_DEPTH = 4
GREAT_DEPTH = 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Count:
    """How many sines were taken."""

    sines: Array

    def push(self) -> "Count":
        return self

    pop = push


def added(one: Count, other: Count) -> Count:
    return Count(one.sines + other.sines)


def counting(name: str, function: Function) -> Callable[[Array], tuple[Array, Count]]:
    """Returns the function as the library rewrites it to count its sines."""
    api = importlib.import_module(f"{name}.interpreter")
    handlers = importlib.import_module(f"{name}.handlers")
    zero = Count(jnp.int32(0))

    def count_sine(interpreter: Any, context: Count, eqn: Any, operands: Any) -> Any:
        context = Count(context.sines + 1)
        return handlers.default_primitive_handler(interpreter, context, eqn, operands)

    def count_in_scan(interpreter: Any, context: Count, eqn: Any, operands: Any) -> Any:
        """Slub carries nothing without an updater, so each step counts from zero."""
        inside, results = handlers.default_scan_handler(
            interpreter, zero, eqn, operands, initializer=lambda _, first: first, updater=added
        )
        return api.HandlerResult(added(context, inside), results)

    dispatcher = api.Dispatcher({lax.sin_p: count_sine, "scan": count_in_scan})
    return partial(api.reinterpret(function, api.Interpreter(dispatcher)), zero)


def tracing_ms(name: str, new_function: Callable[[], Function], sines: int, scale: float) -> float:
    """Times the way from a function to the jaxpr that counts its sines. Nothing is compiled.

    The function is made anew for each run, so that no library finds it in a cache.
    """
    x = jnp.ones(4)

    def trace() -> Any:
        return jax.make_jaxpr(counting(name, new_function()))(x)

    traced = trace()
    result, count = jax.core.eval_jaxpr(traced.jaxpr, traced.consts, x)
    np.testing.assert_allclose(result, new_function()(x), rtol=1e-5)
    expect(int(count), sines)
    return 1e3 * seconds(trace, runs=15 if scale == 1 else 1)


def chain(length: int) -> Function:
    """Returns a function of so many sines and as many sums, with no control flow."""

    def function(x: Array) -> Array:
        y = x
        for _ in range(length):
            y = jnp.sin(y) + x
        return y

    return function


def nest(depth: int) -> Function:
    """Returns a function of so many scans, one inside the other. Each step takes one sine."""
    if depth == 0:
        return lambda x: x
    inner = nest(depth - 1)

    def function(x: Array) -> Array:
        last, _ = lax.scan(lambda y, _: (inner(jnp.sin(y) + x), None), x, length=STEPS)
        return last

    return function


def nest_ms(name: str, depth: int, scale: float) -> float:
    sines = sum(STEPS**level for level in range(1, depth + 1))
    return tracing_ms(name, partial(nest, depth), sines, scale)


def jax_tracing(name: str, scale: float) -> Figures:
    """Times the tracing of 1,000 equations in a row, and of nested loops."""
    length = int(500 * scale)
    return {
        "flat_ms": tracing_ms(name, partial(chain, length), length, scale),
        "nested_ms": nest_ms(name, SHARED_DEPTH, scale),
    }


def jax_depth(name: str, scale: float) -> Figures:
    """Times the tracing of a shallow nest and of a deep one, per level."""
    return {
        "shallow_ms": nest_ms(name, SHARED_DEPTH, scale) / SHARED_DEPTH,
        "deep_ms": nest_ms(name, GREAT_DEPTH, scale) / GREAT_DEPTH,
    }


def jax_compiled(name: str, scale: float) -> Figures:
    """Times a compiled loop with a branch, per step, as rewritten and as counted by hand.

    A step does little work, so that any cost of the rewriting shows.
    """
    steps = int(20_000 * scale)
    is_bent = jnp.arange(steps) % 4 != 0

    def plain(x: Array) -> Array:
        def step(y: Array, bends: Array) -> tuple[Array, None]:
            return x + lax.cond(bends, jnp.sin, lambda y: y / 2, y), None

        last, _ = lax.scan(step, x, is_bent)
        return last

    def by_hand(x: Array) -> tuple[Array, Count]:
        def step(carry: tuple[Array, Array], bends: Array) -> tuple[tuple[Array, Array], None]:
            y, sines = carry
            y, sines = lax.cond(bends, lambda: (jnp.sin(y), sines + 1), lambda: (y / 2, sines))
            return (x + y, sines), None

        (last, sines), _ = lax.scan(step, (x, jnp.int32(0)), is_bent)
        return last, Count(sines)

    x = jnp.linspace(0, 1, 16)
    compiled = {"ns": jax.jit(counting(name, plain)), "by_hand_ns": jax.jit(by_hand)}
    for function in compiled.values():
        result, count = function(x)
        np.testing.assert_allclose(result, plain(x), rtol=1e-5)
        expect(int(count.sines), int(is_bent.sum()))

    def run(key: str) -> None:
        result, _ = compiled[key](x)
        result.block_until_ready()

    # The two take turns, so that a drift in the machine's speed falls on both.
    times: dict[str, list[float]] = {key: [] for key in compiled}
    for _ in range(101):
        for key in compiled:
            times[key].append(seconds(partial(run, key), runs=1))
    return {key: 1e9 / steps * statistics.median(times[key]) for key in compiled}
