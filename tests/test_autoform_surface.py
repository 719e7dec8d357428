"""What a program written for autoform relies on: contexts, tags, templates, hand-built programs and
the types of errors."""

import asyncio
import collections
import contextlib
import copy
import dataclasses
import enum
import gc
import pickle
import random
import subprocess
import sys

import pytest
import sennit as sn
import sennit.extend as sne
from random_programs import arguments, program


def traced(function, *examples):
    return sn.trace(function)(*(examples or ("x",)))


def text_prim(impl, name="surface"):
    """A primitive that gives text, and has no rule for any transform."""
    prim = sne.Prim(name)
    sne.abstract_rules.set(prim, lambda *_, **__: sne.StrAVal())
    sne.impl_rules.set(prim, impl)
    return prim


def mark(text):
    return sn.checkpoint(text, key="k", collection="c")


SAME = traced(lambda x: x)
SHOUT = traced(lambda x: x + "!")
IS_NO = traced(lambda x: x == "no")

# ---- Contexts ----


class Watch(sne.Interpreter):
    def __init__(self, seen):
        self.outer = sne.active_interpreter.get()
        self.seen = seen

    def interpret(self, prim, tree, /, **params):
        self.seen.append(prim.name)
        return self.outer.interpret(prim, tree, **params)

    async def ainterpret(self, prim, tree, /, **params):
        self.seen.append(prim.name)
        return await self.outer.ainterpret(prim, tree, **params)


class Nesting:
    """Runs a function twice inside some blocks, and keeps what each has seen."""

    def __init__(self, names):
        self.names = names
        self.calls, self.seen, self.collected = [], [], {}
        self.paid = text_prim(lambda x: self.calls.append(x) or x, "paid")

    def function(self, x):
        return mark(self.paid.bind(x))

    def enter(self, stack, name):
        if name == "collect":
            self.collected = stack.enter_context(sn.collect(collection="c"))
        elif name == "inject":
            stack.enter_context(sn.inject(collection="c", values={"k": ["mine"]}))
        elif name == "memoize":
            stack.enter_context(sn.memoize())
        else:
            stack.enter_context(sne.using_interpreter(Watch(self.seen)))

    def twice(self, function, x):
        with contextlib.ExitStack() as stack:
            for name in self.names:
                self.enter(stack, name)
            return [function(x), function(x)]

    def run(self, way):
        ir = traced(self.function)
        ways = {
            "at once": lambda: self.twice(self.function, "a"),
            "call": lambda: self.twice(ir.call, "a"),
            "acall": lambda: self.twice(lambda x: asyncio.run(ir.acall(x)), "a"),
            "trace": lambda: traced(lambda x: self.twice(self.function, x)).call("a"),
            "call in a trace": lambda: traced(lambda x: self.twice(ir.call, x)).call("a"),
        }
        return ways[way]()


@pytest.mark.parametrize("way", ["at once", "call", "acall", "trace", "call in a trace"])
@pytest.mark.parametrize(
    ("blocks", "first", "calls", "seen", "collected"),
    [
        ("inject", "mine", 2, "", 0),
        ("memoize", "a", 1, "", 0),
        ("collect", "a", 2, "", 2),
        ("watch", "a", 2, "paid checkpoint paid checkpoint", 0),
        ("inject collect", "mine", 2, "", 2),
        ("collect inject", "mine", 2, "", 2),
        ("memoize collect", "a", 1, "", 2),
        ("watch memoize", "a", 1, "paid checkpoint checkpoint", 0),
        ("memoize watch", "a", 1, "paid checkpoint paid checkpoint", 0),
        ("watch inject", "mine", 2, "paid paid checkpoint", 0),
        ("inject watch collect", "mine", 2, "paid checkpoint paid checkpoint", 2),
        ("collect watch memoize inject", "mine", 1, "paid checkpoint", 2),
    ],
)
def test_nested_blocks_act_alike_in_every_way_of_running(
    way, blocks, first, calls, seen, collected
):
    nesting = Nesting(blocks.split())
    assert nesting.run(way) == [first, "a"]
    assert (len(nesting.calls), nesting.seen) == (calls, seen.split())
    assert len(nesting.collected.get("k", [])) == collected


