"""Tracing a sub-program with its handlers once, so that it can be run again without them.

Control flow can be rebuilt only when the context at the end of its sub-programs is known. So each
is first traced by itself, into a program that also gives the leaves that it has computed. Running
that program binds its inner control flow as it is, so the cost is linear in the depth of nesting.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.core import JaxprEqn

from .._interpreting.base import InterpreterBase
from .._interpreting.contexts import Threading
from .arrays import Placeholder
from .contexts import FlatContext, Leaves, Path, flatten
from .programs import run
from .versions import Aval, ClosedJaxpr, trace

#: From a context and arguments to the results and the next context.
Step = Callable[[Any, Sequence[Any]], tuple[list[Any], Any]]


class Site(NamedTuple):
    """A control equation that is being entered."""

    interpreter: InterpreterBase
    ctx: Any
    eqn: JaxprEqn
    invals: list[Any]
    threading: Threading
    #: Gives the step that passes each equation of a sub-program to the interpreter.
    walker: Callable[[Any], Step]


class Computed(Placeholder):
    """Stands for a leaf that only a run of its sub-program gives."""


class Staged(NamedTuple):
    """A step that has been traced."""

    #: It takes the arguments and the carried leaves, and gives the results and the computed leaves.
    program: ClosedJaxpr
    #: The context at the end. A leaf is `Computed`, or else a value that holds outside the step.
    end: FlatContext
    carried: list[Path]
    computed: list[Path]
    #: The carried leaves that the step hands on as it got them.
    unchanged: set[Path]

    def split(self, outputs: Sequence[Any]) -> tuple[list[Any], Leaves]:
        """Divides the program's outputs into the results and the computed leaves."""
        result_count = len(outputs) - len(self.computed)
        computed = dict(zip(self.computed, outputs[result_count:], strict=True))
        return list(outputs[:result_count]), computed

    def run(self, args: Sequence[Any], leaves: Mapping[Path, Any]) -> tuple[list[Any], Leaves]:
        """Returns the results, and all the leaves at the end. `leaves` has the carried ones."""
        outputs = run(self.program, [*args, *(leaves[path] for path in self.carried)])
        results, computed = self.split(outputs)
        unchanged = {path: leaves[path] for path in self.unchanged}
        return results, self.end.leaves | unchanged | computed


def _refuse_hidden_tracers(leaf: Any) -> None:
    """JAX cannot see into an object that is no tree, so its values would be lost with the trace."""
    attributes = list(getattr(leaf, "__dict__", {}).values())
    if any(isinstance(value, jax.core.Tracer) for value in jax.tree.leaves(attributes)):
        raise TypeError(f"the {type(leaf).__name__} holds traced values; register it as a tree")


def stage(
    step: Step,
    start: FlatContext,
    arg_types: Sequence[Aval],
    carried_types: Mapping[Path, Aval] | None = None,
    name: str = "a sub-program",
) -> Staged:
    """Traces a step. Its carried leaves become inputs, and it closes over the rest of `start`."""
    carried_types = carried_types or {}
    outer_ids = {id(leaf) for leaf in start.leaves.values()}
    ends: list[FlatContext] = []
    computed: list[Path] = []
    unchanged: set[Path] = set()

    def sub_program(*inputs: Any) -> list[Any]:
        args = inputs[: len(arg_types)]
        given = dict(zip(carried_types, inputs[len(arg_types) :], strict=True))
        results, ctx = step(start.build(given), args)

        end = flatten(ctx)
        outputs = list(results)
        for path, leaf in end.leaves.items():
            if id(leaf) in outer_ids:
                continue
            if not isinstance(leaf, jax.core.Tracer):
                _refuse_hidden_tracers(leaf)
                continue
            if leaf is given.get(path):
                unchanged.add(path)
            else:
                computed.append(path)
                outputs.append(leaf)
            end.leaves[path] = Computed(jax.typeof(leaf))
        ends.append(end)
        return outputs

    program = trace(sub_program, [*arg_types, *carried_types.values()], name)
    (end,) = ends
    return Staged(program, end, list(carried_types), computed, unchanged)


def types_of(values: Sequence[Any]) -> list[Aval]:
    return [jax.typeof(value) for value in values]
