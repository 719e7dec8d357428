"""`usage` and `provenance`, written with sennit's public names so that they serve as examples.

In a copy, import the names that come from private modules here from `sennit` itself.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any

from . import tree
from ._ops.control import cond, map, while_loop
from ._ops.embedding import embed_p
from ._ops.lists import length, sum
from ._program import IR, trace
from .extend import IREqn, IRVar, Prim, lm_call_p
from .handlers import default_map_handler, default_while_handler
from .interpreter import Dispatcher, Handler, HandlerResult, Interpreter, reinterpret

_MODEL_PRIMS = (lm_call_p, embed_p)


def _sub_programs(eqn: IREqn) -> list[IR]:
    """Lists an equation's sub-programs, in the order of its operands."""
    # The branches of a switch go in the order written, where a dict's leaves would go by key.
    params = [
        list(value.values()) if isinstance(value, dict) else value for value in eqn.params.values()
    ]
    return [leaf for leaf in tree.leaves(params) if isinstance(leaf, IR)]


def _model_calls(ir: IR) -> Iterator[IREqn]:
    """Yields the program's model calls, at any depth."""
    for eqn in ir.ir_eqns:
        if eqn.prim in _MODEL_PRIMS:
            yield eqn
        for sub_program in _sub_programs(eqn):
            yield from _model_calls(sub_program)


def _asks_a_model(ir: IR) -> bool:
    return next(_model_calls(ir), None) is not None


# ---- usage ----
#
# The context is {"total": counts, "tags": {tag: counts}}. For a batch it also has "rows": counts
# with a list by row in place of each number, or None before the first equation that has rows.


