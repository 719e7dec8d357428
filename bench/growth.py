"""Measures how many times as long each workload takes at ten times the size. Ten is linear.

python bench/growth.py            # each at its size, and at 10 and 100 times that
python bench/growth.py --small    # on little work, to see that they all still run
python bench/growth.py NAME ...   # only those whose names have one of these in them
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
import sennit as sn
import sennit.numpy as snp

Work = Callable[[], object]
Workload = Callable[[int], Work]

SIZE = 1000
SMALL_SIZE = 5
RUNS = 3
# A workload that takes this long is not tried at a larger size.
PATIENCE_SECONDS = 1.5
PHRASE = "a café by the quay. "


def repeat(count: int, step: Callable[[Any, Any], Any], state: Any) -> Any:
    """Replaces the state by `step(i, state)` for each i below `count`, in a while loop."""
    return sn.while_loop(
        lambda both: both[0] < count, lambda both: (both[0] + 1, step(*both)), (0, state)
    )[1]


# ---- Loops over a list or an array of n numbers. Each gives one number. ----


def index_in_while(n: int, xs: Any) -> Any:
    return repeat(n, lambda i, total: total + xs[i], 0.0)


def index_in_scan(n: int, xs: Any) -> Any:
    return sn.scan(lambda total, i: (total + xs[i] * xs[-1], None), 0.0, sn.range(n))[0]


def index_in_map(n: int, xs: Any) -> Any:
    return sn.sum(sn.map(lambda i: xs[i], sn.range(n)))


def index_in_a_branch(n: int, xs: Any) -> Any:
    def step(i: Any, total: Any) -> Any:
        return sn.cond(i % 2 == 0, lambda: total + xs[i], lambda: total)

    return repeat(n, step, 0.0)


def index_a_carry(n: int, xs: Any) -> Any:
    return repeat(n, lambda i, state: (state[0], state[1] + state[0][i]), (xs, 0.0))[1]


def index_a_list_in_a_list(n: int, xs: Any) -> Any:
    pair = sn.map(lambda _: xs, sn.range(2))
    return repeat(n, lambda i, total: total + pair[i % 2][i], 0.0)


def windows(n: int, xs: Any) -> Any:
    return repeat(n, lambda i, total: total + sn.sum(xs[i : i + 3]), 0.0)


def append(n: int, xs: Any) -> Any:
    return sn.sum(repeat(n, lambda i, kept: sn.append(kept, xs[i]), xs[:1]))


def prepend(n: int, xs: Any) -> Any:
    return sn.sum(repeat(n, lambda i, kept: xs[i : i + 1] + kept, xs[:1]))


def append_in_a_branch(n: int, xs: Any) -> Any:
    def step(i: Any, kept: Any) -> Any:
        return sn.cond(i % 2 == 0, lambda: sn.append(kept, xs[i]), lambda: kept)

    return sn.sum(repeat(n, step, xs[:1]))


def append_and_look_back(n: int, xs: Any) -> Any:
    def step(i: Any, state: Any) -> Any:
        kept, total = state
        return sn.append(kept, xs[i]), total + kept[-1]

    kept, total = repeat(n, step, (xs[:1], 0.0))
    return kept[-1] + total


def drop_the_first(n: int, xs: Any) -> Any:
    return repeat(n, lambda i, state: (state[0][1:], state[1] + state[0][0]), (xs, 0.0))[1]


def drop_the_last(n: int, xs: Any) -> Any:
    return repeat(n, lambda i, state: (state[0][:-1], state[1] + state[0][-1]), (xs, 0.0))[1]


def rotate(n: int, xs: Any) -> Any:
    return sn.sum(repeat(n, lambda i, queue: sn.append(queue[1:], queue[0]), xs))


def index_unrolled(n: int, xs: Any) -> Any:
    return sum((xs[i] for i in range(0, n, 10)), 0.0)


ON_BOTH = (index_in_while, index_in_scan, index_in_a_branch, index_a_carry, index_unrolled)
ON_LISTS = (
    *ON_BOTH,
    index_in_map,
    index_a_list_in_a_list,
    windows,
    append,
    prepend,
    append_in_a_branch,
    append_and_look_back,
    drop_the_first,
    drop_the_last,
    rotate,
)


def on_numbers(function: Callable[[int, Any], Any], is_array: bool, way: str, n: int) -> Work:
    xs = snp.ones(n) if is_array else [1.0] * n
    ir = sn.trace(partial(function, n))(xs if is_array else sn.List(float))
    if way == "call":
        return partial(ir.call, xs)
    if way == "pushforward":
        return partial(sn.pushforward(ir).call, (xs,), (xs,))
    return partial(sn.pullback(ir).call, (xs,), "Less." if way == "notes" else 1.0)


# ---- Loops over a text of n phrases ----


def slice_forwards(n: int, text: Any) -> Any:
    return sn.map(lambda i: text[i * 20 : i * 20 + 20], sn.range(n))


def slice_two_texts_backwards(n: int, text: Any) -> Any:
    other = text.upper()

    def piece(i: Any) -> Any:
        end = sn.length(other) - 20 * i
        return text[end - 20 : end] + other[end - 20 : end]

    return sn.map(piece, sn.range(n))


def eat_the_start(n: int, text: Any) -> Any:
    return sn.while_loop(lambda rest: sn.length(rest) > 0, lambda rest: rest[20:], text)


def eat_the_end(n: int, text: Any) -> Any:
    return sn.while_loop(lambda rest: sn.length(rest) > 0, lambda rest: rest[:-20], text)


def grow_to_a_length(n: int, text: Any) -> Any:
    return sn.while_loop(lambda new: sn.length(new) < 20 * n, lambda new: new + text[:20], "")


def grow_by_format(n: int, text: Any) -> Any:
    return repeat(n, lambda i, new: sn.format("{} {}: {}", new, i, text[:20]), "")


def grow_in_a_branch(n: int, text: Any) -> Any:
    return repeat(n, lambda i, new: sn.cond(i > 0, lambda: new + PHRASE, lambda: new), text)


ON_TEXTS = (
    slice_forwards,
    slice_two_texts_backwards,
    eat_the_start,
    eat_the_end,
    grow_to_a_length,
    grow_by_format,
    grow_in_a_branch,
)


def on_text(function: Callable[[int, Any], Any], n: int) -> Work:
    return partial(sn.trace(partial(function, n))("").call, PHRASE * n)


# ---- Wide programs. Tracing and transforming them is part of the work. ----


def many_params(n: int) -> Work:
    def program(text: Any) -> Any:
        return sn.concat(text, *(sn.param(f"p{i}", "x") for i in range(n)))

    return partial(through_all_steps, program, "", "Less.", wrt=[f"p{i}" for i in range(n)])


def many_outputs(n: int) -> Work:
    def program(text: Any) -> Any:
        return {f"field {i}": text + "!" for i in range(n)}

    feedback = {f"field {i}": "Less." for i in reversed(range(n))}
    return partial(through_all_steps, program, "", feedback)


def many_inputs(n: int) -> Work:
    def program(record: Any) -> Any:
        return sn.concat(*record.values())

    return partial(through_all_steps, program, {f"field {i}": "x" for i in range(n)}, "Less.")


def wide_records(n: int) -> Work:
    def program(record: Any) -> Any:
        records = sn.map(lambda _: record, sn.range(2))
        return records[0]["field 0"] + records[1]["field 1"]

    return partial(through_all_steps, program, {f"field {i}": "x" for i in range(n)}, "Less.")


def many_closed_over(n: int) -> Work:
    def program(text: Any) -> Any:
        outer = [text + "!" for _ in range(n)]
        return repeat(2, lambda i, new: sn.concat(new, *outer), "")

    return partial(through_all_steps, program, "", "Less.")


def many_messages(n: int) -> Work:
    def program(text: Any) -> Any:
        return sn.lm_call([{"role": "user", "content": text + "!"} for _ in range(n)], model="a/b")

    return lambda: sn.pullback(sn.trace(program)(""))


def through_all_steps(program: Any, argument: Any, feedback: Any, wrt: Any = None) -> None:
    pulled = sn.pullback(sn.trace(program)(argument), wrt=wrt)
    sn.loads(str(pulled)).call((argument,), feedback)


WIDE = (many_params, many_outputs, many_inputs, wide_records, many_closed_over, many_messages)


# ---- A job from a Parquet file of n rows, all in one group, to another ----

# It prints its CPU time and its peak memory in KiB. That of `getrusage` would count the parent's.
PARQUET_JOB = """
import re, sys, time, sennit as sn
ir = sn.trace(lambda text: {"shout": text.upper(), "words": text.split()})("")
sn.run(ir, sys.argv[1], sys.argv[2], journal=None, progress=False)
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
PARQUET_ROWS_PER_SIZE = 20


