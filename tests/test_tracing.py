import pickle
import threading
from collections import OrderedDict, namedtuple
from dataclasses import dataclass

import pytest
import sennit as sn
import sennit.extend as sne
from hypothesis import given
from hypothesis import strategies as st
from support import Probe, ask, repeat, traced


def test_trees_come_back_in_their_own_shape_and_order():
    Pair = namedtuple("Pair", "left right")
    ir = traced(
        lambda d: {"z": Pair(d["b"], None), "a": OrderedDict(k=[d["a"] + "!"])}, {"b": "", "a": ""}
    )
    out = ir.call({"a": "1", "b": "2"})
    assert list(out.items()) == [("z", Pair("2", None)), ("a", OrderedDict(k=["1!"]))]
    assert type(out["z"]) is Pair and type(out["a"]) is OrderedDict


def test_a_class_registered_with_optree_is_a_tree():
    from optree import dataclasses

    @dataclasses.dataclass(namespace=sn.PYTREE_NAMESPACE)
    class Letter:
        to: str

    assert traced(lambda x: Letter(x.to + "!"), Letter("")).call(Letter("Ann")) == Letter("Ann!")


@pytest.mark.parametrize(
    ("args", "error", "words"),
    [
        ((7, {"n": 1}), TypeError, "argument text: expected text, got 7"),
        (("a", {"n": "1"}), TypeError, 'argument options["n"]: expected int'),
        (("a", {"n": 2**64}), TypeError, "past 64 bits"),
        (("\ud800", {"n": 1}), TypeError, "argument text: expected text, got <a text with a lone"),
        (("a", {"m": 1}), ValueError, "argument options: expected a tree like"),
        (("a",), ValueError, "takes 2 arguments, not 1"),
    ],
)
def test_a_bad_argument_is_named(args, error, words):
    with pytest.raises(error) as caught:
        traced(lambda text, options: text, "", {"n": 0}).call(*args)
    assert words in str(caught.value) and isinstance(caught.value, sn.Error)


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (bool, "sennit.cond"),
        (lambda x: f"{x}", "sennit.format"),
        (len, "sennit.length"),
        (list, "sennit.map"),
        (lambda x: {"a": 1}.get(x), "sennit.switch"),
        (lambda x: ask(f"{[x]}"), "repr"),
    ],
)
def test_a_traced_value_says_what_to_write_instead(use, advice):
    with pytest.raises(TypeError, match=advice):
        sn.trace(use)("x")


def test_an_input_of_an_unknown_class_says_how_to_register_it():
    @dataclass
    class Thing:
        name: str

    with pytest.raises(TypeError, match="Thing cannot be traced.*register_dataclass"):
        traced(lambda thing: thing, Thing("a"))
    assert sn.trace(lambda thing: thing.name, static=True)(Thing("a")).call(Thing("a")) == "a"


def test_an_escaped_tracer_is_an_error_everywhere():
    leaked = []
    inner = []
    ir = traced(lambda x: (leaked.append(x), inner.append(traced(lambda y: y + x)), x)[2])
    uses = [
        lambda: leaked[0] + "a",
        lambda: ir.call(leaked[0]),
        lambda: traced(lambda y: y + leaked[0]),
        lambda: traced(lambda y: leaked[0]),
        lambda: inner[0].call("a"),
        lambda: sn.batch(inner[0]),
    ]
    for use in uses:
        with pytest.raises(TypeError, match="trace"):
            use()


def test_a_trace_goes_on_after_an_error_that_it_caught():
    def program(x):
        with pytest.raises(TypeError):
            sn.concat(x, 3)
        return x + "!"

    assert traced(program).call("a") == "a!"


def test_params_are_lifted_merged_and_replaced():
    inner = traced(lambda x: sn.param("guide", "g") + x)
    ir = traced(lambda x: repeat(inner, x, 2) + sn.param("guide", "g"))
    assert (ir.params, ir.call("x")) == ({"guide": "g"}, "ggxg")
    assert sn.batch(ir.with_params(guide="h")).call(["x"]) == ["hhxh"]
    with pytest.raises(ValueError, match="two defaults"):
        traced(lambda x: inner.call(x) + sn.param("guide", "other"))
    with pytest.raises(KeyError, match="no param"):
        ir.with_params(gide="h")


