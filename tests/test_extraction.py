"""Chunks of a long text, and sorting by a key."""

import dataclasses
import math
import random

import pytest
import sennit as sn

PIECES = ["tide", "pool", "Ebb.", " ", " ", "\n", "\n\n", "\r\n", "潮。", "e\u0301", "\0", "🌊"]


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(60)))


def test_chunks_without_overlap_add_up_to_the_text():
    rng = random.Random(1)
    for _ in range(300):
        text, size = random_text(rng), rng.randint(1, 30)
        parts = sn.chunks(text, size)
        assert "".join(parts) == text
        assert all(0 < len(part) <= size for part in parts)


def test_overlapping_chunks_cover_the_text_and_each_adds_to_it():
    rng = random.Random(2)
    for _ in range(300):
        # No letter comes twice, so a chunk's letters tell where it lies.
        letters = (chr(0x4E00 + i) + rng.choice(["", "", " ", ". ", "\n"]) for i in range(50))
        text, size = "".join(letters), rng.randint(8, 30)
        overlap = rng.randrange(size)
        covered = 0
        for part in sn.chunks(text, size, overlap=overlap):
            start = text.index(part, max(0, covered - overlap))
            assert len(part) <= size
            assert start <= covered < start + len(part)
            covered = start + len(part)
        assert covered == len(text)


@pytest.mark.parametrize(
    ("text", "size", "first"),
    [
        ("One two three.\n\nFour.\nFive six seven", 26, "One two three.\n\n"),
        ("One two three\nFour. Five six seven", 24, "One two three\n"),
        ('He said "Go on." Then he left us', 26, 'He said "Go on." '),
        ("It costs about 3.50 or thereabouts", 18, "It costs about "),
        ("今日は晴れです。明日は雨です。", 12, "今日は晴れです。"),
        ("abce\u0301fgh", 4, "abc"),
        ("abc👩\u200d🚀def", 5, "abc"),
        ("fits", 4, "fits"),
    ],
)
def test_a_chunk_ends_at_the_best_boundary(text, size, first):
    assert sn.chunks(text, size)[0] == first


def test_an_overlap_starts_at_a_word():
    parts = sn.chunks("one two three four five six", 15, overlap=8)
    assert parts == ["one two three ", "three four five", "five six"]


@pytest.mark.parametrize(("size", "overlap"), [(0, 0), (5, 5), (5, -1)])
def test_sizes_that_cannot_work_are_refused(size, overlap):
    with pytest.raises(ValueError, match=f"got size {size} and overlap {overlap}"):
        sn.chunks("text", size, overlap=overlap)


def test_feedback_on_chunks_reaches_the_text():
    ir = sn.trace(lambda text: sn.chunks(text, 4)[1])("")
    assert "Too short." in sn.pullback(ir).call(("one two",), "Too short.")[1][0]


@pytest.mark.parametrize("reverse", [False, True])
def test_sort_agrees_with_sorted(reverse):
    def key(row):
        return row["score"], row["name"]

    example = [{"score": 0.5, "name": "", "place": 0}]
    traced = sn.trace(lambda rows: sn.sort(rows, key=key, reverse=reverse))(example)
    rng = random.Random(3)
    for count in range(40):
        names = rng.choices(["", "a", "a\0", "Z", "é", "🌊"], k=count)
        rows = [
            {"score": rng.choice([-1.5, 0.0, -0.0, math.inf]), "name": name, "place": place}
            for place, name in enumerate(names)
        ]
        assert sn.sort(rows, key=key, reverse=reverse) == sorted(rows, key=key, reverse=reverse)
    assert traced.call(rows[:1]) == rows[:1]


def test_large_ints_and_floats_are_compared_exactly():
    keys = [(2**53 + 1,), (float(2**53),), (2.0**63,), (2**63 - 1,)]
    assert sn.sort(keys) == sorted(keys)


@pytest.mark.parametrize(
    ("keys", "error"),
    [([1.0, math.nan], ValueError), ([1, None], TypeError), (["a", 1], TypeError)],
)
def test_keys_without_an_order_fail(keys, error):
    with pytest.raises(error, match="items 0 and 1 have no order"):
        sn.sort(keys)


def test_top_k_is_saved_and_batched():
    ir = sn.trace(lambda text, k: sn.top_k(text.split(), k, key=sn.length))("", 0)
    batched = sn.batch(sn.loads(str(ir)))
    found = batched.call(["a ccc bb ddd", "a", "", "a b"], [3, 2, 1, 0])
    assert found == [["ccc", "ddd", "bb"], ["a"], [], []]
    with pytest.raises(AssertionError, match="must not be negative"):
        ir.call("a b", -1)
    with pytest.raises(ValueError, match="must not be negative"):
        sn.top_k([1], -1)


def test_instances_are_sorted_by_a_field():
    @dataclasses.dataclass
    class Find:
        name: str
        score: int

    def best(text):
        return sn.top_k(sn.parse(text, list[Find]), 1, key=lambda find: find.score)

    finds = '[{"name": "a", "score": 1}, {"name": "b", "score": 2}]'
    assert sn.trace(best)("").call(finds) == [Find("b", 2)]


def test_derivatives_follow_an_item_to_its_place():
    ir = sn.trace(lambda a, b, c: sn.top_k([a, b, c], 1)[0] * 2.0)(0.0, 0.0, 0.0)
    value, feedback = sn.pullback(ir).call((1.0, 5.0, 3.0), 1.0)
    assert (value, feedback[1]) == (10.0, 2.0)
    assert not any(isinstance(each, float) and each for each in feedback[::2])
    assert sn.pushforward(ir).call((1.0, 5.0, 3.0), (0.1, 0.25, 0.3)) == (10.0, 0.5)