def test_a_memoize_shares_with_the_one_around_it():
    calls = []
    paid = text_prim(lambda x: calls.append(x) or x)
    with sn.memoize():
        paid.bind("a")
        with sn.memoize():
            paid.bind("a"), paid.bind("b")
        paid.bind("b")
    assert calls == ["a", "b"]


def test_memoize_records_a_custom_function_once_for_what_it_closes_over():
    def function(x, y):
        ending = x
        join = sn.custom(lambda text: text + ending)
        with sn.memoize():
            same = [join(x), join(x)]
            ending = y
            return [*same, join(x)]

    ir = traced(function, "x", "y")
    assert (len(ir.ir_eqns), ir.call("a", "b")) == (2, ["aa", "aa", "ab"])


def test_collect_inside_an_interpreter_lists_by_equation_and_then_by_row():
    branch = traced(lambda x: mark(mark(x) + "2"))
    rows = sn.batch(traced(lambda x: sn.switch("go", {"go": branch}, x)))
    with sne.using_interpreter(Watch([])), sn.collect(collection="c") as found:
        rows.call(["a", "b"])
    assert found == {"k": ["a", "b", "a2", "b2"]}


def test_memoize_inside_an_interpreter_skips_no_checkpoint_of_a_branch():
    ir = traced(lambda x: sn.switch("go", {"go": mark}, x))
    with sn.collect(collection="c") as found, sne.using_interpreter(Watch([])), sn.memoize():
        ir.call("a"), ir.call("a")
    assert found == {"k": ["a", "a"]}


def test_a_transformed_program_is_inlined_whole_under_a_block():
    echo = text_prim(lambda x: x)
    sne.pull_fwd_rules.set(echo, lambda x: (x, None))
    sne.pull_bwd_rules.set(echo, lambda pair: f"<{pair[1]}>")
    inner = sn.pullback(traced(lambda x: echo.bind(sn.param("p", "-") + x)))

    def outer(x):
        with sn.memoize():
            return inner.call((x,), x)

    assert traced(outer).call("a") == ("-a", ("<a>",))


def test_an_interpreter_in_a_trace_sees_what_is_folded():
    seen = []

    def function(x):
        with sne.using_interpreter(Watch(seen)), sn.fold():
            fixed = SHOUT.call(sn.format("{}", 1))
        return x + fixed

    ir = traced(function)
    assert (seen, len(ir.ir_eqns), ir.call("a")) == (["format", "concat"], 1, "a1!")


def test_a_block_decorates_a_function():
    marked = sn.inject(collection="c", values={"k": ["mine"]})(mark)
    assert [marked("a"), marked("a"), mark("a")] == ["mine", "mine", "a"]
    assert sn.tag("t")(tags_now)() == "t"


# ---- Tags ----


def tags_now(*_):
    return " ".join(sorted(sne.active_tags.get()))


def tagged(name, function):
    def with_tag(*args):
        with sn.tag(name):
            return function(*args)

    return with_tag


def test_every_rule_sees_the_tags_of_its_equation_and_of_the_call():
    tell = text_prim(tags_now)
    sne.batch_rules.set(tell, lambda _: (tags_now(), False))
    sne.push_rules.set(tell, lambda _: (tags_now(), tags_now()))
    sne.pull_fwd_rules.set(tell, lambda _: (tags_now(), None))
    sne.pull_bwd_rules.set(tell, tags_now)
    ir = traced(tagged("own", tell.bind))

    both = "call own"
    with sn.tag("call"):
        assert ir.call("a") == asyncio.run(ir.acall("a")) == sn.sched(ir).call("a") == both
        assert sn.batch(ir).call(["a"]) == [both]
        assert sn.pushforward(ir).call(("a",), ("b",)) == (both, both)
        assert sn.pullback(ir).call(("a",), "b") == (both, (both,))
    assert ir.call("a") == "own"


def test_a_rule_sees_the_tags_of_the_control_flow_around_it():
    inner = traced(tagged("own", text_prim(tags_now).bind))
    ir = traced(tagged("around", lambda x: sn.switch(x, {"a": inner}, x)))
    assert ir.call("a") == "around own"
    assert sn.batch(ir).call(["a"]) == ["around own"]


# ---- Transforms ----


