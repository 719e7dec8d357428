"""Interpreters. The tests that take `lib` run on sennit's programs and on JAX's alike."""

import warnings
from dataclasses import dataclass, replace
from functools import partial

import jax
import pytest
import sennit as sn
import sennit.numpy as snp
from sennit import handlers
from sennit.interpreter import (
    Dispatcher,
    Handler,
    HandlerResult,
    Interpreter,
    InterpreterContext,
    InterpreterPolicy,
    MatchingRule,
    contains_subjaxprs,
    reinterpret,
)
from stand_in import Says, prompt_of
from support import ask, repeat, traced

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(params=[sn, jax], ids=["sennit", "jax"])
def lib(request):
    return request.param


def tree_of_both(cls):
    for library in (sn, jax):
        library.tree_util.register_dataclass(
            cls, data_fields=["count", "seen"], meta_fields=["sites"]
        )
    return cls


@tree_of_both
@dataclass(frozen=True)
class Log(InterpreterContext):
    sites: int = 0
    count: int = 0
    seen: tuple = ()


@tree_of_both
@dataclass(frozen=True)
class Brackets:
    """A context with no base class, which notes each push and pop."""

    sites: str = ""
    count: int = 0
    seen: tuple = ()

    def push(self):
        return replace(self, sites=self.sites + "[")

    def pop(self):
        return replace(self, sites=self.sites + "]")


def counting(interpreter, ctx, eqn, invals):
    return handlers.default_primitive_handler(
        interpreter, replace(ctx, count=ctx.count + 1), eqn, invals
    )


def watching(interpreter, ctx, eqn, invals):
    site = "s" if isinstance(ctx, Brackets) else 1
    ctx = replace(ctx, sites=ctx.sites + site, seen=(*ctx.seen, invals[0]))
    return counting(interpreter, ctx, eqn, invals)


def changing(change):
    """Makes a handler that applies `change(ctx, first operand)`, and keeps its equation."""

    def handler(interpreter, ctx, eqn, invals):
        return handlers.default_primitive_handler(interpreter, change(ctx, invals[0]), eqn, invals)

    return handler


def run(lib, table, function, *args, ctx=Log(), **options):
    """Runs `function(lib, *args)`, with the arguments as the library's arrays."""
    interpreter = Interpreter(Dispatcher(table), **options)
    return reinterpret(partial(function, lib), interpreter)(ctx, *map(lib.numpy.array, args))


def plain(tree):
    return jax.tree.map(lambda leaf: leaf.tolist() if hasattr(leaf, "tolist") else leaf, tree)


def scanning(**options):
    return partial(handlers.default_scan_handler, **options)


def sines(lib, xs, reverse=False):
    def step(total, x):
        return total + lib.numpy.sin(x), None

    return lib.lax.scan(step, 0.0, xs, reverse=reverse)[0]


def count_to(lib, limit):
    return lib.lax.while_loop(lambda n: n < limit, lambda n: n + 1 + 0 * lib.numpy.sin(n), 0.0)


def one_sine_or_none(lib, x):
    return lib.lax.cond(x > 0, lambda y: lib.numpy.sin(y), lambda y: y, x)


# ---- Loops ----


@pytest.mark.parametrize(
    ("function", "argument", "count", "last"),
    [
        (sines, [1.0, 2.0, 4.0], 3, 4),
        (partial(sines, reverse=True), [1.0, 2.0, 4.0], 3, 1),
        (sines, [], 0, 0),
        (count_to, 4.0, 4, 3),
        (count_to, 0.0, 0, 0),
    ],
)
def test_a_loop_counts_its_steps_and_keeps_what_the_last_one_added(
    lib, function, argument, count, last
):
    out, ctx = run(lib, {"sin": watching}, function, argument, ctx=Brackets())
    assert plain(ctx) == Brackets("[s]", count, (last,))
    assert float(out) == pytest.approx(float(function(lib, lib.numpy.array(argument))))