def parquet_job(row_count: int) -> tuple[float, float]:
    """Returns the CPU seconds and the peak MiB of a process that runs the job."""
    with tempfile.TemporaryDirectory() as folder:
        given, output = Path(folder, "in.parquet"), Path(folder, "out.parquet")
        texts = [f"{i} {PHRASE * 10}" for i in range(row_count)]
        table = pyarrow.table({"id": range(row_count), "text": texts})
        pyarrow.parquet.write_table(table, given, row_group_size=row_count)
        printed = subprocess.check_output([sys.executable, "-c", PARQUET_JOB, given, output])
        seconds, peak = printed.split()
        return float(seconds), int(peak) / 1024


def print_parquet_growth(size: int) -> None:
    print("\n| rows from Parquet to Parquet | CPU seconds | peak memory |\n|---|---|---|")
    for row_count in (PARQUET_ROWS_PER_SIZE * size, 10 * PARQUET_ROWS_PER_SIZE * size):
        seconds, mebibytes = parquet_job(row_count)
        print(f"| {row_count:,} | {seconds:.1f} | {mebibytes:.0f} MiB |", flush=True)


# ---- Measuring ----


def all_workloads() -> dict[str, Workload]:
    workloads: dict[str, Workload] = {}
    for kind, functions in (("list", ON_LISTS), ("array", ON_BOTH)):
        for function in functions:
            for way in ("call", "pushforward", "pullback", "notes"):
                name = f"{kind}, {function.__name__}, {way}"
                workloads[name] = partial(on_numbers, function, kind == "array", way)
    for loop in ON_TEXTS:
        workloads[f"text, {loop.__name__}"] = partial(on_text, loop)
    for workload in WIDE:
        workloads[f"program, {workload.__name__}"] = workload
    return workloads


def least_seconds(work: Work) -> float:
    """Returns the CPU time of the quickest run. Slow work is run only once."""
    times: list[float] = []
    while len(times) < RUNS and sum(times) < PATIENCE_SECONDS / 10:
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def measure(workload: Workload, size: int) -> str:
    """Returns the cells of a line: the time at `size`, and the ratio at each tenfold step."""
    last = least_seconds(workload(size))
    cells = [f"{1e3 * last:.2f} ms"]
    for larger in (10 * size, 100 * size):
        if last > PATIENCE_SECONDS:
            cells.append("too slow")
            continue
        taken = least_seconds(workload(larger))
        cells.append(f"{taken / last:.1f}")
        last = taken
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    size = SMALL_SIZE if arguments.small else SIZE

    print(f"| work | at {size:,} | times, at {10 * size:,} | times again, at {100 * size:,} |")
    print("|---|---|---|---|")
    for name, workload in all_workloads().items():
        if not arguments.names or any(part in name for part in arguments.names):
            print(f"| {name} | {measure(workload, size)} |", flush=True)
    if not arguments.names or "parquet" in arguments.names:
        print_parquet_growth(size)


if __name__ == "__main__":
    main()
