"""Random JAX programs give the same values and derivatives through an interpreter as without one,
and the interpreter's context agrees with what their plain Python twins did."""

import os
from dataclasses import dataclass, field, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from random_jax_programs import FORWARD_MENU, JAX, REVERSE_MENU, Twin, program
from sennit.handlers import default_primitive_handler
from sennit.interpreter import Dispatcher, Interpreter, reinterpret

# Compiling takes most of the time, so each seed goes to only one of the three tests.
SEEDS = range(int(os.environ.get("SENNIT_SEEDS", "15")))
XS = np.array([[0.3, -0.8], [1.1, 0.4], [-0.6, 0.9]], np.float32)
NS = np.array([2, 7, 9], np.int32)
TOLERANCE = 2e-4
# Each sine scales the trail by this, so that the trail depends on their order.
DECAY = 0.75


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tally:
    count: int = 0
    depths: int = 0  # the sum, over the sines, of how many loops were around each
    trail: float = 0.0
    depth: int = field(default=0, metadata={"static": True})

    def push(self):
        return replace(self, depth=self.depth + 1)

    def pop(self):
        return replace(self, depth=self.depth - 1)


def count_sine(interpreter, ctx, eqn, invals):
    trail = DECAY * ctx.trail + invals[0].sum()
    ctx = replace(ctx, count=ctx.count + 1, depths=ctx.depths + ctx.depth, trail=trail)
    return default_primitive_handler(interpreter, ctx, eqn, invals)


class Case:
    """One seed's program, as it is and with its sines counted."""

    def __init__(self, seed):
        is_forward = seed % 2 == 1
        self.run = program(seed, FORWARD_MENU if is_forward else REVERSE_MENU)
        self.differentiate = jax.jacfwd if is_forward else jax.jacrev
        interpreter = Interpreter(Dispatcher({jax.lax.sin_p: count_sine}))
        self.watched = partial(reinterpret(partial(self.run, JAX), interpreter), Tally())

    def plain(self, x, n):
        return self.run(JAX, x, n), None

    def twins_tally(self, x, n):
        twin = Twin()
        self.run(twin, x, n)
        newest_first = enumerate(reversed(twin.sines))
        return Tally(
            count=len(twin.sines),
            depths=sum(sine.depth for sine in twin.sines),
            trail=sum(DECAY**age * sine.operand.sum() for age, sine in newest_first),
        )

    def with_jacobian(self, function):
        """Makes a function give `(jacobian, (value, tally))`."""

        def vector_first(x, n):
            value, tally = function(x, n)
            return value.x, (value, tally)

        return self.differentiate(vector_first, has_aux=True)

    def expected_rows(self):
        """What `with_jacobian(watched)` must give for each row, found without an interpreter."""
        derived = jax.jit(self.with_jacobian(self.plain))
        rows = []
        for x, n in zip(XS, NS, strict=True):
            jacobian, (value, _) = derived(x, n)
            rows.append((jacobian, (value, self.twins_tally(x, n))))
        return rows


def row_of(tree, i):
    return jax.tree.map(lambda leaf: leaf[i], tree)


def assert_close(given, wanted):
    compare = partial(np.testing.assert_allclose, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=False)
    jax.tree.map(compare, given, wanted)


@pytest.fixture(autouse=True, scope="module")
def quick_compiler():
    """Each program runs only a few times, so nearly all the time would go to optimising it."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


@pytest.mark.parametrize("seed", SEEDS[0::3])
def test_a_program_keeps_its_value_and_counts_as_its_twin_does(seed):
    case = Case(seed)
    x, n = XS[0], NS[0]
    value, _ = jax.jit(case.plain)(x, n)
    assert_close(case.watched(jnp.asarray(x), jnp.asarray(n)), (value, case.twins_tally(x, n)))


@pytest.mark.parametrize("seed", SEEDS[1::3])
def test_a_program_keeps_its_derivative_under_jit(seed):
    case = Case(seed)
    derived = jax.jit(case.with_jacobian(case.watched))
    assert_close([derived(x, n) for x, n in zip(XS, NS, strict=True)], case.expected_rows())


@pytest.mark.parametrize("seed", SEEDS[2::3])
def test_each_row_has_its_own_derivative_and_count_under_vmap(seed):
    case = Case(seed)
    batched = jax.jit(jax.vmap(case.with_jacobian(case.watched)))(XS, NS)
    assert_close([row_of(batched, i) for i in range(len(XS))], case.expected_rows())
