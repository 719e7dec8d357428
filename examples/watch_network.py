"""Watches an Equinox network while it trains, and finds the layer and the line of its first NaN.

pip install 'sennit[jax]' equinox
python examples/watch_network.py

The network knows nothing of sennit. An interpreter adds the measurements to its loss function, and
JAX compiles and differentiates the two together.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array
from jax.extend import source_info_util
from jax.extend.core import JaxprEqn
from sennit.handlers import ScanSemantics, default_primitive_handler, default_scan_handler
from sennit.interpreter import (
    Dispatcher,
    HandlerResult,
    Interpreter,
    InterpreterContext,
    contains_subjaxprs,
    reinterpret,
)

LAYERS = 6
WIDTH = 16
LEARNING_RATE = 0.005
MAX_STEPS = 100
STEPS_PER_REPORT = 10

# Past this size, tanh is nearly flat and passes little gradient.
SATURATION = 0.95
# The time of a NaN that did not happen. It is later than any other.
NEVER = 2**31 - 1


# ---- The network, which is plain Equinox ----


class Layer(eqx.Module):
    """A residual layer, which learns how much variance its branch may add.

    It has a bug: nothing stops training from making that variance negative.
    """

    linear: eqx.nn.Linear
    variance: Array

    def __init__(self, key: Array) -> None:
        self.linear = eqx.nn.Linear(WIDTH, WIDTH, key=key)
        self.variance = jnp.array(0.05)

    def __call__(self, x: Array) -> Array:
        activation = jnp.tanh(self.linear(x))
        gain = jnp.sqrt(self.variance)
        return x + gain * activation


class Network(eqx.Module):
    """Maps a number to a number, through layers whose weights are stacked for a scan."""

    embed: eqx.nn.Linear
    layers: Layer
    head: eqx.nn.Linear

    def __init__(self, key: Array) -> None:
        embed_key, layers_key, head_key = jax.random.split(key, 3)
        self.embed = eqx.nn.Linear("scalar", WIDTH, key=embed_key)
        self.layers = eqx.filter_vmap(Layer)(jax.random.split(layers_key, LAYERS))
        self.head = eqx.nn.Linear(WIDTH, "scalar", key=head_key)

    def __call__(self, x: Array) -> Array:
        hidden, _ = jax.lax.scan(lambda h, layer: (layer(h), None), self.embed(x), self.layers)
        return self.head(hidden)


def squared_error(network: Network, xs: Array, ys: Array) -> Array:
    return jnp.mean((jax.vmap(network)(xs) - ys) ** 2)


# ---- The interpreter ----


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Statistics:
    """Describes the outputs of one tanh. If it is in the scan, each field has an entry by layer."""

    mean: Array
    deviation: Array
    saturated: Array


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Check:
    """Says when one operation gave a NaN. If it is in the scan, there is a time for each layer."""

    nan_time: Array
    # These are static: they are known before the program runs, and cost it nothing.
    operation: str = field(metadata={"static": True})
    source: str = field(metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Watch(InterpreterContext):
    """What the interpreter has seen so far."""

    # The clock counts the operations that have run, which tells the first NaN from those it causes.
    clock: Array | int = 0
    checks: tuple[Check, ...] = ()
    activations: tuple[Statistics, ...] = ()


def check_for_nan(
    interpreter: Interpreter[Watch], ctx: Watch, eqn: JaxprEqn, invals: list[Any]
) -> HandlerResult[Watch]:
    """Runs an operation as usual, and notes the time if it gives a NaN."""
    _, outvals = default_primitive_handler(interpreter, ctx, eqn, invals)

    has_nan = jnp.array([jnp.isnan(value).any() for value in outvals]).any()
    check = Check(
        nan_time=jnp.where(has_nan, ctx.clock, NEVER),
        operation=eqn.primitive.name,
        source=source_info_util.summarize(eqn.source_info),
    )
    return HandlerResult(replace(ctx, clock=ctx.clock + 1, checks=(*ctx.checks, check)), outvals)


def measure_activation(
    interpreter: Interpreter[Watch], ctx: Watch, eqn: JaxprEqn, invals: list[Any]
) -> HandlerResult[Watch]:
    """Checks a tanh like any other operation, and also takes the statistics of its outputs."""
    ctx, [activation] = check_for_nan(interpreter, ctx, eqn, invals)

    is_saturated = jnp.abs(activation) > SATURATION
    statistics = Statistics(activation.mean(), activation.std(), is_saturated.mean())
    return HandlerResult(replace(ctx, activations=(*ctx.activations, statistics)), [activation])


def is_simple_operation(ctx: Watch, eqn: JaxprEqn, invals: list[Any]) -> bool:
    return not contains_subjaxprs(eqn)


def watcher() -> Interpreter[Watch]:
    """Returns the interpreter that checks every operation and measures each tanh."""
    # The clock runs on from layer to layer, and what each layer adds to the context is stacked.
    threading = {"checks": ScanSemantics.RESULT, "activations": ScanSemantics.RESULT}
    dispatcher: Dispatcher[Watch] = Dispatcher()
    dispatcher.register_handler("scan", partial(default_scan_handler, threading=threading))
    dispatcher.register_handler("tanh", measure_activation)
    dispatcher.register_custom_matching_rule(is_simple_operation, check_for_nan)
    return Interpreter(dispatcher)


# ---- Training ----


@eqx.filter_jit
def train_step(network: Network, xs: Array, ys: Array) -> tuple[Network, Array, Watch]:
    """Takes one step of gradient descent. It also returns the loss, and what was seen."""
    # This function takes what `squared_error` does, and gives `(loss, seen)`.
    watched_error = partial(reinterpret(squared_error, watcher()), Watch())
    (loss, seen), gradients = jax.value_and_grad(watched_error, has_aux=True)(network, xs, ys)
    updates = jax.tree.map(lambda gradient: -LEARNING_RATE * gradient, gradients)
    return eqx.apply_updates(network, updates), loss, seen


def first_nan(seen: Watch) -> str | None:
    """Says where the first NaN of a run came from, or returns None if there was none."""
    checks: tuple[Check, ...] = jax.device_get(seen.checks)
    first = min(checks, key=lambda check: int(check.nan_time.min()))
    if first.nan_time.min() == NEVER:
        return None
    is_in_scan = first.nan_time.ndim > 0
    place = f"in layer {first.nan_time.argmin()}" if is_in_scan else "outside the layers"
    return f"{first.operation} {place}, at {first.source}"


def table(statistics: Statistics) -> str:
    """Writes a line for each layer."""
    lines = ["  layer   mean  deviation  saturated"]
    rows = zip(statistics.mean, statistics.deviation, statistics.saturated, strict=True)
    for layer, (mean, deviation, saturated) in enumerate(rows):
        lines.append(f"  {layer:5}  {mean:5.2f}  {deviation:9.2f}  {saturated:9.0%}")
    return "\n".join(lines)


def main() -> None:
    network = Network(jax.random.key(0))
    xs = jnp.linspace(-3, 3, 64)
    ys = jnp.sin(2 * xs)

    for step in range(MAX_STEPS):
        network, loss, seen = train_step(network, xs, ys)
        culprit = first_nan(seen)
        if culprit or step % STEPS_PER_REPORT == 0:
            [statistics] = seen.activations
            print(f"Step {step}: the loss is {loss:.3f}, and the activations are")
            print(table(statistics), end="\n\n")
        if culprit:
            print(f"The first NaN came from {culprit}.")
            return
    print(f"There was no NaN in {MAX_STEPS} steps.")


if __name__ == "__main__":
    main()