def test_batch_of_weighted_needs_no_batch_rule_at_any_depth():
    upper = text_prim(str.upper)

    def scored(x, weight):
        sn.factor(weight)
        return upper.bind(x) + sn.while_loop(IS_NO, upper.bind, x, max_iters=1)

    rows = sn.batch(sn.weighted(traced(scored, "x", 1.0)))
    assert rows.call(["a", "no"], [0.5, 0.25]) == (["Aa", "NONO"], [0.5, 0.25])


def test_a_factor_counts_only_for_the_innermost_weighted():
    inner = sn.weighted(traced(lambda w: sn.cond(w > 0, sn.factor, sn.factor, w), 1.0))

    def outer(weight):
        sn.factor(0.25)
        return inner.call(weight)

    ir = sn.loads(str(sn.weighted(traced(outer, 1.0))))
    assert ir.call(0.5) == ((None, 0.5), 0.25)
    assert sn.weighted(inner).call(0.5) == ((None, 0.5), 1.0)
    with pytest.raises(AssertionError, match="at least 0"):
        ir.call(-1.0)


def test_the_batch_helpers_keep_any_tree_of_rows():
    @sn.tree_util.register_dataclass
    @dataclasses.dataclass
    class Rows:
        first: str
        second: str

    for make in (Rows, Pair):
        assert sne.batch_index((make("a", "b"),), (True,), 1) == ("b",)
        assert sne.batch_spec(make("a", "b"), True).unflatten("cd") == make("c", "d")


# ---- Templates ----

Pair = collections.namedtuple("Pair", "left right")


class Colour(enum.StrEnum):
    RED = "red"


@dataclasses.dataclass
class Note:
    text: str

    @property
    def loud(self):
        return self.text + "!"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{0.real} {0.imag} {0.numerator} {0.denominator}", 7),
        ("{0.real} {0.real.imag:03}", True),
        ("{0.real:.2f} {0.imag}", 1.5),
        ("{0.left} {0[1].real!r:>{0.right}}", Pair("a", 3)),
        ("{0[a][0].real}", {"a": [2]}),
        ("{.loud!r:>8} {{}}", Note("hi")),
    ],
)
def test_a_field_gives_what_python_gives(template, value):
    wanted = template.format(value)
    assert sn.format(template, value) == wanted
    if not isinstance(value, Note):
        assert traced(lambda x: sn.format(template, x), value).call(value) == wanted


def test_a_field_reaches_the_attributes_that_only_python_has():
    ir = traced(lambda x: sn.format("{.loud} {.name[0]} {n.text}", Note(x), Colour.RED, n=Note(x)))
    assert ir.call("hi") == "hi! R hi"
    assert sn.loads(str(traced(lambda x: sn.format("{}{.name}", x, Colour.RED)))).call("") == "RED"


@pytest.mark.parametrize(
    ("template", "value", "former"),
    [
        ("{0.size}", 1, KeyError),
        ("{0.size}", Pair(1, 2), KeyError),
        ("{0[0]}", 1, IndexError),
        ("{0[a]}", [1], KeyError),
        ("{0[3]}", {"a": 1}, IndexError),
        ("{0[3]}", [1], IndexError),
        ("{0.}", "a", KeyError),
        ("{0[0]x}", ["a"], KeyError),
        ("{:d}", None, ValueError),
        ("{:d}", "a", ValueError),
    ],
)
def test_a_wrong_field_raises_what_python_raises(template, value, former):
    with pytest.raises((AttributeError, LookupError, TypeError, ValueError)) as pythons:
        template.format(value)
    with pytest.raises(pythons.type) as ours:
        sn.format(template, value)
    assert isinstance(ours.value, former) and isinstance(ours.value, sn.Error)
    assert type(pickle.loads(pickle.dumps(ours.value))) is ours.type


# ---- Schemas ----


def schema_nodes():
    return [
        *(sn.Doc("why"), sn.Doc("how"), sn.Str(), sn.Str(max=1), sn.Int(), sn.Float(), sn.Bool()),
        *(sn.Enum(1), sn.Enum(True), sn.Int() @ sn.Doc("why"), {"a": sn.Int()} @ sn.Doc("why")),
    ]


def test_schema_nodes_are_equal_by_value():
    assert schema_nodes() == schema_nodes()
    assert len({*schema_nodes(), *schema_nodes()}) == len(schema_nodes())
    assert len({sn.Float(min=1), sn.Float(min=1.0)}) == 1


