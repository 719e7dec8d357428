"""Seeded random JAX programs of nested control flow, each beside a plain Python twin that says
which sines it must take, and in what order.

A program is written against a set of operations, `ops`. With JAX's it can be traced, and with
NumPy's and Python's own loops it is the twin. It is a block of steps, each of which makes one more
value from the values so far. Some steps hold blocks of their own, which close over those values.

Only whole numbers steer, so rounding cannot send a program and its twin different ways. The order
of the random draws, and of the lists of steps, decides which program a seed gives.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

WIDTH = 2
# A program that closes over this has a constant that is no literal.
TABLE = np.array([0.25, -0.5], np.float32)
# The whole numbers stay below this.
MODULUS = 11
MAX_ROUNDS = 3


class Value(NamedTuple):
    """What each step makes."""

    x: Any  # a vector of floats, which has a derivative
    n: Any  # a whole number, which steers


# ---- The operations as JAX does them ----

# The two custom rules are not the true derivatives, so a gradient shows it if one is lost.


@jax.custom_jvp
def _tanh_with_forward_rule(x, n):
    return jnp.tanh(x + n * TABLE / MODULUS)


@_tanh_with_forward_rule.defjvp
def _forward_rule(primals, tangents):
    x_tangent, _ = tangents
    return _tanh_with_forward_rule(*primals), -0.5 * x_tangent


@jax.custom_vjp
def _tanh_with_backward_rule(x):
    return jnp.tanh(x)


_tanh_with_backward_rule.defvjp(lambda x: (jnp.tanh(x), x), lambda x, note: (note * jnp.cos(x),))

JAX = SimpleNamespace(
    numpy=jnp,
    sin=jnp.sin,
    relu=jax.nn.relu,
    forward_rule=_tanh_with_forward_rule,
    backward_rule=_tanh_with_backward_rule,
    jit=jax.jit,
    checkpoint=jax.checkpoint,
    cond=lax.cond,
    switch=lax.switch,
    scan=lax.scan,
    fori_loop=lax.fori_loop,
    while_loop=lax.while_loop,
)


# ---- The operations in plain Python ----


class Sine(NamedTuple):
    """One sine that the twin took."""

    operand: np.ndarray
    depth: int  # how many loops were around it


class Twin:
    """The operations with no JAX in them. `sines` lists the sines in the order of their taking."""

    numpy = np
    backward_rule = staticmethod(np.tanh)

    def __init__(self):
        self.sines = []
        self.depth = 0

    def sin(self, x):
        self.sines.append(Sine(x, self.depth))
        return np.sin(x)

    def relu(self, x):
        return np.maximum(x, 0)

    def forward_rule(self, x, n):
        return np.tanh(x + n * TABLE / MODULUS)

    def jit(self, function):
        return function

    checkpoint = jit

    def cond(self, flag, if_true, if_false, *args):
        if flag:
            return if_true(*args)
        return if_false(*args)

    def switch(self, index, branches, *args):
        clamped = min(max(index, 0), len(branches) - 1)
        return branches[clamped](*args)

    def scan(self, step, carry, xs, length, reverse, unroll):
        """Each step's output must be one vector."""
        outputs = np.zeros((length, WIDTH))
        for i in reversed(range(length)) if reverse else range(length):
            row = None if xs is None else Value(xs.x[i], xs.n[i])
            carry, outputs[i] = self._in_loop(step, carry, row)
        return carry, outputs

    def fori_loop(self, start, stop, body, state):
        for i in range(start, stop):
            state = self._in_loop(body, i, state)
        return state

    def while_loop(self, goes_on, body, state):
        while goes_on(state):
            state = self._in_loop(body, state)
        return state

    def _in_loop(self, body, *args):
        self.depth += 1
        result = body(*args)
        self.depth -= 1
        return result


# ---- Steps that hold no block. Each makes a value from two others. ----


def _mixed(left, right):
    return (3 * left + right + 1) % MODULUS


def _sine_step(ops, left, right):
    return Value(ops.sin(left.x + 0.5 * right.x), _mixed(left.n, right.n))


def _product_step(ops, left, right):
    return Value(ops.numpy.tanh(left.x * right.x + TABLE), _mixed(right.n, left.n))


def _unused_sine_step(ops, left, right):
    ops.sin(right.x)
    return left


def _constant_step(ops, _left, _right):
    return Value(ops.sin(TABLE), np.int32(4))


def _relu_step(ops, left, right):
    return Value(ops.relu(left.x - 0.3 * right.x), right.n)


def _forward_rule_step(ops, left, right):
    return Value(ops.forward_rule(left.x, right.n), left.n)


def _backward_rule_step(ops, left, right):
    return Value(ops.backward_rule(left.x), right.n)


# ---- Steps that hold blocks, which may use all the values so far ----


@dataclass
class Nest:
    """The random parts of a step that holds blocks. Most such steps use only some of them."""

    blocks: list[Callable]
    rounds: int
    is_reversed: bool
    unroll: int

    @property
    def body(self):
        return self.blocks[0]

    def scan(self, ops, step, carry, xs):
        return ops.scan(
            step, carry, xs, length=self.rounds, reverse=self.is_reversed, unroll=self.unroll
        )


