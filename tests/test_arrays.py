import itertools
import operator
import random

import numpy as np
import pytest
import sennit as sn
import sennit.numpy as snp
from sennit import lax

UNARY = ["sin", "cos", "tanh", "abs", "negative", "square", "sign"]
STEPS = [
    *(lambda m, x, y, name=name: getattr(m, name)(x) for name in UNARY),
    lambda m, x, y: x + y,
    lambda m, x, y: x * y - 2,
    lambda m, x, y: x / (y * y + 1),
    lambda m, x, y: (x * x + 0.5) ** m.tanh(y),
    lambda m, x, y: (
        m.log(1 + m.exp(m.sin(x))) + m.sqrt(y * y + 1) + m.log1p(m.abs(y)) * m.expm1(m.cos(x))
    ),
    lambda m, x, y: m.maximum(x, y + 0.1) + m.minimum(x, 0.25),
    lambda m, x, y: m.where((x > 0.2) & ~(y >= 0.7), x, y * 3),
    lambda m, x, y: x + x.sum(axis=0) + m.mean(y, axis=-1, keepdims=True),
    lambda m, x, y: x * m.tanh(y).prod(axis=1)[:, None] + x.max() - m.min(y, axis=0),
    lambda m, x, y: x @ (y.T @ m.sin(x)),
    lambda m, x, y: x + m.dot(x[0], y[1]) + m.dot(x, y[0])[:, None] + m.dot(y[:, 0], x),
    lambda m, x, y: x.reshape(3, -1).T[::-1] + y.ravel()[1:4],
    lambda m, x, y: m.stack([x[1], y[0]]) + m.concatenate([x[:, :1], y[..., 1:]], axis=1),
    lambda m, x, y: x[:, m.array([2, 0, 0])] + y[m.argmax(m.array([0, 1]))],
    lambda m, x, y: m.clip(x, -0.4, 0.6) + m.var(y) + m.floor(y * 0.1 + 0.55),
]


def program(seed):
    dice = random.Random(seed)
    plan = [(dice.choice(STEPS), dice.randrange(9), dice.randrange(9)) for _ in range(5)]

    def run(m, x, y):
        values = [x, y]
        for step, i, j in plan:
            values.append(step(m, values[-1 - i % 2], values[j % len(values)]))
        return values[-1]

    return run, np.random.default_rng(seed).uniform(-1, 1, (5, 2, 3))


@pytest.mark.parametrize("seed", range(150))
def test_random_programs_agree_with_numpy_and_finite_differences(seed):
    run, (x, y, dx, dy, weights) = program(seed)
    ir = sn.loads(str(sn.trace(lambda x, y: run(snp, x, y))(x, y)))
    np.testing.assert_allclose(ir.call(x, y), run(np, x, y), rtol=1e-10, atol=1e-12)
    slope = (run(np, x + 1e-7 * dx, y + 1e-7 * dy) - run(np, x - 1e-7 * dx, y - 1e-7 * dy)) / 2e-7
    tangent = snp.asarray(sn.pushforward(ir).call((x, y), (dx, dy))[1])
    np.testing.assert_allclose(tangent, slope, rtol=1e-4, atol=1e-5)
    on_x, on_y = map(snp.asarray, sn.pullback(ir).call((x, y), weights)[1])
    assert float((on_x * dx + on_y * dy).sum()) == pytest.approx(
        (slope * weights).sum(), rel=1e-4, abs=1e-5
    )
    rows = sn.batch(ir).call(np.stack([x, y]), [y, x])
    np.testing.assert_allclose(rows[1], run(np, y, x), rtol=1e-10, atol=1e-12)