def test_schema_nodes_can_be_read_shown_and_copied():
    text, choice = sn.Str(min=1, pattern="a"), sn.Enum(1, 2)
    assert (text.min, text.max, text.pattern, sn.Float(max=2.5).max) == (1, None, "a", 2.5)
    assert choice.values == (1, 2) and 1 in choice and True not in choice
    assert repr([text, choice, sn.Bool() @ sn.Doc("why")]) == (
        "[Str(min=1, max=None, pattern='a'), Enum(values=(1, 2)), Bool() @ Doc('why')]"
    )
    nodes = schema_nodes()
    assert copy.deepcopy(nodes) == pickle.loads(pickle.dumps(nodes)) == nodes
    assert sn.parse('{"a": 3}', copy.deepcopy(nodes[-1])) == {"a": 3}


# ---- Programs made by hand ----


def text_variable():
    return sne.IRVar.fresh(aval=sne.StrAVal())


def copied(eqn):
    return sne.IREqn(eqn.prim, eqn.in_ir_tree, eqn.out_ir_tree, eqn.params, eqn.tags)


def rebuilt(ir, change=lambda eqn: eqn):
    return sne.IR([change(eqn) for eqn in ir.ir_eqns], ir.in_ir_tree, ir.out_ir_tree)


def test_a_program_made_by_hand_transforms_and_saves():
    x, y = sne.IRVar(aval=sne.StrAVal()), text_variable()
    join = sne.IREqn(sne.concat_p, (x, "-", x), y, tags=frozenset({"mine"}))
    ir = sne.IR(ir_eqns=[join], in_ir_tree=(x, 3), out_ir_tree={"y": y, "n": 1})

    assert ir.call("a", 3) == sn.loads(str(ir)).call("a", 3) == {"y": "a-a", "n": 1}
    assert sn.batch(ir, in_axes=(True, False)).call(["a"], 3) == {"y": ["a-a"], "n": [1]}
    assert ir.ir_eqns[0].tags == {"mine"} and ir.ir_eqns[0].source == join.source
    with pytest.raises(AssertionError, match="static"):
        ir.call("a", 4)


def test_a_primitive_in_an_equation_needs_no_abstract_rule():
    prim = sne.Prim("bare")
    sne.impl_rules.set(prim, lambda text, *, times: text * times)
    x, y = text_variable(), text_variable()
    eqn = sne.IREqn(prim, x, y, {"times": 2})
    assert sne.IR([eqn.using(times=3)], (x,), y).call("a") == "aaa"
    assert eqn.params == {"times": 2}


@pytest.mark.parametrize("name", ["model", "temperature", "nmae"])
def test_a_change_to_a_param_that_a_built_in_primitive_lacks_is_refused(name):
    old = sn.trace(lambda text: sn.lm_call(text, model="a"))("")
    changed = old.ir_eqns[0].using(**{name: "b"})
    with pytest.raises(TypeError, match=f"lm_call has no static param '{name}'"):
        sne.IR([changed], old.in_ir_tree, old.out_ir_tree)
    with pytest.raises(TypeError, match=f"lm_call has no static param '{name}'"):
        changed.arguments(changed.invars)


def test_an_equation_can_gain_an_optional_param():
    old = sn.trace(lambda text: sn.lm_call(text, model="a"))("")
    new = sne.IR([old.ir_eqns[0].using(name="draft")], old.in_ir_tree, old.out_ir_tree)
    assert sn.provenance(new)["calls"] == ["draft"]


def routed(text, loud, count):
    sn.param("unused", 1)
    ending = text + sn.param("mark", "!" if loud else ".")
    branches = {"b": lambda x: x + ending, "a": lambda x: x + sn.param("inner", "?")}
    with sn.tag("route"):
        chosen = sn.switch(text, branches, text)
    return sn.while_loop(lambda x: sn.length(x) < count, lambda x: x + ending, chosen, max_iters=3)


def routing():
    return sn.trace(routed, static=(False, True, False))("x", True, 1).with_params(inner="¿")


def with_rebuilt_branches(eqn):
    if eqn.prim is not sne.switch_p:
        return eqn
    branches = eqn.params["branches"]
    return eqn.using(branches={key: sn.dce(rebuilt(ir, copied)) for key, ir in branches.items()})


