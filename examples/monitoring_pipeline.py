"""Watches a numeric pipeline, through jit and scan, and finds the line that made the first NaN.

python examples/monitoring_pipeline.py
"""

from dataclasses import dataclass, field
from typing import Any

import sennit as sn
import sennit.numpy as snp
from sennit.extend import IREqn
from sennit.handlers import default_primitive_handler
from sennit.interpreter import (
    Dispatcher,
    HandlerResult,
    Interpreter,
    InterpreterContext,
    reinterpret,
)

NO_CULPRIT = -1


@sn.tree_util.register_dataclass
@dataclass(frozen=True)
class Watch(InterpreterContext):
    """What the interpreter has seen so far."""

    # Where each watched equation is in the source. It is static: known before the program runs.
    sites: tuple[str, ...] = field(default=(), metadata={"static": True})
    # The run computes these two: how many watched steps ran, and which site made the first NaN.
    steps: Any = 0
    culprit: Any = NO_CULPRIT


def watch(interpreter: Interpreter, ctx: Watch, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    """Runs an equation as usual, counts it, and blames it if it makes the first NaN."""
    _, outvals = default_primitive_handler(interpreter, ctx, eqn, invals)

    made_nan = snp.isnan(outvals[0]).any()
    is_first_nan = made_nan & (ctx.culprit == NO_CULPRIT)
    site_index = len(ctx.sites)
    culprit = snp.where(is_first_nan, site_index, ctx.culprit)

    site = f"{eqn.prim} at {eqn.source}"
    seen = Watch(sites=(*ctx.sites, site), steps=ctx.steps + 1, culprit=culprit)
    return HandlerResult(seen, outvals)


@sn.jit
def centred(readings: Any) -> Any:
    return readings - readings.mean() / 2


def pipeline(readings: Any) -> Any:
    """The code under watch. A reading below half the mean turns negative, and its log is NaN."""

    def step(level: Any, reading: Any) -> tuple[Any, Any]:
        level = 0.5 * level + snp.log(reading)
        return level, snp.sqrt(abs(level))

    _last_level, outputs = sn.lax.scan(step, 0.0, centred(readings))
    return outputs


def report(readings: list[float]) -> str:
    """Runs the pipeline under watch, and says what was seen."""
    dispatcher = Dispatcher({"div": watch, "log": watch, "sqrt": watch})
    watched_pipeline = reinterpret(pipeline, Interpreter(dispatcher))
    _outputs, seen = watched_pipeline(Watch(), snp.array(readings))

    if seen.culprit == NO_CULPRIT:
        return f"{seen.steps} steps watched; no NaN"
    return f"{seen.steps} steps watched; the first NaN came from {seen.sites[seen.culprit]}"


if __name__ == "__main__":
    print(report([4.0, 5.0, 6.0]))
    print(report([9.0, 1.0, 8.0]))