def _jit_step(nest, ops, left, _right, values):
    return ops.jit(lambda value: nest.body(ops, [*values, value]))(left)


def _checkpoint_step(nest, ops, left, _right, values):
    return ops.checkpoint(lambda value: nest.body(ops, [*values, value]))(left)


def _cond_step(nest, ops, left, right, values):
    def if_even(value):
        return nest.blocks[0](ops, [*values, value])

    def if_odd(value):
        return nest.blocks[1](ops, [value])

    return ops.cond(left.n % 2 == 0, if_even, if_odd, right)


def _switch_step(nest, ops, left, right, _values):
    """The index may lie past either end, where JAX takes the nearest branch."""
    branches = [partial(block, ops, [right, left]) for block in nest.blocks]
    return ops.switch(left.n % 5 - 1, branches)


def _scan_step(nest, ops, left, right, values):
    def step(carry, row):
        result = nest.body(ops, [*values, row, carry])
        return result, carry.x * row.x

    places = np.arange(nest.rounds, dtype=np.int32)
    weights = (places[:, None].astype(np.float32) + 1) / MAX_ROUNDS
    last, outputs = nest.scan(ops, step, left, Value(weights * right.x, places + right.n))
    return Value(ops.numpy.tanh(last.x + (weights * outputs).sum(axis=0)), last.n)


def _scan_without_xs_step(nest, ops, left, _right, values):
    def step(carry, _):
        return nest.body(ops, [*values, carry]), carry.x

    last, outputs = nest.scan(ops, step, left, None)
    return Value(ops.numpy.tanh(last.x + outputs[:1].sum(axis=0)), last.n)


def _count_up_to(stop, nest, ops, left, values):
    def body(i, state):
        return nest.body(ops, [*values, Value(state.x, _mixed(state.n, i))])

    return ops.fori_loop(0, stop, body, left)


def _fixed_fori_step(nest, ops, left, _right, values):
    return _count_up_to(nest.rounds, nest, ops, left, values)


def _computed_fori_step(nest, ops, left, right, values):
    return _count_up_to(right.n % (MAX_ROUNDS + 1), nest, ops, left, values)


def _while_step(nest, ops, left, right, values):
    """The condition has a closure and a call, but no sine, for it may not change the context."""

    def goes_on(state):
        limit = ops.jit(lambda n: (n + right.n) % (MAX_ROUNDS + 1))(state["value"].n)
        return state["round"] < limit

    def body(state):
        return {"value": nest.body(ops, [*values, state["value"]]), "round": state["round"] + 1}

    return ops.while_loop(goes_on, body, {"value": left, "round": 0})["value"]


# ---- Programs ----


class Menu(NamedTuple):
    """The steps from which one program is drawn."""

    flat: list[Callable]
    nested: list[Callable]


_FLAT_STEPS = [
    *[_sine_step] * 4,
    _product_step,
    _unused_sine_step,
    _constant_step,
    _relu_step,
    _forward_rule_step,
]
_NESTED_STEPS = [
    _jit_step,
    _checkpoint_step,
    _cond_step,
    _switch_step,
    _scan_step,
    _scan_without_xs_step,
    _fixed_fori_step,
]
# JAX has no reverse mode for a while loop, and no forward mode for a custom backward rule.
FORWARD_MENU = Menu(_FLAT_STEPS, [*_NESTED_STEPS, _computed_fori_step, _while_step, _while_step])
REVERSE_MENU = Menu([*_FLAT_STEPS, _backward_rule_step], _NESTED_STEPS)


def _random_step(dice, menu, depth):
    """A function from the operations and the values so far to one more value."""
    right_draw = dice.randrange(100)

    def operands(values):
        """The left one is the newest, so that steps form a chain."""
        return values[-1], values[right_draw % len(values)]

    if depth == 0:
        flat_step = dice.choice(menu.flat)
        return lambda ops, values: flat_step(ops, *operands(values))

    # Only one block is sure to go deep, which keeps the program quick to compile.
    depths = [depth - 1, dice.randrange(depth), 0]
    blocks = [_random_block(dice, menu, block_depth) for block_depth in depths]
    nest = Nest(
        blocks,
        rounds=dice.randint(0, MAX_ROUNDS),
        is_reversed=dice.random() < 0.5,
        unroll=dice.choice([1, 1, 2]),
    )
    nested_step = dice.choice(menu.nested)
    return lambda ops, values: nested_step(nest, ops, *operands(values), values)


def _random_block(dice, menu, depth):
    """A function that runs one step of this depth among flat ones, and gives the last value."""
    depths = [depth] + [0] * dice.randint(0, 2)
    dice.shuffle(depths)
    steps = [_random_step(dice, menu, step_depth) for step_depth in depths]

    def block(ops, given_values):
        values = list(given_values)
        for step in steps:
            values.append(step(ops, values))
        return values[-1]

    return block


def program(seed, menu):
    """Gives a function from the operations, a vector and a whole number to a `Value`."""
    dice = random.Random(seed)
    first = _random_block(dice, menu, depth=3)
    second = _random_block(dice, menu, depth=1)

    def run(ops, x, n):
        given = Value(x, n)
        middle = first(ops, [given])
        last = second(ops, [given, middle])
        return Value(middle.x + last.x, last.n)

    return run