def _count_call(_: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    request, params = eqn.arguments(invals)
    reply = eqn.bind(request, **(params | {"details": True}))

    # A call on zero feedback asks nothing, and then has no finish reason.
    was_made = eqn.prim is embed_p or length(reply["finish"]) > 0
    used = {
        "calls": was_made,
        "input_tokens": reply["usage"]["input"],
        "output_tokens": reply["usage"]["output"],
    }

    by_tag = dict(ctx["tags"])
    for tag, counts in ctx["tags"].items():
        if tag in eqn.tags:
            by_tag[tag] = tree.map(operator.add, counts, used)
    total = tree.map(operator.add, ctx["total"], used)

    result = reply if params.get("details") else reply["value"]
    return HandlerResult(ctx | {"total": total, "tags": by_tag}, tree.leaves(result))


def _add_by_row(earlier: Any, later: Any) -> Any:
    if earlier is None:
        return later
    return tree.map(lambda left, right: map(operator.add, left, right), earlier, later)


def _count_rows(interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    """Each row counts from 0, and the sums over the rows are added to the context."""
    before = {"total": ctx["total"], "tags": ctx["tags"]}
    zeros = tree.map(lambda _: 0, before)
    by_row, outvals = default_map_handler(interpreter, zeros, eqn, invals)

    is_unchanged = isinstance(by_row["total"]["calls"], int)
    if is_unchanged or not _asks_a_model(eqn.params["body"]):
        return HandlerResult(ctx, outvals)

    ctx = ctx | tree.map(lambda count, counts: count + sum(counts), before, by_row)
    if "rows" in ctx and eqn.params.get("rows"):
        ctx["rows"] = _add_by_row(ctx["rows"], by_row["total"])
    return HandlerResult(ctx, outvals)


def _loop_with_test_in_body(first_state: Any, params: dict[str, Any]) -> Any:
    """Does what a `while_loop` with these params does, but calls its condition from the body.

    The new loop's state is (the old state, the steps taken, whether to go on).
    """
    max_iters = params.get("max_iters")
    takes_several_arguments = len(params["body_ir"].in_ir_tree) > 1

    def call(program: IR, state: Any) -> Any:
        return program.call(*state) if takes_several_arguments else program.call(state)

    def test(state: Any, steps: Any) -> tuple[Any, Any, Any]:
        def condition_holds() -> Any:
            return tree.leaves(call(params["cond_ir"], state))[0]

        has_steps_left = True if max_iters is None else steps < max_iters
        return state, steps, cond(has_steps_left, condition_holds, lambda: False)

    def step(loop_state: Any) -> Any:
        state, steps, _ = loop_state
        leaves = tree.leaves(call(params["body_ir"], state))
        next_state = tree.unflatten(tree.structure(first_state), leaves)
        return test(next_state, steps + 1)

    def goes_on(loop_state: Any) -> Any:
        _, _, verdict = loop_state
        return verdict

    last_state, _, _ = while_loop(goes_on, step, test(first_state, 0))
    return last_state


def _count_loop(interpreter: Interpreter, ctx: Any, eqn: IREqn, invals: list[Any]) -> HandlerResult:
    """A condition must leave the context alone, so one that asks a model moves into the body."""
    state, params = eqn.arguments(invals)
    if not _asks_a_model(params["cond_ir"]):
        return default_while_handler(interpreter, ctx, eqn, invals)

    has_residuals = len(eqn.outvars) > len(tree.leaves(state))
    if has_residuals:
        raise NotImplementedError(
            "usage cannot follow a pullback through a condition that asks a model"
        )
    rewritten = trace(lambda: _loop_with_test_in_body(state, params))()
    result, ctx = interpreter.interpret(ctx, rewritten)
    return HandlerResult(ctx, tree.leaves(result))


def usage(ir: IR, /) -> IR:
    """Returns the program `args -> (result, usage)`, which counts the model calls of a run of `ir`.

    The usage has the `calls`, `input_tokens` and `output_tokens` in `"total"`, the same for each
    tag in `"tags"`, and for a batch the same as lists by row in `"rows"`.

    Re-asks, retries, and calls inside a failed `attempt` or inside host code are not counted.
    """
    zeros = {"calls": 0, "input_tokens": 0, "output_tokens": 0}
    start: dict[str, Any] = {
        "total": zeros,
        "tags": {tag: zeros for eqn in _model_calls(ir) for tag in eqn.tags},
    }
    is_batch = any(eqn.params.get("rows") for eqn in ir.ir_eqns)
    if is_batch:
        start["rows"] = None

    handlers: dict[Prim | str, Handler] = {
        lm_call_p: _count_call,
        embed_p: _count_call,
        "map": _count_rows,
        "while": _count_loop,
    }
    counting = reinterpret(ir, Interpreter(Dispatcher(handlers)), context=start)
    return ir.retrace(lambda *args: counting.call(start, *args))


# ---- provenance ----
#
# Each value has a set of sources, which flow from operands to results. A source is a pair of a
# kind ("inputs", "params" or "calls") and a name.

Sources = frozenset[tuple[str, str]]


def _union(sets: list[Sources]) -> Sources:
    return frozenset().union(*sets)


def _flow_through_program(ir: IR, inputs: list[Sources]) -> list[Sources]:
    """Returns the sources of a program's `outvars`, given those of its `invars`."""
    known = dict(zip(ir.invars, inputs, strict=True))

    def sources_of(atoms: list[Any]) -> list[Sources]:
        return [known[atom] if isinstance(atom, IRVar) else frozenset() for atom in atoms]

    for eqn in ir.ir_eqns:
        results = _flow_through_equation(eqn, sources_of(eqn.invars))
        known.update(zip(eqn.outvars, results, strict=True))
    return sources_of(ir.outvars)


def _flow_through_equation(eqn: IREqn, operands: list[Sources]) -> list[Sources]:
    # An equation such as "NAME.pull_bwd" calls a rule, which need not use its sub-program.
    calls_a_rule = "." in eqn.prim.name
    if _sub_programs(eqn) and not calls_a_rule:
        results = _flow_through_control(eqn, operands)
        if results:
            return results

    sources = _union(operands)
    if eqn.prim in _MODEL_PRIMS:
        name = eqn.params.get("name") or eqn.source or eqn.prim.name
        sources |= {("calls", name)}
    return [sources] * len(eqn.outvars)


def _flow_through_each(
    sub_programs: list[IR], args: list[Sources], extras: list[Sources]
) -> list[list[Sources]]:
    """Each sub-program takes `args`, and then its own part of `extras`: what it closes over."""
    outputs = []
    for sub_program in sub_programs:
        extra_count = len(sub_program.invars) - len(args)
        outputs.append(_flow_through_program(sub_program, args + extras[:extra_count]))
        extras = extras[extra_count:]
    return outputs


def _flow_through_control(eqn: IREqn, operands: list[Sources]) -> list[Sources]:
    """Follows control flow, whose operands are any key, then the arguments, and then the extras.

    What chooses a branch or ends a loop reaches all the results. A loop's first results are its
    next arguments, so it is followed until their sources grow no more.
    """
    name = eqn.prim.name
    sub_programs = _sub_programs(eqn)
    key_count = 1 if name in ("switch", "once") else 0
    arg_count = len(tree.leaves(sub_programs[0].in_ir_tree))
    carry_count = arg_count if name in ("while_loop", "fixpoint") else eqn.params.get("carries", 0)

    choice = _union(operands[:key_count])
    args = operands[key_count : key_count + arg_count]
    extras = operands[key_count + arg_count :]
    while True:
        alternatives = _flow_through_each(sub_programs, args, extras)
        if name == "while_loop":
            # After a pullback, the condition has residuals, which come after the body's results.
            (choice, *residuals), body_results = alternatives
            alternatives = [body_results + residuals]
        elif name == "fixpoint":
            choice = alternatives[0][carry_count]  # The verdict follows the state.
        results = [choice.union(*column) for column in zip(*alternatives, strict=True)]

        carries = [
            before | after for before, after in zip(args[:carry_count], results, strict=False)
        ]
        if carries == args[:carry_count]:
            break
        args[:carry_count] = carries

    if name == "fixpoint":
        return results  # It takes at least one step, so it never gives its first state as it is.
    results = carries + results[carry_count:]
    if name == "attempt":
        # Its `ok` and its `error` come first, and a failure may come from anywhere.
        anything = _union(operands + results)
        return [anything, anything, *results]
    return results


def _sorted_names(sources: Sources) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {"inputs": [], "params": [], "calls": []}
    for kind, name in sorted(sources):
        names[kind].append(name)
    return names


def provenance(ir: IR, /) -> Any:
    """Returns a tree like the program's result, which tells what each output can come from.

    In place of each output is a dict of the `inputs`, the `params` and the `calls`, as sorted lists
    of names. A model call goes by its `name=`, or else by its source line. Nothing is run.
    """
    inputs: list[Sources] = []
    for name, argument in zip(ir.names, ir.in_ir_tree, strict=True):
        inputs += [frozenset({("inputs", name)}) for _ in tree.leaves(argument)]
    inputs += [frozenset({("params", name)}) for name in ir.params]

    reports = [_sorted_names(sources) for sources in _flow_through_program(ir, inputs)]
    return tree.unflatten(tree.structure(ir.out_ir_tree), reports)
