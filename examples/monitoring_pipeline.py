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


@sn.tree_util.register_dataclass
@dataclass(frozen=True)
class Watch(InterpreterContext):
    sites: tuple[str, ...] = field(default=(), metadata={"static": True})  # known while building
    steps: Any = 0  # these two are computed by the run
    culprit: Any = -1  # the place in `sites` of the first NaN


def watch(interpreter: Interpreter, ctx: Watch, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    _, outvals = default_primitive_handler(interpreter, ctx, eqn, invals)
    is_first = snp.isnan(outvals[0]).any() & (ctx.culprit < 0)
    culprit = snp.where(is_first, len(ctx.sites), ctx.culprit)
    return HandlerResult(
        Watch((*ctx.sites, f"{eqn.prim} at {eqn.source}"), ctx.steps + 1, culprit), outvals
    )


@sn.jit
def centred(readings: Any) -> Any:
    return readings - readings.mean() / 2


def pipeline(readings: Any) -> Any:
    def step(level: Any, reading: Any) -> tuple[Any, Any]:
        level = 0.5 * level + snp.log(reading)
        return level, snp.sqrt(abs(level))

    return sn.lax.scan(step, 0.0, centred(readings))[1]


def report(readings: list[float]) -> str:
    dispatcher = Dispatcher(dict.fromkeys(("div", "log", "sqrt"), watch))
    _, seen = reinterpret(pipeline, Interpreter(dispatcher))(Watch(), snp.array(readings))
    finding = (
        "no NaN" if seen.culprit < 0 else f"the first NaN came from {seen.sites[seen.culprit]}"
    )
    return f"{seen.steps} steps watched; {finding}"


if __name__ == "__main__":
    print(report([4.0, 5.0, 6.0]))
    print(report([9.0, 1.0, 8.0]))