def test_a_scan_stacks_one_field_and_carries_another(lib):
    scan = scanning(threading={"seen": handlers.ScanSemantics.RESULT})
    for function in (sines, partial(sines, reverse=True)):
        _, ctx = run(lib, {"sin": watching, "scan": scan}, function, [1.0, 2.0, 4.0])
        assert plain(ctx) == Log(1, 3, ([1, 2, 4],))


def test_stacking_leaves_the_entrys_leaves_and_matches_by_path(lib):
    table = {
        "sin": changing(lambda ctx, x: {"added": x, "kept": ctx["kept"] + 1}),
        "scan": scanning(threading=handlers.ScanSemantics.RESULT),
    }
    for xs in ([1.0, 2.0], []):
        assert plain(run(lib, table, sines, xs, ctx={"kept": 9})[1]) == {"added": xs, "kept": 9}


def test_an_updater_folds_steps_that_each_start_afresh(lib):
    def add(running, newest):
        return replace(newest, count=running.count * 10 + newest.count)

    table = {"sin": counting, "scan": scanning(updater=add)}
    assert run(lib, table, sines, [1.0, 2.0, 4.0], ctx=Log(count=1))[1].count == 1222


def test_the_initializer_gets_the_context_from_before_the_push(lib):
    calls = []

    def initializer(entry, sentinel):
        (unset,) = sentinel.seen
        calls.append(
            (entry.sites, sentinel.sites, isinstance(unset, handlers.Uninitialized), unset.shape)
        )
        return replace(sentinel, seen=(lib.numpy.zeros(unset.shape, unset.dtype) + 100,))

    def add(running, newest):
        return replace(running, seen=(running.seen[0] + newest.seen[0],))

    loop = partial(handlers.default_while_handler, initializer=initializer, updater=add)
    _, ctx = run(lib, {"sin": watching, "while": loop}, count_to, 4.0, ctx=Brackets())
    assert calls == [("", "[s", True, ())]
    assert plain(ctx) == Brackets("[s]", 0, (100 + 0 + 1 + 2 + 3,))


def test_a_leaf_that_no_step_changes_stays_as_it_is(lib):
    table = {"sin": changing(lambda ctx, _: ctx | {"count": ctx["count"] + ctx["by"]})}
    _, ctx = run(lib, table, sines, [1.0, 2.0], ctx={"count": 0, "by": 5, "name": "mine"})
    assert (plain(ctx), type(ctx["by"])) == ({"count": 10, "by": 5, "name": "mine"}, int)


def test_a_condition_may_read_the_context(lib):
    def stop_at_two(_, ctx, eqn, invals):
        return HandlerResult(ctx, [ctx.count < 2])

    out, ctx = run(lib, {"sin": counting, "lt": stop_at_two}, count_to, 9.0)
    assert plain((out, ctx.count)) == (2, 2)


def test_a_handler_runs_once_however_deep_it_is(lib):
    calls = []

    def noting(*arguments):
        calls.append(1)
        return watching(*arguments)

    def nested(lib, x, depth=6):
        if depth == 0:
            return lib.numpy.sin(x)
        inner = lib.jit(lambda y: nested(lib, y, depth - 1))
        return lib.lax.fori_loop(0, 2, lambda _, y: inner(y), x)

    _, ctx = run(lib, {"sin": noting}, nested, 1.0, ctx=Brackets())
    assert (ctx.sites, int(ctx.count), calls) == ("[[[[[[s]]]]]]", 64, [1])


def test_only_a_push_and_a_pop_without_arguments_are_called(lib):
    @tree_of_both
    @dataclass(frozen=True)
    class Stack(Brackets):
        def push(self, item):
            return replace(self, seen=(*self.seen, item))

    assert plain(run(lib, {"sin": counting}, sines, [1.0], ctx=Stack())[1]) == Stack(count=1)
    assert run(lib, {}, sines, [1.0], ctx=[7])[1] == [7]


