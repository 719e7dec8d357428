import asyncio
import os
import random

import pytest
import sennit as sn
from random_programs import arguments, program
from sennit.interpreter import Dispatcher, Interpreter, reinterpret

SEEDS = range(int(os.environ.get("SENNIT_SEEDS", "120")))
XS, YS = ["a", "bb,c", "(d)e"], ["12", "3", ",45"]
TRANSFORMS = {
    "batch": sn.batch,
    "pushforward": sn.pushforward,
    "pullback": sn.pullback,
    "params": lambda ir: sn.pullback(ir, wrt=list(ir.params), join="distinct"),
    "sched": sn.sched,
    "dce": sn.dce,
    "weighted": sn.weighted,
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_program_does_what_its_twin_does_alone_and_batched(seed):
    world, ir, twin = program(seed)
    expected = [twin(x, y) for x, y in zip(XS, YS, strict=True)]
    with sn.lm_client(world.client):
        assert [ir.call(x, y) for x, y in zip(XS, YS, strict=True)] == expected
        assert world.calls() == sorted(world.expected)
        assert sn.batch(ir).call(XS, YS) == {k: [row[k] for row in expected] for k in "ab"}
        assert set(world.calls()) == set(world.expected)
        shared = sn.batch(ir, in_axes=(True, False)).call(XS, "y")
        assert shared["a"] == [twin(x, "y")["a"] for x in XS]
        for same in (sn.dce(ir), sn.sched(ir)):
            assert same.call(XS[1], YS[1]) == expected[1]
        assert (
            sn.dce(ir, out_used={"a": False, "b": True}).call(XS[1], YS[1])["b"] == expected[1]["b"]
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_derivative_makes_each_forward_call_once(seed):
    world, ir, twin = program(seed)
    args, notes = (XS[1], YS[1]), {"a": "A", "b": "B"}
    expected, calls = twin(*args), sorted(world.expected)
    forward, backward = sn.vjp(ir)
    with sn.lm_client(world.client):
        result, feedback = sn.pullback(ir).call(args, notes)
        assert (result, world.calls()) == (expected, calls)
        result, residuals = forward.call(*args)
        assert (result, world.calls()) == (expected, calls)
        assert (backward.call(residuals, notes), world.calls()) == (feedback, [])
        assert (TRANSFORMS["params"](ir).call(args, notes)[0], world.calls()) == (expected, calls)
        assert (sn.pushforward(ir).call(args, ("dx", "dy"))[0], world.calls()) == (expected, calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_batch_commutes_with_pullback_and_pushforward(seed):
    world, ir, _ = program(seed)
    notes = {"a": ["A1", "A2", "A3"], "b": ["B1", "B2", "B3"]}
    with sn.lm_client(world.client):
        rows = [
            sn.pullback(ir).call(pair, {k: notes[k][i] for k in notes})[1]
            for i, pair in enumerate(zip(XS, YS, strict=True))
        ]
        expected = tuple(map(list, zip(*rows, strict=True)))
        assert sn.batch(sn.pullback(ir)).call((XS, YS), notes)[1] == expected
        if " call(" not in str(ir):  # batch inlines calls, which may reorder the notes that meet
            assert sn.pullback(sn.batch(ir)).call((XS, YS), notes)[1] == expected
        one, other = sn.batch(sn.pushforward(ir)), sn.pushforward(sn.batch(ir))
        assert one.call((XS, YS), (YS, XS)) == other.call((XS, YS), (YS, XS))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_stack_of_transforms_verifies_reloads_and_runs_alike(seed):
    world, ir, _ = program(seed)
    dice = random.Random(seed)
    for name in dice.choices(list(TRANSFORMS), k=dice.randint(1, 3)):
        ir = TRANSFORMS[name](ir)
        ir.verify()
    ir.save("program.sennit")
    loaded, args = sn.load("program.sennit"), arguments(ir.in_ir_tree)
    assert str(loaded) == str(ir)
    with sn.lm_client(world.client):
        result, calls = ir.call(*args), world.calls()
        assert (asyncio.run(ir.acall(*args)), world.calls()) == (result, calls)
        assert (loaded.call(*args), world.calls()) == (result, calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_default_handlers_change_no_result(seed):
    world, ir, twin = program(seed)
    context = {"count": 0, "label": "kept"}
    again = reinterpret(ir, Interpreter(Dispatcher()), context=context)
    again.verify()
    with sn.lm_client(world.client):
        assert again.call(context, XS[2], YS[2]) == (twin(XS[2], YS[2]), context)
        assert world.calls() == sorted(world.expected)
        result, used = sn.usage(ir).call(XS[2], YS[2])
        asked = sum(call.startswith("m ") for call in world.calls())
    least, most = sn.cost(ir)
    assert (result, used["total"]["calls"]) == (twin(XS[2], YS[2]), asked)
    assert least <= asked and (most == "unbounded" or asked <= most)
