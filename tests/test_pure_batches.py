"""A batch of pure equations runs by columns and is converted in pieces. Nobody may see that."""

import gc
import random
import signal
import time

import pytest
import sennit as sn
import sennit.numpy as snp

TEXTS = ["", "a", "12", " 7 ", "é", "a\0b", "Straße 5", "seventeen letters", "x" * 40]
LONG_TEXTS = ["y" * 510, "z" * 1023, "ü" * 512, "w" * 5000]
INTS = [1, 2, 3, 5, 7, -4, 100]
ODD_INTS = [0, 2**62, -(2**63)]

# A piece has some tens of thousands of values, so these rows fill several.
MANY_ROWS = 40_000


def texts(text, number):
    framed = sn.format("<{}|{t}>", text, t=text.upper())
    return sn.concat(framed, text.strip().lower(), "."), sn.format("{:>4}{!r}", number, text), text


def numbers(text, number):
    ratio = 12 // number + number * number
    return ratio, ratio / 3, snp.where(number > 2, snp.sin(ratio), 0.5), sn.length(text) > number


def unused_failure(text, number):
    _ = 1 // number
    return text + "!"


def branches(text, number):
    def inner(value):
        return sn.cond(
            sn.length(value) > 1, lambda v: (v + v, 9 // number), lambda v: (v, 4), value
        )

    return sn.cond(number > 2, lambda value: ("big", number), inner, text)


def keyed_branches(text, number):
    choices = {key: sn.trace(lambda n, i=i: n + i)(0) for i, key in enumerate(TEXTS)}
    return sn.switch(text, choices, number)


def lists(text, number):
    words = text.split(" ")
    return words, {"count": sn.length(words) // number}


def same_output_twice(text, number):
    doubled = text + text
    return doubled, doubled, 3 // number


def inner_map(text, number):
    return sn.map(lambda i: sn.format("{}{}", text, i * number), sn.range(20)), sn.concat(text, "?")


PROGRAMS = [
    *(texts, numbers, unused_failure, branches, keyed_branches),
    *(lists, same_output_twice, inner_map),
]


def random_columns(count, odd_share):
    rng = random.Random(count)

    def column(usual, odd):
        return [rng.choice(odd if rng.random() < odd_share else usual) for _ in range(count)]

    return column(TEXTS, LONG_TEXTS), column(INTS, ODD_INTS)


def described(error):
    return type(error), str(error)


def outcome(ir, *args):
    """A call's result, or what it raises."""
    try:
        return ir.call(*args)
    except sn.Error as error:
        return error


def row_of(columns, index):
    if isinstance(columns, tuple):
        return tuple(row_of(column, index) for column in columns)
    if isinstance(columns, dict):
        return {key: row_of(column, index) for key, column in columns.items()}
    return columns[index]


@pytest.mark.parametrize("odd_share", [0, 0.05, 0.6])
@pytest.mark.parametrize("function", PROGRAMS)
def test_each_row_gets_what_a_call_of_its_own_gives(function, odd_share):
    ir = sn.trace(function)("a", 1)
    columns = random_columns(200, odd_share)
    expected = [outcome(ir, *row) for row in zip(*columns, strict=True)]

    kept = sn.batch(ir).call(*columns, on_error="keep")
    for index, wanted in enumerate(expected):
        row = row_of(kept, index)
        if isinstance(wanted, Exception):
            first_leaf = row[0] if isinstance(row, tuple) else row
            assert described(first_leaf) == described(wanted)
        else:
            assert repr(row) == repr(wanted)

    errors = [wanted for wanted in expected if isinstance(wanted, Exception)]
    if errors:
        assert described(outcome(sn.batch(ir), *columns)) == described(errors[0])


@pytest.mark.parametrize("note", ["short", "long " * 300, None])
def test_a_pullback_gives_each_row_its_own_feedback(note):
    def function(text, weight):
        return sn.concat(sn.format("[{}]", text), text), weight * weight + 1

    pulled = sn.pullback(sn.trace(function)("a", 1.0))
    rows = [f"row {i}" for i in range(100)]
    weights = [i / 4 for i in range(100)]
    notes = [note if i % 7 == 0 else f"note {i}" for i in range(100)]
    slopes = [None if i % 5 == 0 else 2.0 for i in range(100)]

    result = sn.batch(pulled).call((rows, weights), (notes, slopes))
    for i in range(100):
        alone = pulled.call((rows[i], weights[i]), (notes[i], slopes[i]))
        assert repr(row_of(result, i)) == repr(alone)


def test_rows_keep_their_places_across_pieces_and_fail_alone():
    batched = sn.batch(sn.trace(lambda i: (sn.format("#{}", i), 10**6 // (i % 9973)))(1))
    rows = list(range(1, MANY_ROWS))

    labels, shares = batched.call(rows, on_error="keep")
    failed = [i for i in rows if isinstance(labels[i - 1], ZeroDivisionError)]
    assert failed == [9973, 19946, 29919, 39892]
    for i in set(rows) - set(failed):
        assert (labels[i - 1], shares[i - 1]) == (f"#{i}", 10**6 // (i % 9973))
    assert len(labels) == len(shares) == len(rows)

    with pytest.raises(ZeroDivisionError):
        batched.call(list(range(9974, MANY_ROWS)))


def test_rows_with_maps_of_their_own_stay_in_order_across_pauses():
    def total(count):
        return sn.sum(sn.map(lambda i: i + 1, sn.range(count)))

    counts = [i % 3 if i % 2000 else 100_000 for i in range(MANY_ROWS)]
    assert sn.batch(sn.trace(total)(1)).call(counts) == [n * (n + 1) // 2 for n in counts]


def test_a_row_that_failed_before_fails_again_even_if_nothing_uses_it():
    batched = sn.batch(sn.trace(lambda used, unused: used + 1)(1, 1))
    earlier = ValueError("earlier")
    unused = [earlier if i == 70 else 0 for i in range(100)]
    result = batched.call(list(range(100)), unused, on_error="keep")
    assert result == [earlier if i == 70 else i + 1 for i in range(100)]


@pytest.mark.parametrize("kind", [tuple, lambda rows: dict(enumerate(rows))])
def test_rows_come_back_in_the_kind_of_container_that_they_came_in(kind):
    batched = sn.batch(sn.trace(lambda text: text + "!")(""))
    rows = [str(i) for i in range(100)]
    assert batched.call(kind(rows)) == kind([row + "!" for row in rows])


@pytest.mark.parametrize("size", [1022, 1023, 1024, 1025])
def test_texts_on_either_side_of_what_a_column_holds_are_whole(size):
    batched = sn.batch(sn.trace(lambda text: (text + "!", text.upper()))(""))
    rows = ["@az[`AZ{é".ljust(size - 2, "x") if i % 9 == 0 else "" for i in range(100)]
    assert batched.call(rows) == ([row + "!" for row in rows], [row.upper() for row in rows])


def test_a_list_that_is_returned_twice_is_two_lists():
    both = sn.batch(sn.trace(lambda number: (number + 1, number + 2))(0))

    def first_twice(numbers):
        first, _ = both.call(numbers)
        return first, first

    left, right = sn.trace(first_twice)(sn.List(sn.Int())).call(list(range(100)))
    assert left == right == list(range(1, 101))
    assert left is not right


def test_a_signal_stops_a_long_batch():
    def chain(number):
        for _ in range(2000):
            number = snp.sin(number)
        return number

    def interrupt(*_):
        raise KeyboardInterrupt

    batched = sn.batch(sn.trace(chain)(1.0))
    rows = [0.5] * 500_000  # They would take some tens of seconds.
    began = time.process_time()
    # Python drops an exception that is raised in a callback of its collector. Hypothesis has one.
    gc.disable()
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            batched.call(rows)
        assert time.process_time() - began < 5
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        gc.enable()