@pytest.mark.parametrize("change", [lambda eqn: eqn, copied, with_rebuilt_branches])
def test_rebuilding_keeps_params_names_static_inputs_and_closures(change):
    new = rebuilt(routing(), change)
    gc.collect()
    new.verify()
    assert new.names == ("text", "loud", "count")
    assert new.params == {"unused": 1, "mark": "!", "inner": "¿"}
    assert [new.call(key, True, 4) for key in "ab"] == ["a¿a!", "bb!b!"]
    assert new.with_params(inner="1", mark="2").call("a", True, 4) == "a1a2"


@pytest.mark.parametrize(
    "transform", [sn.dce, sn.sched, sn.batch, sn.pullback, sn.pushforward, sn.weighted]
)
def test_rebuilding_changes_nothing_in_a_transformed_program(transform):
    ir = transform(routing())
    assert str(rebuilt(ir)) == str(ir)


def with_rebuilt_sub_programs(eqn):
    def rebuild(leaf):
        return rebuilt(leaf, with_rebuilt_sub_programs) if isinstance(leaf, sn.IR) else leaf

    return eqn.using(**sn.tree.map(rebuild, eqn.params))


def inlined_under_a_block(ir):
    return ir.retrace(sn.collect(collection="none of them")(ir.call))


@pytest.mark.parametrize("seed", range(40))
def test_any_program_runs_alike_when_it_is_rebuilt_or_inlined(seed):
    world, ir, _ = program(seed)
    dice = random.Random(seed)
    transforms = [sn.batch, sn.pushforward, sn.pullback, sn.sched, sn.dce, sn.weighted]
    for transform in dice.choices(transforms, k=dice.randint(0, 2)):
        ir = transform(ir)
    assert str(rebuilt(ir)) == str(ir)

    args = arguments(ir.in_ir_tree)
    others = [
        rebuilt(ir, copied),
        rebuilt(ir, with_rebuilt_sub_programs),
        inlined_under_a_block(ir),
    ]
    with sn.lm_client(world.client):
        result, calls = ir.call(*args), world.calls()
        for other in others:
            assert (other.call(*args), world.calls(), other.params) == (result, calls, ir.params)


def test_a_program_that_closes_over_a_traced_value_is_rebuilt_inside_the_trace():
    assert traced(lambda x: rebuilt(traced(lambda y: y + x)).call("<")).call("a") == "<a"


def test_a_sub_program_that_uses_outer_variables_does_not_run_alone():
    (switch,) = [eqn for eqn in routing().ir_eqns if eqn.prim is sne.switch_p]
    assert switch.params["branches"]["a"].call("x") == "x¿"
    with pytest.raises(TypeError, match="closes over"):
        switch.params["branches"]["b"].call("x")


def test_the_variables_of_two_programs_are_kept_apart():
    other = traced(lambda x: x + "?")
    both = sne.IR(
        [*SHOUT.ir_eqns, *other.ir_eqns],
        (*SHOUT.in_ir_tree, *other.in_ir_tree),
        (other.out_ir_tree, SHOUT.out_ir_tree),
    )
    assert (both.call("a", "b"), both.names) == (("b?", "a!"), ("x", "arg2"))
    assert other.ir_eqns[0].in_ir_tree[0] is other.in_ir_tree[0]
    with pytest.raises(KeyError, match=r"ir_eqns\[0\] \(concat\) uses IRVar"):
        sne.IR(SHOUT.ir_eqns, other.in_ir_tree, SHOUT.out_ir_tree)


def test_programs_and_equations_that_the_engine_hands_back_are_equal():
    ir = traced(lambda x: sn.switch(key=x, branches={"a": sn.trace(lambda: "a")()}) + x)
    assert traced(lambda x: sn.call(SHOUT, x)).ir_eqns[0].params == {"body": SHOUT} != {"body": ir}
    walked, _ = next(ir.walk("a"))
    assert {walked} == {ir.ir_eqns[0]} and walked != walked.using(unheard=1)
    assert sne.zeroof(ir.out_ir_tree) == sne.Zero(ir.out_ir_tree) == sne.Zero(sne.StrAVal())


