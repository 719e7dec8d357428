"""Taking a context through a `jit` or a `checkpoint`, each of which stays what it was.

The new equation has the old one's params. Before the old operands it takes what its function closes
over, such as the context's leaves, and after the old results it gives the leaves that it computes.
"""

from __future__ import annotations

from typing import Any

from .._interpreting.dispatcher import HandlerResult
from .contexts import flatten
from .programs import sub_programs
from .staging import Site, Staged, stage, types_of
from .versions import as_closed, unspecified_sharding, with_constants_as_inputs


def _stage_function(site: Site) -> Staged:
    return stage(site.walker(site.eqn.params["jaxpr"]), flatten(site.ctx), types_of(site.invals))


def _bind(site: Site, staged: Staged, changed_params: dict[str, Any]) -> HandlerResult:
    params = site.eqn.params | changed_params
    outputs = site.eqn.primitive.bind(*staged.program.consts, *site.invals, **params)
    results, computed = staged.split(outputs)
    return HandlerResult(staged.end.build(computed), results)


def _donations(site: Site) -> tuple[bool, ...]:
    """Says which operands a `jit` may overwrite. One that the context holds must survive."""
    donated: tuple[bool, ...] = site.eqn.params["donated_invars"]
    if not any(donated):
        return donated
    held = {id(leaf) for leaf in flatten(site.ctx).leaves.values()}
    pairs = zip(donated, site.invals, strict=True)
    return tuple(is_donated and id(operand) not in held for is_donated, operand in pairs)


def enter_jit(site: Site) -> HandlerResult:
    staged = _stage_function(site)
    params = site.eqn.params
    new_inputs = len(staged.program.consts)
    new_outputs = len(staged.computed)
    changed_params = {
        "jaxpr": as_closed(with_constants_as_inputs(staged.program)),
        "donated_invars": (False,) * new_inputs + _donations(site),
        "in_shardings": (unspecified_sharding(),) * new_inputs + params["in_shardings"],
        "in_layouts": (None,) * new_inputs + params["in_layouts"],
        "out_shardings": params["out_shardings"] + (unspecified_sharding(),) * new_outputs,
        "out_layouts": params["out_layouts"] + (None,) * new_outputs,
    }
    return _bind(site, staged, changed_params)


def enter_checkpoint(site: Site) -> HandlerResult:
    staged = _stage_function(site)
    changed_params = {"jaxpr": with_constants_as_inputs(staged.program)}
    prevent_cse = site.eqn.params["prevent_cse"]
    if isinstance(prevent_cse, tuple):  # It then has a choice for each operand.
        changed_params["prevent_cse"] = (False,) * len(staged.program.consts) + prevent_cse
    return _bind(site, staged, changed_params)


def enter_plain_call(site: Site) -> HandlerResult:
    """JAX's transforms leave these behind. They mean nothing, so the function is inlined."""
    (program,) = sub_programs(site.eqn)
    results, ctx = site.walker(program)(site.ctx, site.invals)
    return HandlerResult(ctx, results)
