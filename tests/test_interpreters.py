from dataclasses import dataclass, replace
from functools import partial

import pytest
import sennit as sn
import sennit.numpy as snp
from sennit import handlers, lax
from sennit.interpreter import (
    Dispatcher,
    HandlerResult,
    Interpreter,
    InterpreterContext,
    InterpreterPolicy,
    reinterpret,
)
from stand_in import Says, prompt_of
from support import ask, repeat, traced


@partial(sn.tree_util.register_dataclass, meta_fields=["sites"], data_fields=["count", "seen"])
@dataclass(frozen=True)
class Log(InterpreterContext):
    sites: int = 0
    count: int = 0
    seen: tuple = ()


def counting(interpreter, ctx, eqn, invals):
    return handlers.default_primitive_handler(
        interpreter, replace(ctx, count=ctx.count + 1), eqn, invals
    )


def watching(interpreter, ctx, eqn, invals):
    return counting(
        interpreter, replace(ctx, sites=ctx.sites + 1, seen=(*ctx.seen, invals[0])), eqn, invals
    )


def run(table, function, *args, **options):
    return reinterpret(function, Interpreter(Dispatcher(table), **options))(Log(), *args)


def sines(xs):
    return lax.scan(lambda total, x: (total + snp.sin(x), None), 0.0, xs)[0]


def one_sine_or_none(x):
    return lax.cond(x > 0, snp.sin, lambda y: y, x)


def test_a_scan_stacks_one_field_and_carries_another():
    scan = partial(handlers.default_scan_handler, threading={"seen": handlers.ScanSemantics.RESULT})
    _, ctx = run({"sin": watching, "scan": scan}, sines, snp.array([1.0, 2.0, 4.0]))
    assert (ctx.sites, ctx.count, ctx.seen[0].tolist()) == (1, 3, [1, 2, 4])


def test_a_combiner_gives_the_branches_one_structure():
    cond = partial(
        handlers.default_cond_handler, combiner=lambda cs: max(cs, key=lambda c: c.sites)
    )
    for x, count, seen in ((2.0, 1, 2.0), (-2.0, 0, 0.0)):
        _, ctx = run({"sin": watching, "cond": cond}, one_sine_or_none, snp.array(x))
        assert (ctx.sites, ctx.count, float(ctx.seen[0])) == (1, count, seen)


def test_the_policy_decides_about_branches_that_differ():
    differ = partial(run, {"sin": watching}, one_sine_or_none, snp.array(1.0))
    with pytest.raises(ValueError, match=r"switch .*context.seen\[0\].*test_interpreters.py:\d+"):
        differ()
    with pytest.warns(UserWarning, match="mine: the branches"):
        assert differ(policy=InterpreterPolicy.WARN, label="mine")[1] == Log()
    assert differ(policy=InterpreterPolicy.IGNORE)[1] == Log()


def dropping(interpreter, ctx, eqn, invals):
    return handlers.default_primitive_handler(interpreter, replace(ctx, count=None), eqn, invals)


@pytest.mark.parametrize(
    ("table", "function", "words"),
    [
        ({"sin": dropping}, sines, "body of this scan drops the leaf context.count"),
        (
            {
                "sin": watching,
                "scan": partial(handlers.default_scan_handler, initializer=lambda _, s: s),
            },
            sines,
            r"leaves context.seen\[0\] unset",
        ),
        (
            {
                "sin": watching,
                "scan": partial(handlers.default_scan_handler, updater=lambda *_: Log()),
            },
            sines,
            r"updater of this loop reshapes the context: see its leaf context.seen\[0\]",
        ),
        (
            {"sin": counting},
            lambda xs: lax.while_loop(lambda x: snp.sin(x) < 0, lambda x: x + 1, xs[0]),
            "condition of this while_loop changes the context: see its leaf context.count",
        ),
        (
            {"sin": lambda _, ctx, *__: HandlerResult(ctx, [])},
            sines,
            "handler of sin must give a context and 1",
        ),
    ],
)
def test_a_mistake_names_construct_leaf_and_line(table, function, words):
    with pytest.raises(ValueError, match=words + r".*test_interpreters.py:\d+"):
        run(table, function, snp.ones(2))


def test_a_rule_may_bring_its_handler():
    dispatcher = Dispatcher().register_custom_matching_rule(
        lambda _, eqn, __: "x" in eqn.tags, counting
    )

    def program(x):
        with sn.tag("x"):
            x = x + 1
        return x * 2

    assert reinterpret(traced(program, 1), Interpreter(dispatcher))(Log(), 1) == (4, Log(count=1))


def test_a_reinterpreted_program_is_a_program():
    interpreter = Interpreter(Dispatcher({"concat": counting}))
    ir = reinterpret(traced(lambda x: repeat(lambda s: s + "!", x, 2)), interpreter, context=Log())
    assert sn.batch(ir, in_axes=(False, True)).call(Log(), ["a", "b"]) == (
        ["a!!", "b!!"],
        Log(count=[2, 2]),
    )
    assert sn.pullback(ir, wrt="x").call((Log(), "a"), ("n", None))[1] == {"x": "n"}
    assert (
        reinterpret(ir, Interpreter(Dispatcher({"add": counting})))(Log(), Log(), "a")[1].count == 2
    )
    ir.save("counting.sennit")
    assert sn.load("counting.sennit").call(Log(count=1), "a") == ("a!!", {"count": 3, "seen": ()})


def test_each_row_has_its_own_context_and_a_failed_one_spoils_no_other():
    def program(x):
        sn.check(x != "bad", "no good")
        return sn.while_loop(lambda s: sn.length(s) < 3, lambda s: s + "!", x)

    ir = reinterpret(
        sn.batch(traced(program)), Interpreter(Dispatcher({"concat": counting})), context=Log()
    )
    out, ctx = ir.call(Log(), ["a", "bad", "cc"], on_error="keep")
    assert (out[::2], ctx.count[::2]) == (["a!!", "cc!"], [2, 1])
    assert isinstance(ctx.count[1], AssertionError)


def test_usage_is_what_the_provider_counted_and_cost_brackets_it(server):
    server.reply = lambda body: Says(prompt_of(body) + ".", usage=(len(prompt_of(body)), 1))

    def program(x):
        def short(text):
            with sn.tag("judge"):
                return sn.length(ask(text)) < 5

        return sn.while_loop(short, ask, x + ask("shared")[:0], max_iters=3)

    ir, rows = sn.batch(traced(program)), ["a", "bbb", "ccccc"]
    result, used = sn.usage(ir).call(rows)
    assert result == ["a...", "bbb.", "ccccc"]
    calls, tokens = len(server.requests), sum(map(len, server.prompts))
    assert used["total"] == {"calls": calls, "input_tokens": tokens, "output_tokens": calls}
    assert (used["rows"]["calls"], used["tags"]["judge"]["calls"]) == ([6, 3, 1], 6)
    least, most = sn.cost(ir, rows)
    assert (least, calls, most) == (4, 11, 19)


def test_provenance_follows_each_output_through_loops_and_branches():
    def program(a, b, c):
        first, second = repeat(lambda s: (s[1], ask(s[1], name="step")), (a, b), 2)
        return {
            "first": first,
            "routed": sn.cond(c == "", lambda: sn.param("p", ""), lambda: ""),
            "second": second,
        }

    assert sn.provenance(traced(program)) == {
        "first": {"inputs": ["a", "b"], "params": [], "calls": ["step"]},
        "routed": {"inputs": ["c"], "params": ["p"], "calls": []},
        "second": {"inputs": ["b"], "params": [], "calls": ["step"]},
    }