def test_a_wrong_program_is_refused():
    x, y, number = text_variable(), text_variable(), sne.IRVar(aval=sne.IntAVal())
    with pytest.raises(KeyError, match="out_ir_tree uses"):
        sne.IR([], (x,), y)
    with pytest.raises(ValueError, match="already defined"):
        sne.IR([sne.IREqn(sne.concat_p, (x,), x)], (x,), x)
    with pytest.raises(TypeError, match="should be text"):
        sne.IR([sne.IREqn(sne.concat_p, (number,), y)], (number,), y)
    for prim in (sne.concat_p, text_prim(str)):
        with pytest.raises(TypeError, match=r"gives .*text, not .*int.*test_autoform_surface"):
            sne.IR([sne.IREqn(prim, (x,), number)], (x,), number)


# ---- Mistakes ----


def folding(x):
    with sn.fold():
        return text_prim(str).bind("fixed", extra=[x])


@pytest.mark.parametrize(
    ("former", "mistake"),
    [
        (TypeError, lambda x: sn.concat(x, 2)),
        (TypeError, lambda x: sn.concat("a", 2)),
        (TypeError, lambda x: sn.switch(x, {"x": SAME}, y=x)),
        (ValueError, lambda x: sn.switch(x, {"x": SAME}, x, x)),
        (TypeError, lambda x: sn.while_loop(SHOUT, SHOUT, x, max_iters=1)),
        (AssertionError, lambda x: sn.while_loop(IS_NO, traced(lambda s: [s, s]), x, max_iters=1)),
        (AssertionError, lambda x: sn.while_loop(IS_NO, traced(lambda s: [s]), x, max_iters=1)),
        (TypeError, lambda x: sn.while_loop(lambda s: (s == "a", s), SHOUT, x, max_iters=1)),
        (TypeError, lambda x: sn.switch(x, {"x": 3}, x)),
        (TypeError, lambda _: sn.batch(len)),
        (ValueError, lambda _: sn.dce(SHOUT, out_used=(True,))),
        (TypeError, lambda _: sn.custom(3)),
        (TypeError, lambda _: sn.lm_client(3)),
        (TypeError, lambda _: sn.inject(collection="c", values={"k": 3})),
        (TypeError, lambda _: sne.Prim(3)),
        (TypeError, lambda _: sne.impl_rules.set(3, len)),
        (AssertionError, lambda _: sne.batch_spec((["a"], ["b", "c"]), (True, True))),
        (TypeError, lambda _: sne.Zero("text")),
        (TypeError, lambda _: sne.IRVar(aval="text")),
        (TypeError, lambda _: sne.IREqn("concat", (), ())),
    ],
)
def test_a_mistake_is_also_an_assertion_error(former, mistake):
    for attempt in (lambda: mistake("x"), lambda: traced(mistake)):
        with pytest.raises(AssertionError) as caught:
            attempt()
        assert isinstance(caught.value, former)


@pytest.mark.parametrize(
    "mistake",
    [
        folding,
        lambda x: text_prim(str).bind(x, extra=x),
        lambda x: sn.match(x, 2),
        lambda x: x == 2,
    ],
)
def test_a_mistake_with_a_traced_value_is_also_an_assertion_error(mistake):
    with pytest.raises(AssertionError) as caught:
        traced(mistake)
    assert isinstance(caught.value, TypeError)


def test_static_flags_deeper_than_the_argument_are_refused():
    with pytest.raises(ValueError, match="static has"):
        sn.trace(lambda x: x, static=([True],))("a")


def test_a_registration_may_be_repeated_but_an_operator_gets_no_other_rule():
    class Money(sne.AVal):
        pass

    prim = sne.Prim("registered twice")
    for _ in range(2):
        assert sne.register_mul(Money, min) is min
        assert sne.register_non_dce(prim) is prim
        assert sne.register_non_memoizable(prim) is prim
    with pytest.raises(AssertionError, match="already"):
        sne.register_mul(Money, max)
    with pytest.raises(AssertionError, match="already"):
        sne.register_add(sne.StrAVal, min)


def test_a_scalar_type_takes_an_operator():
    # A registration lasts as long as the process, so this one gets a process of its own.
    script = """
import sennit as sn
sn.extend.register_mul(sn.extend.IntAVal, lambda a, b: sn.format("{} times {}", a, b))
print(sn.trace(lambda n, x: (2 * n, x * 2, repr(n.aval)))(1, 1.0).call(3, 1.5))
"""
    shown = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert shown == "('2 times 3', 3.0, 'IntAVal()')\n"


def test_traced_text_has_no_bytes():
    with pytest.raises(TypeError, match="no bytes"):
        traced(lambda x: bytes(x))
