"""Loops over lists, arrays and texts that are long enough to be shared, indexed or sparse."""

# A traced list cannot be unpacked with a star, so items are added with +.
# ruff: noqa: RUF005

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import sennit as sn
import sennit.numpy as snp
from sennit.extend import is_zero

N = 200
NUMBERS = [float(i % 7 + 1) for i in range(N)]
TEXT = "".join(random.Random(1).choices("ab é€𝄞\0", k=3000))


def repeat(count, step, state):
    return sn.while_loop(lambda s: s[0] < count, lambda s: (s[0] + 1, step(*s)), (0, state))[1]


class Traced:
    repeat, cond, sum = map(staticmethod, (repeat, sn.cond, sn.sum))


class Plain:
    sum = staticmethod(sum)

    @staticmethod
    def repeat(count, step, state):
        for i in range(count):
            state = step(i, state)
        return state

    @staticmethod
    def cond(test, if_true, if_false):
        return if_true() if test else if_false()


# Each gives the next list and total. They only move items and add them up, so they are linear.
STEPS = {
    "index": lambda ops, i, xs, total: (xs, total + xs[i * 3 % N] + xs[-1 - i]),
    "window": lambda ops, i, xs, total: (xs, total + ops.sum(xs[i : i + 3])),
    "append": lambda ops, i, xs, total: (xs + [xs[i]], total + xs[-2]),
    "prepend": lambda ops, i, xs, total: (xs[-2:] + xs, total + xs[5]),
    "drop the first": lambda ops, i, xs, total: (xs[1:], total + xs[0]),
    "drop the last": lambda ops, i, xs, total: (xs[:-1], total + xs[-1]),
    "rotate": lambda ops, i, xs, total: (xs[1:] + [xs[0]], total + xs[i]),
    "replace the last": lambda ops, i, xs, total: (xs[:-1] + [xs[i]], total + xs[-1]),
    "two futures": lambda ops, i, xs, total: (xs + [xs[0]], total + (xs + [xs[i]])[-1]),
    "branch": lambda ops, i, xs, total: ops.cond(
        i % 3 == 0, lambda: (xs + [xs[i]], total), lambda: (xs, total + xs[i] + ops.sum(xs))
    ),
}


def looped(ops, step, xs):
    return ops.repeat(60, lambda i, state: step(ops, i, *state), (xs, 0.0))


@pytest.mark.parametrize("name", STEPS)
def test_a_loop_over_a_list_and_its_derivatives_give_what_python_does(name):
    step = STEPS[name]
    ir = sn.trace(lambda xs: looped(Traced, step, xs))(sn.List(float))
    expected = looped(Plain, step, NUMBERS)
    assert ir.call(NUMBERS) == expected

    tangents = NUMBERS[::-1]
    assert sn.pushforward(ir).call((NUMBERS,), (tangents,))[1] == looped(Plain, step, tangents)

    weights = [float(i % 5) for i in range(len(expected[0]))]
    slopes = []
    for place in range(N):
        items, total = looped(Plain, step, [float(i == place) for i in range(N)])
        slopes.append(2 * total + sum(item * weights[i] for i, item in enumerate(items)))
    pulled = sn.loads(str(sn.pullback(ir)))
    (feedback,) = pulled.call((NUMBERS,), (weights, 2.0))[1]
    assert [0.0 if is_zero(item) else item for item in feedback] == slopes


def test_notes_reach_each_item_in_the_order_of_the_backward_pass():
    ir = sn.trace(lambda xs: sn.map(lambda i: xs[i % 2 * 150], sn.range(4)))(sn.List(str))
    arguments = (["x"] * N,)
    for feedback in (
        sn.pullback(ir).call(arguments, list("abcd"))[1][0],
        sn.batch(sn.pullback(ir), in_axes=(False, True)).call(arguments, [list("abcd")])[1][0][0],
    ):
        said = {i: note for i, note in enumerate(feedback) if not is_zero(note)}
        assert (len(feedback), said) == (N, {0: "ac", 150: "bd"})


def test_a_note_on_a_whole_list_meets_one_on_an_item():
    ir = sn.trace(lambda xs: (xs, xs[3]))(sn.List(str))
    (feedback,) = sn.pullback(ir).call((["x"] * N,), ("All.", "One."))[1]
    assert feedback == ["All."] * 3 + ["All.One."] + ["All."] * (N - 4)


def test_feedback_reaches_a_list_in_a_record_in_a_list():
    def total(rows):
        return repeat(N, lambda i, so_far: so_far + rows[i % 2]["cells"][i] * i, 0.0)

    ir = sn.trace(total)(sn.List({"cells": sn.List(float)}))
    (feedback,) = sn.pullback(ir).call(([{"cells": NUMBERS}] * 40,), 1.0)[1]
    assert feedback[1]["cells"][1::2] == list(range(1, N, 2))
    assert all(map(is_zero, feedback[1]["cells"][::2] + feedback[2]["cells"]))