def test_derivatives_go_through_control_flow_twice():
    def program(x, xs):
        total, ys = lax.scan(lambda c, row: (c * x + row, snp.sin(c * row)), 1.0, xs, reverse=True)
        total = lax.fori_loop(0, 2, lambda i, t: t * x + i, total)
        total = lax.while_loop(lambda t: t < 20, lambda t: t * t + x, total)
        return lax.cond(x > 0, lambda: total * ys.sum(), lambda: -total)

    xs = snp.array([0.5, 1.5, -0.25])
    ir = sn.trace(program)(1.0, xs)
    slope = sn.trace(lambda x: sn.pullback(ir).call((x, xs), 1.0)[1][0])(1.0)
    for function, derivative in (
        (lambda x: ir.call(x, xs), slope),
        (slope.call, sn.trace(lambda x: sn.pullback(slope).call((x,), 1.0)[1][0])(1.0)),
    ):
        numeric = (float(function(0.9 + 1e-6)) - float(function(0.9 - 1e-6))) / 2e-6
        assert float(derivative.call(0.9)) == pytest.approx(numeric, rel=1e-5)
    on_xs = sn.pullback(ir).call((0.9, xs), 1.0)[1][1]
    along = sn.pushforward(ir).call((0.9, xs), (None, snp.ones(3)))[1]
    assert on_xs.shape == (3,) and float(on_xs.sum()) == pytest.approx(float(along))


@pytest.mark.parametrize(
    "dtype", [bool, np.int8, np.int32, np.uint16, np.float16, np.float32, ">f8"]
)
def test_arrays_pass_to_and_from_numpy(dtype):
    given = np.arange(6).reshape(2, 3).astype(dtype).T
    back = np.asarray(sn.trace(lambda x: x)(given).call(given))
    assert back.tolist() == given.tolist() and back.dtype.itemsize == (1 if dtype is bool else 8)


def test_mistakes_show_shapes_and_names():
    with pytest.raises(ValueError, match=r"\(2,\) and \(3,\)"):
        snp.zeros(2) + snp.zeros(3)
    with pytest.raises(ValueError, match=r"\(2, 3\) and \(2,\)"):
        snp.zeros((2, 3)) @ snp.zeros(2)
    with pytest.raises(IndexError, match="index 5 is out of range"):
        sn.trace(lambda i: snp.arange(3)[i])(0).call(5)
    with pytest.raises(AttributeError, match="sennit.numpy has no fft"):
        _ = snp.fft


def test_a_note_passes_through_arithmetic_unchanged():
    ir = sn.trace(lambda x: snp.exp(x * 2).sum())(snp.zeros(2))
    assert sn.pullback(ir).call((snp.ones(2),), "too high")[1] == ("too high",)


def test_jit_traces_once_for_each_type():
    traces = []
    double = sn.jit(lambda x, *, by: (traces.append(1), x * by)[1])
    assert [double(1, by=2), double(3, by=3), double(1.5, by=2), len(traces)] == [2, 9, 3.0, 2]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "floordiv", "mod", "truediv", "pow"])
def test_arithmetic_on_ints_is_pythons_within_64_bits(name):
    operation = getattr(operator, name)
    ir, numbers = sn.trace(operation)(1, 1), [0, 1, -1, 2, -7, 63, 2**32, 2**63 - 1, -(2**63)]
    for x, y in itertools.product(numbers, [0, 1, 2, 63, 64] if name == "pow" else numbers):
        try:
            expected = operation(x, y)
        except ZeroDivisionError:
            with pytest.raises(ZeroDivisionError):
                ir.call(x, y)
            continue
        if name == "truediv":
            assert ir.call(x, y) == pytest.approx(expected)
        elif -(2**63) <= expected < 2**63:
            assert ir.call(x, y) == expected
        else:
            with pytest.raises(OverflowError):
                ir.call(x, y)


def test_floats_divide_with_a_remainder_as_in_python():
    ir = sn.trace(lambda x, y: (x // y, x % y))(1.0, 1.0)
    for x, y in itertools.product([0.0, 1.0, -7.5, 6.0], [0.1, 2.0, -2.0]):
        assert repr(ir.call(x, y)) == repr(divmod(x, y))