# ---- Branches ----


def test_the_context_is_that_of_the_branch_taken(lib):
    def three_ways(lib, index, x):
        return lib.lax.switch(index, [lambda y, k=k: lib.numpy.sin(y + k) for k in (10, 20, 30)], x)

    for index, operand in ((0, 11), (1, 21), (2, 31), (7, 31)):
        assert plain(run(lib, {"sin": watching}, three_ways, index, 1.0)[1]) == Log(
            1, 1, (operand,)
        )


def test_a_counter_counts_only_the_branch_taken(lib):
    counts = [run(lib, {"sin": counting}, one_sine_or_none, x)[1].count for x in (2.0, -2.0)]
    assert plain(counts) == [1, 0]


def test_a_combiner_gives_the_branches_one_structure(lib):
    cond = partial(
        handlers.default_cond_handler, combiner=lambda cs: max(cs, key=lambda c: c.sites)
    )
    for x, count, seen in ((2.0, 1, 2.0), (-2.0, 0, 0.0)):
        _, ctx = run(lib, {"sin": watching, "cond": cond}, one_sine_or_none, x)
        assert plain(ctx) == Log(1, count, (seen,))


def test_a_combiner_may_drop_a_leaf_and_fill_one_in(lib):
    table = {
        "sin": changing(lambda ctx, x: {"dropped": x, "filled": x}),
        "cond": partial(handlers.default_cond_handler, combiner=lambda _: {"filled": -1.0}),
    }
    contexts = [run(lib, table, one_sine_or_none, x, ctx={})[1] for x in (2.0, -2.0)]
    assert plain(contexts) == [{"filled": 2}, {"filled": -1}]


def test_the_policy_decides_about_branches_that_differ(lib):
    differ = partial(run, lib, {"sin": watching}, one_sine_or_none, 1.0)
    with pytest.raises(ValueError, match=r"switch .*context.seen\[0\].*test_interpreters.py:\d+"):
        differ()
    with pytest.warns(UserWarning, match="mine: the branches"):
        assert differ(policy=InterpreterPolicy.WARN, label="mine")[1] == Log()
    assert differ(policy=InterpreterPolicy.IGNORE)[1] == Log()


# ---- Mistakes ----


def sine_in_condition(lib, xs):
    return lib.lax.while_loop(lambda x: lib.numpy.sin(x) < 0, lambda x: x + 1, xs[0])


@pytest.mark.parametrize(
    ("table", "function", "words"),
    [
        (
            {"sin": changing(lambda ctx, _: replace(ctx, count=None))},
            sines,
            "body of this scan drops the leaf context.count",
        ),
        (
            {"sin": watching, "scan": scanning(initializer=lambda _, sentinel: sentinel)},
            sines,
            r"leaves context.seen\[0\] unset",
        ),
        (
            {"sin": watching, "scan": scanning(updater=lambda *_: Log())},
            sines,
            r"updater of this loop reshapes the context: see its leaf context.seen\[0\]",
        ),
        (
            {"sin": counting},
            sine_in_condition,
            "condition of this while_loop changes the context: see its leaf context.count",
        ),
        (
            {"sin": changing(lambda ctx, _: replace(ctx, sites=1))},
            sine_in_condition,
            "condition of this while_loop changes the context: .* is not like",
        ),
        (
            {"sin": lambda _, ctx, *__: HandlerResult(ctx, [])},
            sines,
            "handler of sin must give a context and 1",
        ),
    ],
)
def test_a_mistake_names_construct_leaf_and_line(lib, table, function, words):
    with pytest.raises(ValueError, match=words + r".*test_interpreters.py:\d+") as raised:
        run(lib, table, function, [1.0, 1.0])
    assert isinstance(raised.value, sn.Error)


def test_a_field_to_stack_must_exist(lib):
    scan = scanning(threading={"sen": handlers.ScanSemantics.RESULT})
    with pytest.raises(KeyError, match='the context has no data field "sen"'):
        run(lib, {"scan": scan}, sines, [1.0])


