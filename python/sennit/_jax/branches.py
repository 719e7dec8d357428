"""Taking a context through a `cond`, which also stands for `lax.switch`.

Each branch is walked from the context before the equation, and ends with a context of its own.
Those must have one structure. A leaf that is the same outer value in all of them is known now, and
stays as it is. Any other depends on the run, so it becomes one more output of every branch.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax

from .._interpreting.dispatcher import HandlerResult
from .arrays import common_type, type_of, widen, zeros
from .contexts import FlatContext, Path, find_difference, flatten, is_same, type_mistake
from .programs import run
from .staging import Computed, Site, Staged, stage, types_of
from .versions import Aval

_COMPLAINT = "the branches of this switch give different contexts"


# ---- One structure for all the branches ----


def _first_difference(ends: list[FlatContext]) -> str | None:
    differences = (find_difference(ends[0], end) for end in ends[1:])
    return next(filter(None, differences), None)


def _align(site: Site, entry: FlatContext, ends: list[FlatContext]) -> list[FlatContext]:
    """Returns each branch's context in the structure that the one after the equation will have."""
    combiner = site.threading.combiner
    if combiner is None:
        difference = _first_difference(ends)
        if difference is None:
            return ends
        site.interpreter._report_mismatch(f"{_COMPLAINT}: {difference}")
        return [entry] * len(ends)

    common = flatten(combiner([end.build() for end in ends]))
    aligned = []
    for end in ends:
        leaves = {path: end.leaves.get(path, leaf) for path, leaf in common.leaves.items()}
        aligned.append(FlatContext(common.structure, leaves))
    return aligned


# ---- The leaves that depend on the run ----


def _type_for_all(path: Path, leaves: list[Any]) -> Aval:
    common = type_of(leaves[0])
    for aval in map(type_of, leaves[1:]):
        both = common_type(common, aval)
        if both is None:
            raise type_mistake(_COMPLAINT, path, common, aval)
        common = both
    return common


def _types_of_new_outputs(ends: list[FlatContext]) -> dict[Path, Aval]:
    types = {}
    for path, first in ends[0].leaves.items():
        leaves = [end.leaves[path] for end in ends]
        is_known = not isinstance(first, Computed) and all(is_same(first, x) for x in leaves)
        if not is_known:
            types[path] = _type_for_all(path, leaves)
    return types


# ---- The new equation ----


def _finish_branch(
    branch: Staged, end: FlatContext, output_types: dict[Path, Aval], operands: Sequence[Any]
) -> list[Any]:
    """Runs a branch, and returns its results and then a value for each new output."""
    outputs, computed = branch.split(run(branch.program, operands))
    for path, aval in output_types.items():
        leaf = end.leaves[path]
        if isinstance(leaf, Computed):
            # A branch has zeros for what only another one computes.
            leaf = computed[path] if path in computed else zeros(aval)
        outputs.append(widen(leaf, aval))
    return outputs


def _switch(site: Site, functions: list[Callable[[], list[Any]]]) -> list[Any]:
    """Runs the function that the equation's index chooses."""
    index = site.invals[0]
    platforms = site.eqn.params.get("branches_platforms")
    if platforms is None:
        return list(jax.lax.switch(index, functions))

    # This came from `platform_dependent`, which compiles only the branch for the platform at hand.
    by_platform = {}
    for names, function in zip(platforms, functions, strict=True):
        by_platform.update(dict.fromkeys(names or ["default"], function))
    return list(jax.lax.platform_dependent(**by_platform))


def enter_branches(site: Site) -> HandlerResult:
    operands = site.invals[1:]
    entry = flatten(site.ctx)
    branches = [
        stage(site.walker(program), entry, types_of(operands))
        for program in site.eqn.params["branches"]
    ]
    ends = _align(site, entry, [branch.end for branch in branches])
    output_types = _types_of_new_outputs(ends)

    functions: list[Callable[[], list[Any]]] = [
        functools.partial(_finish_branch, branch, end, output_types, operands)
        for branch, end in zip(branches, ends, strict=True)
    ]
    outputs = _switch(site, functions)

    result_count = len(site.eqn.outvars)
    given = dict(zip(output_types, outputs[result_count:], strict=True))
    return HandlerResult(ends[0].build(given), outputs[:result_count])
