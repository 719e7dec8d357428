import asyncio
import threading
import traceback
from dataclasses import dataclass

import pytest
import sennit as sn
import sennit.extend as sne
from stand_in import prompt_of
from support import Client, Probe, ask, repeat, traced


def text_prim(name, impl=None, asynchronous=None):
    prim = sne.Prim(name)
    sne.abstract_rules.set(prim, lambda _: sne.StrAVal())
    if impl:
        sne.impl_rules.set(prim, impl)
    if asynchronous:
        sne.impl_rules.aset(prim, asynchronous)
    return prim


@pytest.mark.parametrize(
    ("transform", "rule"),
    [(sn.batch, "batch"), (sn.pushforward, "push"), (sn.pullback, "pull_fwd")],
)
def test_a_missing_rule_names_primitive_rule_and_line(transform, rule):
    prim = text_prim("lonely", str.upper)
    ir = traced(lambda x: repeat(lambda s: prim.bind(s), x, 0))
    with pytest.raises(KeyError, match=rf"lonely has no {rule} rule.*test_extend.py:\d+"):
        transform(ir)


def test_a_rule_is_not_missed_where_nothing_asks_for_it():
    prim = text_prim("lonely", str.upper)
    ir = traced(lambda x: x + prim.bind(sn.stop_gradient(x)))
    reloaded = sn.loads(str(sn.pullback(ir)))
    assert sn.batch(reloaded).call((["a"],), ["n"]) == (["aA"], (["n"],))
    assert sn.batch(traced(lambda x: sn.switch(0, [prim.bind], x))).call(["a"]) == ["A"]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (3, "impl rule of odd: its result: expected text, got 3"),
        (("a", "b"), r'expected text, got \("a", "b"\)'),
    ],
)
def test_a_wrong_result_is_named_with_both_shapes(result, words):
    with pytest.raises(TypeError, match=words):
        traced(text_prim("odd", lambda _: result).bind).call("a")


@pytest.mark.parametrize(
    ("result", "words"), [(["a"], r"must give \(result, axes\)"), ((["a"], True), "for 2 rows")]
)
def test_a_wrong_batch_result_is_named(result, words):
    prim = text_prim("odd")
    sne.batch_rules.set(prim, lambda _: result)
    with pytest.raises(ValueError, match=words):
        sn.batch(traced(prim.bind)).call(["a", "b"])


def test_a_wrong_pullback_result_is_named():
    same = sn.custom(lambda x: x)
    same.set_pullback(lambda pair, *, call: ("one", "two"))
    with pytest.raises(ValueError, match=r'pull_bwd rule .* like \(_,\), got \("one", "two"\)'):
        sn.pullback(traced(lambda x: same(x))).call(("a",), "n")


@pytest.mark.parametrize("run", [lambda ir: ir.call("a"), lambda ir: asyncio.run(ir.acall("a"))])
def test_an_exception_comes_out_as_itself_and_skips_later_host_calls(run):
    mine, probe = LookupError("mine"), Probe()

    def breaks(_):
        raise mine

    prim = text_prim("breaks", breaks)
    with pytest.raises(LookupError) as caught:
        run(traced(lambda x: (prim.bind(x), probe(x))))
    assert caught.value is mine and probe.calls == []
    shown = "".join(traceback.format_exception(mine))
    assert "in breaks" in shown and "traced at" in shown


def test_a_rule_that_waits_for_a_model_holds_up_no_other_row(server):
    all_there, threads = threading.Barrier(8, timeout=20), set()
    server.reply = lambda body: (all_there.wait(), prompt_of(body))[1]
    prim = text_prim("asks", lambda x: (threads.add(threading.get_ident()), ask(x))[1])
    ir, rows = traced(lambda xs: sn.map(prim.bind, xs), sn.List(str)), list("abcdefgh")
    assert ir.call(rows) == asyncio.run(ir.acall(rows)) == rows
    assert threads == {threading.get_ident()}


def test_an_async_rule_serves_call_and_may_bind(server):
    async def asks(x):
        return await traced(lambda y: ask(y + "?")).acall(x)

    assert traced(text_prim("asks", asynchronous=asks).bind).call("a") == "a?"


def test_sched_lets_sync_calls_overlap():
    both = threading.Barrier(2, timeout=20)
    prim = text_prim("meet", lambda x: (both.wait(), x)[1])
    assert sn.sched(traced(lambda x, y: prim.bind(x) + prim.bind(y))).call("a", "b") == "ab"


def test_a_residual_is_the_very_object_that_the_rule_gave():
    residual, seen = [{"any": object()}], []
    prim = text_prim("keeps", str.upper)
    sne.pull_fwd_rules.set(prim, lambda x: (x, residual))
    sne.pull_bwd_rules.set(prim, lambda pair: (seen.append(pair[0]), "n")[1])
    ir = sn.pullback(traced(lambda x: repeat(prim.bind, x, 1)))
    ir.call(("a",), "note"), ir.call(("a",), None)
    assert len(seen) == 1 and seen[0] is residual


