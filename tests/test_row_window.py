"""A job holds a bounded number of bytes of rows, wherever they come from."""

import pytest
import sennit as sn
import sennit.extend as sne
from support import traced

MIB = 1 << 20
ROW_MIB = 30
ROW_COUNT = 11
FITTING_ROWS = 256 // ROW_MIB


class Halt(BaseException):
    pass


def test_large_rows_of_an_iterable_are_read_only_as_others_finish():
    scan, read, held = "x" * (ROW_MIB * MIB), [], []

    def rows():
        for i in range(ROW_COUNT):
            read.append(i)
            yield {"x": str(i), "scans": [scan]}

    def count_held(_):
        held.append(len(read))
        raise Halt

    counting = sne.Prim("counting")
    sne.abstract_rules.set(counting, lambda text: text)
    sne.impl_rules.set(counting, count_held)
    with pytest.raises(Halt):
        sn.run(traced(lambda x: counting.bind(x)), rows(), "out.jsonl", progress=False)
    assert held == [FITTING_ROWS]


def test_a_chunk_of_large_rows_ends_early():
    scan = "x" * (ROW_MIB * MIB)
    sizes = []

    def all_at_once(operands):
        size, _, texts = operands
        sizes.append(size)
        return texts, True

    grouped = sne.Prim("grouped")
    sne.abstract_rules.set(grouped, lambda text: text)
    sne.batch_rules.set(grouped, all_at_once)
    rows = ({"x": "a", "scan": scan} for _ in range(ROW_COUNT))
    sn.run(traced(lambda x: grouped.bind(x)), rows, progress=False)
    assert sizes == [FITTING_ROWS + 1, ROW_COUNT - FITTING_ROWS - 1]