def test_a_rule_gets_the_feedback_on_a_whole_list():
    seen = []

    @sn.custom
    def watched(xs):
        return xs

    @watched.set_pullback
    def backward(residual_and_feedback, **_):
        seen.append(residual_and_feedback[1])
        return (residual_and_feedback[1],)

    ir = sn.trace(lambda xs: watched(xs)[-1])(sn.List(float))
    sn.pullback(ir).call((NUMBERS,), 3.0)
    assert (len(seen[0]), seen[0][-1]) == (N, 3.0)


def test_the_derivative_of_a_sum_reaches_an_appended_item():
    ir = sn.trace(lambda xs, x: sn.sum(sn.append(xs, x)))(sn.List(float), 0.0)
    assert sn.pullback(ir).call(([1.0], 2.0), 3.0)[1] == ([3.0], 3.0)


@pytest.mark.parametrize("is_carried", [False, True])
def test_a_loop_over_an_array_has_first_and_second_derivatives(is_carried):
    def squares(x):
        def step(i, state):
            cell = (state[0] if is_carried else x)[i % 50, 1]
            return state[0], state[1] + cell * cell

        return repeat(100, step, (x, 0.0))[1] + x[3:5, 0].sum()

    x = snp.asarray([[number, number] for number in NUMBERS])
    ir = sn.trace(squares)(x)
    expected = [[float(i in (3, 4)), 4 * NUMBERS[i] * (i < 50)] for i in range(N)]
    assert sn.pullback(ir).call((x,), 1.0)[1][0].tolist() == expected
    assert float(sn.pushforward(ir).call((x,), (snp.ones((N, 2)),))[1]) == sum(map(sum, expected))

    second = sn.pushforward(sn.pullback(ir)).call(((x,), 1.0), ((snp.ones((N, 2)),), 0.0))
    assert second[1][1][0].tolist() == [[0.0, 4.0 * (i < 50)] for i in range(N)]


def test_slices_of_two_long_texts_are_pythons():
    def cut(text, other, bounds):
        def pieces(pair):
            start, stop = pair
            return text[start:stop], other[start:][7:stop], sn.length(text[start:][1:])

        return sn.map(pieces, bounds)

    chance = random.Random(2)
    ends = [0, 1, 63, 64, 65, 2944, 2999, 3000, 3001, -1, -64, -3000, -3001]
    ends += [chance.randrange(-3000, 3000) for _ in range(8)]
    bounds = [(start, stop) for start in ends for stop in ends]
    ir = sn.trace(cut)("", "", sn.List((int, int)))
    for other in (TEXT[::-1], "plain " * 512):
        expected = [(TEXT[i:j], other[i:][7:j], len(TEXT[i:][1:])) for i, j in bounds]
        assert ir.call(TEXT, other, bounds) == expected


TEXT_STEPS = {
    "grow": lambda text: text + "é" + text[5:9],
    "format": lambda text: sn.format("{0}€{1}{0!r:.3}", text, 7),
    "eat the start": lambda text: text[41:],
    "eat the end": lambda text: text[:-41],
    "eat the start and grow": lambda text: text[3:] + "𝄞",
    "eat the end and grow": lambda text: text[:-70] + "a𝄞" * 33,
}


@pytest.mark.parametrize("name", TEXT_STEPS)
def test_a_text_that_changes_in_a_loop_keeps_its_length_and_its_characters(name):
    def changed(ops, length, text):
        def step(i, state):
            text = TEXT_STEPS[name](state[0])
            return text, state[1] + text[-67:-65], state[2] + length(text)

        return ops.repeat(80, step, (text, "", 0))

    ir = sn.trace(lambda text: changed(Traced, sn.length, text))("")
    assert ir.call(TEXT) == changed(Plain, len, TEXT)


def test_threads_share_a_long_text():
    def pieces(start):
        text = sn.param("text", TEXT)
        return sn.map(lambda i: text[start + i :][:3], sn.range(300))

    ir = sn.trace(pieces)(0)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(ir.call, range(8)))
    assert results == [[TEXT[start + i :][:3] for i in range(300)] for start in range(8)]


def test_each_message_of_a_long_conversation_can_get_a_note():
    def chat(roles, texts):
        messages = [{"role": roles[i], "content": texts[i]} for i in range(9)]
        return sn.lm_call(messages, model="openai/m")

    ir = sn.trace(chat)([""] * 9, [""] * 9)
    assert "parts=[0, 1, 2, 3, 4, 5, 6, 7, 8]" in str(sn.pullback(ir, wrt="texts"))
    assert "critique" not in str(sn.pullback(ir, wrt="roles"))