def test_a_template_param_keeps_its_placeholders():
    ir = traced(lambda x: sn.format(sn.param("template", "Q: {text}"), text=x))
    assert ir.with_params(template="{text}? {text}!").call("{a}") == "{a}? {a}!"
    assert sn.pullback(ir, wrt="template").call(("a",), "n")[1] == {"template": "n"}
    with pytest.raises(ValueError, match="lacks the placeholder {text}"):
        ir.with_params(template="Q")
    with pytest.raises(KeyError, match="other"):
        ir.with_params(template="{text} {other}")


SPECS = st.from_regex(
    r"(.?[<>=^])?[-+ ]?z?#?0?([1-9][0-9]?)?[,_]?(\.[0-9]{1,2})?[bdeEfFgGosxX%]?", fullmatch=True
)
VALUES = st.one_of(
    st.text(max_size=5), st.integers(-(2**63), 2**63 - 1), st.floats(), st.booleans()
)


@given(
    st.lists(
        st.tuples(VALUES, SPECS.filter(lambda s: not set(s) & set("{}\0"))),
        min_size=20,
        max_size=20,
    )
)
def test_format_specifications_are_pythons(cases):
    for value, spec in cases:
        try:
            expected = format(value, spec)
        except ValueError:
            with pytest.raises(ValueError):
                sn.format("{:" + spec + "}", value)
        else:
            assert sn.format("{:" + spec + "}", value) == expected


@pytest.mark.parametrize("spec", [".0", ".1", "#.1", ".2"])
@pytest.mark.parametrize("value", [0.0, 0.05, 0.5, -0.5, 0.94, 0.96, 1.0, 5.5, 12.0])
def test_a_precision_without_a_type_counts_only_significant_digits(value, spec):
    assert sn.format("{:" + spec + "}", value) == format(value, spec)


@pytest.mark.parametrize(
    "template",
    ["{0!r} {0!a} {0[1]}", "{1} {1[k][0]} {1!r:>40}", "{{{2:{3}}}}", "{4.real} {4}", "{2!s:_^9}"],
)
def test_format_fields_are_pythons(template):
    values = "é'\n", {"k": [1.0, None, ("x",)]}, 7, 4, 2j
    assert sn.format(template, *values) == template.format(*values)


@pytest.mark.parametrize("template", ["{", "}", "{} {0}", "{1}", "{name}", "{!x}"])
def test_a_bad_template_is_refused_while_tracing(template):
    with pytest.raises(sn.Error, match="template"):
        traced(lambda x: sn.format(template, x))


def test_integers_do_not_wrap_or_divide_by_zero():
    ir = traced(lambda a, b: (a * a, a // b, a % b, a / b), 1, 1)
    assert ir.call(-7, 2) == (49, -4, 1, -3.5)
    with pytest.raises(OverflowError, match="test_tracing.py"):
        ir.call(2**40, 1)
    with pytest.raises(ZeroDivisionError):
        ir.call(1, 0)


def test_long_chains_and_loops_need_no_deep_stack():
    def chain(n):
        for _ in range(200_000):
            n = n + 1.0
        return n

    def work():
        ir = traced(chain, 0.0)
        for _ in range(2):
            ir = traced(lambda n, ir=ir: ir.call(ir.call(n)), 0.0)
        ir = traced(lambda n: ir.call(chain(n)), 0.0)
        results.append(sn.pullback(ir).call((0.0,), 2.0))
        loop = traced(lambda n: sn.while_loop(lambda i: i < 1e6, lambda i: i + 1.0, n), 0.0)
        results.append(sn.pullback(loop).call((0.0,), 3.0))

    results, before = [], threading.stack_size(256 * 1024)
    (thread := threading.Thread(target=work)).start()
    threading.stack_size(before)
    thread.join()
    assert results == [(1e6, (2.0,)), (1e6, (3.0,))]


def test_nesting_has_a_limit():
    ir = traced(lambda x: x + "!")
    for _ in range(64):
        ir = traced(lambda x, ir=ir: repeat(ir, x, 1))
    assert sn.pullback(ir).call(("a",), "n") == ("a!", ("n",))
    assert sn.loads(str(ir)).call("a") == "a!"
    with pytest.raises(ValueError, match="at most 64 deep"):
        traced(lambda x: repeat(ir, x, 1))
    cyclic = []
    cyclic.append(cyclic)
    with pytest.raises(ValueError, match="at most 200 deep"):
        ir.call(cyclic)


def test_a_pure_endless_loop_can_be_timed_out():
    with pytest.raises(TimeoutError):
        traced(lambda x: sn.while_loop(lambda _: True, lambda s: s, x)).call("a", timeout=0.05)


@given(st.text())
def test_any_prompt_survives_the_text_form(prompt):
    ir = traced(lambda x: sn.param("p", prompt) + x + prompt)
    loaded = pickle.loads(pickle.dumps(ir))
    assert (str(loaded), loaded.call("x")) == (str(ir), prompt + "x" + prompt)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('%1: text = concat(%x, %y)', "3:27: %y is not defined"),
        ('%1: int = concat(%x)', "3:15: concat gives text, not int"),
        ('%1: text = concat(%x, 1)', "should be text"),
        ('%1: text = yodel(%x)', 'no primitive "yodel"'),
        ('%1: text = host.yodel(%x)', "needs the tool or host primitive yodel"),
        ("%1: text = concat(%x, 'a')", "straight double quotes"),
        ('%x: text = concat(%x)', "defined twice"),
        ('%1: any = parse %x with schema={"enum": "ab"}', "enum is a list"),
    ],
)  # fmt: skip
def test_a_mistake_in_a_program_has_its_place_and_cause(line, words):
    with pytest.raises(ValueError) as caught:
        sn.loads(f"sennit 1\nprogram(%x: text) {{\n    {line}\n    return %x\n}}")
    assert words in str(caught.value)