def test_a_carried_leaf_keeps_its_shape(lib):
    grow = changing(lambda ctx, _: replace(ctx, count=ctx.count + lib.numpy.array([1, 2])))
    with pytest.raises(sn.Error, match=r"int.* and .*int\d*\[2\].*test_interpreters.py:\d+"):
        run(lib, {"sin": grow}, sines, [1.0])


# ---- Dispatchers ----


def test_a_primitive_and_its_name_are_keys_for_one_handler(lib):
    by_name = Dispatcher({"sin": counting})
    assert by_name.is_registered(lib.lax.sin_p)
    assert not by_name.unregister_handler(lib.lax.sin_p).is_registered("sin")

    by_primitive = Dispatcher({lib.lax.sin_p: counting})
    assert by_primitive.is_registered("sin")
    assert not by_primitive.unregister_handler("sin").is_registered(lib.lax.sin_p)

    table = {lib.lax.sin_p: watching, "sin": counting}
    assert plain(run(lib, table, sines, [1.0])[1]) == Log(count=1)


def test_the_policy_decides_about_a_match_with_no_handler(lib):
    dispatcher = Dispatcher().register_custom_matching_rule(contains_subjaxprs)
    function = reinterpret(partial(sines, lib), Interpreter(dispatcher))
    with pytest.raises(NotImplementedError, match="a rule matches scan, which has no handler"):
        function(Log(), lib.numpy.ones(2))


def test_a_dispatcher_tells_whether_a_rule_matches(lib):
    verdicts = []

    def ask_rules(interpreter, ctx, eqn, invals):
        verdicts.append(interpreter.dispatcher.matches_custom_rule(ctx, eqn, invals))
        return handlers.default_jit_handler(interpreter, ctx, eqn, invals)

    dispatcher = Dispatcher({"scan": ask_rules, "sin": ask_rules})
    assert not dispatcher.has_custom_matching_rule()
    assert dispatcher.register_custom_matching_rule(contains_subjaxprs).has_custom_matching_rule()
    reinterpret(partial(sines, lib), Interpreter(dispatcher))(Log(), lib.numpy.ones(2))
    assert verdicts == [True, False]


def test_a_handler_may_pass_its_equation_to_another_dispatcher(lib):
    inner = Dispatcher({"sin": counting})
    assert run(lib, {"sin": inner.dispatch}, sines, [1.0, 2.0])[1].count == 2
    with pytest.raises(NotImplementedError, match="scan has no handler"):
        run(lib, {"scan": inner.dispatch}, sines, [1.0])


def test_annotations_take_the_contexts_class():
    assert isinstance(Interpreter[Log](Dispatcher[Log]()), Interpreter)
    assert HandlerResult[Log](Log(), []) == (Log(), [])
    assert Log in Handler[Log].__args__ and Log in MatchingRule[Log].__args__


# ---- Nothing is skipped in silence ----


def test_a_key_that_stands_for_no_primitive_gets_a_warning(lib):
    other = jax if lib is sn else sn
    others_name = "dynamic_slice" if lib is sn else "lm_call"
    for key in ("sine", others_name, other.lax.sin_p, lib.numpy.sin):
        with pytest.warns(UserWarning, match="key .* so its handler never runs") as caught:
            assert run(lib, {key: counting}, sines, [1.0])[1] == Log()
        assert [warning.filename for warning in caught] == [__file__]
        run(lib, {key: counting}, sines, [1.0], policy=InterpreterPolicy.IGNORE)


def test_a_key_that_the_function_does_not_use_is_no_mistake(lib):
    keys = ("cos", "while", "cond", "jit", "checkpoint", lib.lax.tanh_p)
    assert run(lib, dict.fromkeys(keys, counting), sines, [1.0])[1] == Log()