def test_a_second_derivative_traces_the_rules_also_inside_a_loop():
    probe = Probe()
    twice = sn.pullback(sn.pullback(traced(lambda x: repeat(probe, x, 1))))
    assert twice.call((("a",), "n"), (None, ("B",))) == (("p(a)", ("p'(a,n)",)), (("B",), "B"))


def test_a_new_type_is_traced_joined_and_saved():
    @dataclass(frozen=True)
    class Votes:
        count: int

    class VotesAVal(sne.AVal):
        pass

    sne.register_trace_type(Votes, lambda _: VotesAVal())
    ir = traced(lambda v: (v, v), Votes(0))
    with pytest.raises(TypeError, match="register_cotangent_accumulator"):
        sn.pullback(ir).call((Votes(1),), (Votes(2), Votes(3)))
    sne.register_cotangent_accumulator(VotesAVal, lambda vs, _: Votes(sum(v.count for v in vs)))
    assert sn.pullback(sn.loads(str(ir))).call((Votes(1),), (Votes(2), Votes(3)))[1] == (Votes(5),)
    with pytest.raises(TypeError, match="VotesAVal"):
        ir.call("text")


def test_memoize_shares_requests_in_flight_and_acts_on_a_trace(server):
    with sn.memoize():
        assert sn.batch(traced(lambda x: ask(x))).call(["a", "b", "a"]) == ["a", "b", "a"]
        assert ask("a") == "a"
    assert sorted(server.prompts) == ["a", "b"]

    def program(x):
        with sn.memoize():
            return x + "!", x + "!"

    assert len(traced(program).ir_eqns) == 1


def test_collect_sorts_whatever_order_the_replies_come_in(server):
    second_is_done = threading.Event()

    def reply(body):
        second_is_done.wait(20) if prompt_of(body) == "a" else prompt_of(
            body
        ) == "b!" and second_is_done.set()
        return prompt_of(body) + "!"

    server.reply = reply
    step = traced(lambda x: sn.checkpoint(ask(x), key="k"))
    with sn.collect(collection=None) as seen:
        sn.batch(traced(lambda x: repeat(step, x, 2))).call(["a", "b"])
    assert seen == {"k": ["a!", "b!", "a!!", "b!!"]}


def test_collect_and_inject_reach_into_rules_and_plain_calls():
    prim = text_prim("marks", lambda x: sn.checkpoint(x, key="k"))
    with sn.collect(collection=...) as seen, sn.inject(collection=..., values={"k": ["A"]}):
        assert traced(lambda x: prim.bind(x) + sn.checkpoint(x, key="k")).call("a") == "Aa"
        sn.checkpoint("plain", key="k")
    assert seen == {"k": ["A", "a", "plain"]}


def walked(ir, *args):
    steps, seen = ir.walk(*args), []
    eqn, values = next(steps)
    while eqn:
        seen.append(eqn.prim.name)
        eqn, values = steps.send(eqn.bind(values, **eqn.params))
    return values, seen


def test_walk_goes_by_equation_then_row_and_works_under_a_trace():
    ir = traced(lambda x: sn.switch(0, [lambda: x + "?"]).upper())
    assert walked(sn.batch(ir), ["a", "b"]) == (
        ["A?", "B?"],
        ["switch", "switch", "upper", "upper"],
    )
    assert traced(lambda x: walked(ir, x)[0]).call("a") == "A?"


def test_an_interpreter_sees_into_control_flow_and_may_answer_a_model():
    class Offline(sne.Interpreter):
        def __init__(self):
            self.parent, self.seen = sne.active_interpreter.get(), []

        def interpret(self, prim, in_tree, /, **params):
            self.seen.append(prim.name)
            return (
                "stub" if prim is sne.lm_call_p else self.parent.interpret(prim, in_tree, **params)
            )

    ir = traced(lambda x: repeat(ask, x, 2) + "!")
    with sne.using_interpreter(Offline()) as offline:
        assert ir.call("a") == "stub!"
    assert offline.seen == ["while_loop", "lm_call", "lm_call", "concat"]


def test_a_client_gets_settings_schema_and_images():
    image = sn.Image(b"\x89PNG....")
    with sn.lm_client(Client(lambda _: "3")) as client:
        assert ask(["count", image], schema=sn.Int(), seed=1, extra={"user": "u"}) == 3
    (request,) = client.requests
    assert request["messages"][0]["content"][1]["image_url"]["url"].startswith(
        "data:image/png;base64,"
    )
    assert (request["seed"], request["user"]) == (1, "u")
    assert request["response_format"]["json_schema"]["schema"] == {"type": "integer"}


def test_a_custom_rule_calls_its_function_with_the_programs_params():
    prefixed = sn.custom(lambda x: sn.param("g", "old") + x)
    prefixed.set_batch(lambda triple, *, call: ([call(x) for x in triple[2][0]], True))
    assert sn.batch(traced(lambda x: prefixed(x)).with_params(g="new")).call(["a"]) == ["newa"]