def test_a_mistake_among_the_arguments_has_its_place_and_cause():
    with pytest.raises(ValueError, match=r"2:18: expected"):
        sn.loads("sennit 1\nprogram(%a: text %b: text) { return %a }")


def test_a_program_from_a_newer_version_is_refused():
    with pytest.raises(ValueError, match="version 2.*upgrade"):
        sn.loads("sennit 2\n")


def test_save_refuses_what_could_not_be_read_back(tmp_path):
    with pytest.raises(NotImplementedError, match="host value <1j>"):
        traced(lambda x: sn.format("{}{}", x, 1j)).save("a.sennit")
    one, other = Probe("same"), Probe("same")
    with pytest.raises(NotImplementedError, match="two of its primitives are named same"):
        traced(lambda x: one(other(x))).save("a.sennit")
    assert not list(tmp_path.iterdir())


def test_a_host_primitive_may_have_a_built_in_ones_name():
    ir = traced(Probe("upper"))
    assert sn.loads(str(ir)).call("a") == "upper(a)"


def test_equations_show_their_tags_and_source():
    inner = traced(lambda x: x + "!")

    def program(x):
        with sn.tag("draft"):
            return inner.call(x)

    (eqn,) = traced(program).ir_eqns
    assert (eqn.prim, eqn.tags, eqn.in_ir_tree[1]) == (sne.concat_p, {"draft"}, "!")
    assert "test_tracing.py:" in eqn.source


def test_each_equation_has_its_own_line_among_many_places_and_short_lived_functions():
    def sources(file, blank_lines, steps):
        body = "    x = sn.concat(x, x)\n    x = x + x\n" * (steps // 2)
        names = {"sn": sn}
        exec(compile("\n" * blank_lines + f"def f(x):\n{body}    return x", file, "exec"), names)
        return [eqn.source for eqn in sn.trace(names["f"])("").ir_eqns]

    assert sources("long.py", 0, 1000) == [f"long.py:{line}" for line in range(2, 1002)]
    for i in range(600):
        assert sources(f"{i}.py", i, 2) == [f"{i}.py:{i + 2}", f"{i}.py:{i + 3}"]


def test_equations_of_one_primitive_keep_their_own_trees_of_operands():
    def texts(x):
        arguments = [(x,), ((x, "a"),), ([x, "a"],), (x, x), (None,), ((x,),), (x,)]
        return [sn.format("{}" * len(each), *each) for each in arguments]

    assert traced(texts, "").call("b") == texts("b")


@given(st.lists(st.sampled_from(["{{", "}}", "{", "}", "{0}", "{x}", "{0!r}", "a", "é" * 9])))
def test_a_template_reads_its_braces_as_python_does(pieces):
    template = "".join(pieces)
    try:
        wanted = template.format("p", x="q")
    except (ValueError, KeyError, IndexError):
        with pytest.raises(sn.Error):
            traced(lambda p: sn.format(template, p, x="q"), "")
    else:
        assert traced(lambda p: sn.format(template, p, x="q"), "").call("p") == wanted
