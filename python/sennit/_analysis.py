"""Ready interpreters, written with sennit's public names so that they serve as examples."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sennit as sn
from sennit.extend import IREqn, IRVar, lm_call_p
from sennit.handlers import default_map_handler, default_while_handler
from sennit.interpreter import Dispatcher, HandlerResult, Interpreter, reinterpret


def _subs(eqn: IREqn) -> list[sn.IR]:
    """An equation's sub-programs, in the order of its operands."""
    nested = [[*x.values()] if isinstance(x, dict) else x for x in eqn.params.values()]
    return [leaf for leaf in sn.tree.leaves(nested) if isinstance(leaf, sn.IR)]


def _calls(ir: sn.IR) -> Iterator[IREqn]:
    for eqn in ir.ir_eqns:
        if eqn.prim is lm_call_p:
            yield eqn
        for sub in _subs(eqn):
            yield from _calls(sub)


# usage: the context is {"total": counts, "tags": {tag: counts}}, and for a batch also "rows"


def _count_call(_: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    request, params = eqn.arguments(invals)
    reply = eqn.bind(request, **params | {"details": True})
    tokens = {f"{side}_tokens": count for side, count in reply["usage"].items()}
    used = {"calls": sn.length(reply["finish"]) > 0, **tokens}  # a zero asks nothing

    def plus(counts: Any) -> Any:
        return sn.tree.map(lambda a, b: a + b, counts, used)

    tags = {tag: plus(counts) if tag in eqn.tags else counts for tag, counts in ctx["tags"].items()}
    result = reply if params.get("details") else reply["value"]
    return HandlerResult(ctx | {"total": plus(ctx["total"]), "tags": tags}, sn.tree.leaves(result))


def _count_rows(interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    before = {"total": ctx["total"], "tags": ctx["tags"]}
    nothing = sn.tree.map(lambda _: 0, before)
    rows, outvals = default_map_handler(interpreter, nothing, eqn, invals)
    if not any(_calls(eqn.params["body"])) or isinstance(rows["total"]["calls"], int):
        return HandlerResult(ctx, outvals)
    ctx = ctx | sn.tree.map(lambda count, each: count + sn.sum(each), before, rows)
    if "rows" in ctx and eqn.params.get("rows"):
        earlier, own = ctx["rows"], rows["total"]
        ctx["rows"] = (
            own
            if earlier is None
            else sn.tree.map(lambda a, b: sn.map(lambda x, y: x + y, a, b), earlier, own)
        )
    return HandlerResult(ctx, outvals)


def _count_loop(interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    """A condition must leave the context alone, so one that asks a model moves into the body."""
    state, params = eqn.arguments(invals)
    if not any(_calls(params["cond_ir"])):
        return default_while_handler(interpreter, ctx, eqn, invals)
    bound, several = params.get("max_iters"), len(params["body_ir"].in_ir_tree) > 1

    def call(name: str, state: Any) -> Any:
        return params[name].call(*state) if several else params[name].call(state)

    def tested(state: Any, steps: Any) -> tuple[Any, Any, Any]:
        may = True if bound is None else steps < bound
        return (
            state,
            steps,
            sn.cond(may, lambda: sn.tree.leaves(call("cond_ir", state))[0], lambda: False),
        )

    def step(loop: Any) -> Any:
        after = sn.tree.unflatten(
            sn.tree.structure(state), sn.tree.leaves(call("body_ir", loop[0]))
        )
        return tested(after, loop[1] + 1)

    if len(eqn.outvars) > len(sn.tree.leaves(state)):
        raise NotImplementedError(
            "usage cannot follow a pullback through a condition that asks a model"
        )
    rotated = sn.trace(lambda: sn.while_loop(lambda loop: loop[2], step, tested(state, 0))[0])()
    result, ctx = interpreter.interpret(ctx, rotated)
    return HandlerResult(ctx, sn.tree.leaves(result))


def usage(ir: sn.IR, /) -> sn.IR:
    """`args -> (result, usage)`, where usage has the `calls`, `input_tokens` and `output_tokens`
    in `"total"`, for each tag in `"tags"`, and for a batch as lists by row in `"rows"`.

    Re-asks, retries, and calls inside a failed `attempt` or inside host code are not counted.
    """
    counts = {"calls": 0, "input_tokens": 0, "output_tokens": 0}
    start: dict[str, Any] = {
        "total": counts,
        "tags": {tag: counts for eqn in _calls(ir) for tag in eqn.tags},
    }
    if any(eqn.params.get("rows") for eqn in ir.ir_eqns):
        start["rows"] = None
    handlers = {lm_call_p: _count_call, "map": _count_rows, "while": _count_loop}
    counting = reinterpret(ir, Interpreter(Dispatcher(handlers)), context=start)  # type: ignore[arg-type]

    return ir.retrace(lambda *args: counting.call(start, *args))


# provenance: sets of (kind, name), which flow from operands to results

Sources = frozenset[tuple[str, str]]


def _flow(ir: sn.IR, inputs: list[Sources]) -> list[Sources]:
    known = dict(zip(ir.invars, inputs, strict=True))

    def of(atoms: list[Any]) -> list[Sources]:
        return [known[atom] if isinstance(atom, IRVar) else frozenset() for atom in atoms]

    for eqn in ir.ir_eqns:
        operands = of(eqn.invars)
        sources = frozenset().union(*operands)
        if eqn.prim is lm_call_p:
            sources |= {("calls", eqn.params.get("name") or eqn.source or "lm_call")}
        results = _through(eqn, operands) if _subs(eqn) and "." not in eqn.prim.name else None
        known.update(zip(eqn.outvars, results or [sources] * len(eqn.outvars), strict=True))
    return of(ir.outvars)


def _through(eqn: IREqn, operands: list[Sources]) -> list[Sources]:
    """Through control flow. What chooses a branch or ends a loop reaches all of its results."""
    subs, name = _subs(eqn), eqn.prim.name
    keys = int(name in ("switch", "once"))
    count = len(sn.tree.leaves(subs[0].in_ir_tree))
    args, steering = operands[keys : keys + count], frozenset().union(*operands[:keys])
    carries = count if name == "while_loop" else eqn.params.get("carries", 0)
    while True:
        rest, outputs = operands[keys + count :], []
        for sub in subs:
            extras, rest = rest[: len(sub.invars) - count], rest[len(sub.invars) - count :]
            outputs.append(_flow(sub, args + extras))
        if name == "while_loop":
            steering, outputs = outputs[0][0], [outputs[1] + outputs[0][1:]]
        results = [steering.union(*column) for column in zip(*outputs, strict=True)]
        carried = [a | b for a, b in zip(args[:carries], results, strict=False)]
        if carried == args[:carries]:
            break
        args[:carries] = carried
    verdicts = [frozenset().union(*operands, *results)] * 2 if name == "attempt" else []
    return verdicts + carried + results[carries:]


def provenance(ir: sn.IR, /) -> Any:
    """For each output, the `inputs`, `params` and `calls` that it can come from, as sorted lists of
    names. A call goes by its `name=`, or else by its source line. Nothing is run."""
    own = [
        name
        for name, tree in zip(ir.names, ir.in_ir_tree, strict=True)
        for _ in sn.tree.leaves(tree)
    ]
    sources = [("inputs", name) for name in own] + [("params", name) for name in ir.params]
    found = _flow(ir, [frozenset([source]) for source in sources])
    kinds = "inputs", "params", "calls"
    reports = [
        {kind: sorted(name for k, name in each if k == kind) for kind in kinds} for each in found
    ]
    return sn.tree.unflatten(sn.tree.structure(ir.out_ir_tree), reports)