def sine_with_its_own_rule(lib, x):
    if lib is sn:
        sine = sn.custom(lambda y: sn.jit(snp.sin)(y))
        sine.set_pullback(lambda tree, *, call: (0.0,))
    else:
        sine = jax.custom_jvp(lambda y: jax.jit(jax.numpy.sin)(y))
        sine.defjvp(lambda primals, tangents: (sine(*primals), tangents[0]))
    return sine(x)


def test_what_a_custom_rule_hides_from_a_handler_gets_a_warning(lib):
    words = r"test_interpreters.py:\d+\) cannot be entered, so no handler sees the sin inside it"
    with pytest.warns(UserWarning, match=words):
        assert run(lib, {"sin": counting}, sine_with_its_own_rule, 1.0)[1] == Log()
    assert run(lib, {"cos": counting}, sine_with_its_own_rule, 1.0)[1] == Log()


@pytest.mark.parametrize(("name", "warning_count"), [("sin", 1), ("cos", 0)])
def test_a_matching_rule_is_asked_about_what_is_hidden(lib, name, warning_count):
    dispatcher = Dispatcher().register_custom_matching_rule(
        lambda _, eqn, __: eqn.primitive.name == name, counting
    )
    function = reinterpret(partial(sine_with_its_own_rule, lib), Interpreter(dispatcher))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(Log(), lib.numpy.array(1.0))
    assert len(caught) == warning_count


# ---- What only sennit's programs have ----


def test_an_equation_with_other_params_is_kept_with_those_and_not_entered():
    def rewording(default):
        def handler(interpreter, ctx, eqn, invals):
            return default(interpreter, ctx, eqn.using(template="<{}>"), invals)

        interpreter = Interpreter(Dispatcher({"format": handler}))
        return reinterpret(traced(lambda x: sn.format("[{}]", x)), interpreter)

    assert rewording(handlers.default_primitive_handler)(None, "a") == ("<a>", None)
    with pytest.raises(TypeError, match="format has been changed, so it cannot be entered"):
        rewording(handlers.default_jit_handler)(None, "a")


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


def test_a_handler_may_change_a_plain_context_in_place():
    seen = []

    def noting(interpreter, ctx, eqn, invals):
        ctx["sites"] += 1
        seen.append(ctx)
        return handlers.default_primitive_handler(interpreter, ctx, eqn, invals)

    start = {"sites": 0}
    noted = reinterpret(lambda x: snp.sin(snp.sin(x)), Interpreter(Dispatcher({"sin": noting})))
    assert noted(start, snp.ones(1))[1] == {"sites": 2}
    assert [start, *seen] == [{"sites": 0}, {"sites": 1}, {"sites": 2}]


def test_a_handler_gets_its_own_copy_of_a_list_in_a_frozen_context():
    empty = Log(seen=[])

    def resetting(interpreter, ctx, eqn, invals):
        return handlers.default_primitive_handler(interpreter, empty, eqn, invals)

    def noting(interpreter, ctx, eqn, invals):
        ctx.seen.append(1)
        return handlers.default_primitive_handler(interpreter, ctx, eqn, invals)

    interpreter = Interpreter(Dispatcher({"cos": resetting, "sin": noting}))
    noted = reinterpret(lambda x: snp.sin(snp.cos(snp.sin(snp.cos(x)))), interpreter)
    assert noted(Log(), snp.ones(1))[1] == Log(seen=[1])
    assert empty == Log(seen=[])


def test_a_handler_that_is_registered_during_the_walk_sees_the_later_equations():
    def registering(interpreter, ctx, eqn, invals):
        interpreter.dispatcher.register_handler("cos", counting)
        return handlers.default_primitive_handler(interpreter, ctx, eqn, invals)

    interpreter = Interpreter(Dispatcher({"sin": registering}))
    counted = reinterpret(lambda x: snp.cos(snp.sin(snp.cos(x))), interpreter)
    assert counted(Log(), snp.ones(1))[1] == Log(count=1)
