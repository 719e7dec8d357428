"""Runs each workload on sennit and on its peers, each in a process of its own, and prints ratios.

make bench                      # installs the peers
python bench/speed.py --small   # sennit alone, on little work, to see that they all still run
"""

import argparse
import importlib
import json
import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import engine_work
import replay_work
import request_work

PEERS = ("autoform", "dspy", "slub", "aiohttp")
SMALL_SCALE = 0.05
ROUNDS = 3
EXTRA_ROUNDS = 6
# A workload that takes longer than this runs in no further round.
QUICK_SECONDS = 25
NAMES = {
    "dspy": "DSPy",
    "python": "plain Python",
    "slub+jit": "slub with jit",
    "libcurl": "bare libcurl",
}


# The chart's measures are in pixels.
CHART_ORIGIN = 420
DECADE_WIDTH = 90
BAR_SPACING = 22


class Figure(NamedTuple):
    """Names one number: a library, a workload, and a key of that workload's result."""

    library: str
    workload: str
    key: str


@dataclass
class Row:
    """A line of the table, which compares two figures. Less is better in each."""

    work: str
    unit: str
    ours: Figure
    theirs: Figure
    # Theirs over ours should be at least this, unless it is 0.
    target: float = 0
    # A row that compares sennit with itself has this in place of a peer's name.
    label: str = ""

    @property
    def peer(self) -> str:
        library = self.theirs.library
        return self.label or NAMES.get(library, library)


class Lead(NamedTuple):
    """A row, and its measured ratio of theirs over ours."""

    row: Row
    ratio: float


def our(workload: str, key: str) -> Figure:
    return Figure("sennit", workload, key)


def against(work: str, unit: str, ours: Figure, targets: dict[str, float]) -> list[Row]:
    """Returns a row for each peer in `targets`, which compares one figure of ours with its own."""
    return [
        Row(work, unit, ours, ours._replace(library=peer), target)
        for peer, target in targets.items()
    ]


START_UP = our("start_up", "ms")
TRACE = our("trace_and_call", "trace_ns")
CALL = our("trace_and_call", "call_ns")
BATCH = our("batch", "ns")
PULLBACK = our("batch", "pullback_ns")
LARGE_BATCH = our("batch", "large_ns")
CPU = our("request_cpu", "us")
JOURNAL_CPU = CPU._replace(library="sennit+journal")
LIBCURL_CPU = CPU._replace(library="libcurl")
FIRST_TOKEN = our("first_token", "added_ms")
BARE_FIRST_TOKEN = our("first_token", "bare_ms")
WALL_TIME = our("wall_time", "ratio")
PAID_IN_LOOP = our("paid_calls", "loop")
PAID_IN_RETRIEVAL = our("paid_calls", "retrieval")
PAID_IN_BATCH = our("paid_calls", "batch")
REINTERPRET = our("reinterpret", "ms")
REPLAY = our("replay", "us")
JOB_REPLAY = our("replay_job", "us")
BARE_REPLAY = our("replay_job", "bare_us")
JAX_FLAT = our("jax_tracing", "flat_ms")
JAX_NESTED = our("jax_tracing", "nested_ms")
JAX_SHALLOW = our("jax_depth", "shallow_ms")
JAX_DEEP = our("jax_depth", "deep_ms")
JAX_COMPILED = our("jax_compiled", "ns")
JAX_BY_HAND = our("jax_compiled", "by_hand_ns")

ROWS = [
    *against(
        "start, import, trace, call",
        "ms",
        START_UP,
        {"autoform": 100, "dspy": 10, "python": 1 / 1.4},
    ),
    *against("trace, per equation", "ns", TRACE, {"autoform": 20}),
    *against("call, per equation", "ns", CALL, {"autoform": 100, "python": 1}),
    *against("batch, per equation and row", "ns", BATCH, {"autoform": 0}),
    Row("batch, per equation and row", "ns", BATCH, CALL, target=2, label="our call"),
    Row("batch with pullback", "ns", PULLBACK, CALL, target=1 / 3, label="our call"),
    Row("batch of 200,000 rows", "ns", LARGE_BATCH, BATCH, target=1 / 1.15, label="2,000 rows"),
    *against(
        "client CPU per request",
        "µs",
        CPU,
        {"autoform": 30, "dspy": 20, "aiohttp": 0, "libcurl": 1 / 1.3},
    ),
    Row("the same, with the journal", "µs", JOURNAL_CPU, LIBCURL_CPU, target=1 / 1.8),
    Row(
        "time added to the first token", "ms", FIRST_TOKEN, BARE_FIRST_TOKEN, label="a bare socket"
    ),
    *against("wall time over the critical path", "", WALL_TIME, {"autoform": 0}),
    *against("paid calls: 4 in a loop, and feedback", "", PAID_IN_LOOP, {"autoform": 0}),
    *against("paid calls: 4 in retrieval, and feedback", "", PAID_IN_RETRIEVAL, {"autoform": 0}),
    *against("paid calls: 4 in a batch, and feedback", "", PAID_IN_BATCH, {"autoform": 0}),
    *against("reinterpret 1,000 equations", "ms", REINTERPRET, {"slub": 10, "slub+jit": 20}),
    *against("JAX: trace 1,000 equations", "ms", JAX_FLAT, {"slub": 1}),
    *against("JAX: trace 4 nested loops", "ms", JAX_NESTED, {"slub": 1}),
    Row("JAX: 16 nested loops, per loop", "ms", JAX_DEEP, JAX_SHALLOW, 1 / 1.5, label="4 loops"),
    Row("JAX: compiled, per step", "ns", JAX_COMPILED, JAX_BY_HAND, 1 / 1.1, label="by hand"),
    *against("replay from disk, per row", "µs", REPLAY, {"dspy": 30}),
    Row("replay of a job, CPU per row", "µs", JOB_REPLAY, BARE_REPLAY, 1 / 2, label="a bare loop"),
]
# Their targets are nearer than a shared machine's drift, so both sides get the extra rounds.
CLOSE_FIGURES = [
    *(START_UP, START_UP._replace(library="python")),
    *(TRACE, TRACE._replace(library="autoform")),
    *(CALL, BATCH, LARGE_BATCH),
    *(CPU, JOURNAL_CPU, LIBCURL_CPU),
    *(REINTERPRET, REINTERPRET._replace(library="slub")),
]
# These figures have a target of their own, whatever the peer does.
CEILINGS = {
    FIRST_TOKEN: 2,
    WALL_TIME: 1.05,
    PAID_IN_LOOP: 8,
    PAID_IN_RETRIEVAL: 8,
    PAID_IN_BATCH: 8,
}


def run_here(library: str, workload: str, scale: float) -> None:
    """Runs one workload in this process, and prints its figures as a line of JSON."""
    if workload.startswith("jax_"):
        # JAX is slow to import and starts threads, so the other workloads run without it.
        work = getattr(importlib.import_module("jax_work"), workload)
    else:
        modules = (engine_work, request_work, replay_work)
        [work] = [getattr(module, workload) for module in modules if hasattr(module, workload)]
    print(json.dumps(work(library, scale)))


def measured(library: str, workload: str, scale: float) -> dict[str, float]:
    """Runs one workload in a new process, and returns its figures by key."""
    print(f"{workload}: {library}", file=sys.stderr, flush=True)
    command = [sys.executable, __file__, "--one", library, workload, str(scale)]
    # Without these, the peers' client fetches prices, and spends time on warnings about its pool.
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    printed = subprocess.check_output(command, env=environment, text=True)
    last_line = printed.splitlines()[-1]
    return dict(json.loads(last_line))


def best_of(rounds: int, wanted: list[Figure], scale: float) -> dict[Figure, float]:
    """Measures the figures, and returns the least value seen of each.

    A shared machine's speed drifts, so quick workloads run again in each round.
    """
    best: dict[Figure, float] = {}
    runs = list(dict.fromkeys((figure.library, figure.workload) for figure in wanted))
    for _ in range(rounds):
        quick_runs = []
        for library, workload in runs:
            began = time.monotonic()
            for key, value in measured(library, workload, scale).items():
                figure = Figure(library, workload, key)
                best[figure] = min(value, best.get(figure, value))
            if time.monotonic() - began <= QUICK_SECONDS:
                quick_runs.append((library, workload))
        runs = quick_runs
    return best


def rounded(number: float) -> str:
    """Writes a number to three significant digits, with commas between thousands."""
    three_digits = float(f"{number:.3g}")
    return f"{three_digits:,.10g}"


def verdict(row: Row, ours: float, theirs: float) -> str:
    """Returns the row's target and whether it was met, or "" if it has none."""
    if row.ours in CEILINGS:
        ceiling = CEILINGS[row.ours]
        goal = f"at most {ceiling}"
        is_met = ours <= ceiling
    elif row.target:
        goal = f"{row.target:g} times" if row.target >= 1 else f"within {1 / row.target:g}"
        is_met = theirs / ours >= row.target
    else:
        return ""
    outcome = "met" if is_met else "**missed**"
    return f"{goal}: {outcome}"


def table_line(row: Row, ours: float, theirs: float) -> str:
    cells = [
        row.work,
        f"{rounded(ours)} {row.unit}".strip(),
        row.peer,
        f"{rounded(theirs)} {row.unit}".strip(),
        rounded(theirs / ours),
        verdict(row, ours, theirs),
    ]
    return f"| {' | '.join(cells)} |"


def chart_x(ratio: float) -> int:
    return round(CHART_ORIGIN + DECADE_WIDTH * math.log10(ratio))


def grid_line(ratio: int, height: int) -> str:
    x = chart_x(ratio)
    return (
        f'<path d="M{x} 8V{height - 22}" stroke="#ccd"/>'
        f'<text x="{x}" y="{height - 8}" text-anchor="middle">{ratio:,} times</text>'
    )


def bar(lead: Lead, top: int) -> list[str]:
    """Returns the SVG of one lead: its name, its bar, a tick at its target, and its number."""
    row, ratio = lead
    baseline = top + 12
    name = f"{row.work}: {row.peer}"
    colour = "#3b6fd4" if ratio >= 1 else "#b97a0b"
    end = chart_x(ratio)
    parts = [
        f'<text x="{CHART_ORIGIN - 50}" y="{baseline}" text-anchor="end">{name}</text>',
        f'<path d="M{CHART_ORIGIN} {top + 8}H{end}" stroke="{colour}" stroke-width="14"/>',
    ]
    if row.target:
        parts.append(f'<path d="M{chart_x(row.target)} {top}v16" stroke="#000" stroke-width="2"/>')

    # The number goes after the bar, and after the tick too if that is near enough to be in its way.
    number_at = max(ratio, 1)
    if row.target < 3 * ratio:
        number_at = max(number_at, row.target)
    parts.append(f'<text x="{chart_x(number_at) + 6}" y="{baseline}">{rounded(ratio)}</text>')
    return parts


def chart(leads: list[Lead]) -> str:
    """Returns an SVG with a bar for each lead over a peer, on a scale of powers of ten."""
    height = BAR_SPACING * len(leads) + 36
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 830 {height}" font-size="12"'
        ' font-family="sans-serif"><rect width="100%" height="100%" fill="#fff"/>'
    ]
    for power in range(5):
        parts.append(grid_line(10**power, height))
    for i, lead in enumerate(leads):
        parts += bar(lead, top=12 + BAR_SPACING * i)
    parts.append("</svg>\n")
    return "\n".join(parts)


def main(small: bool, drawing: Path | None) -> None:
    scale = SMALL_SCALE if small else 1
    rounds = 1 if small else ROUNDS
    wanted = [figure for row in ROWS for figure in (row.ours, row.theirs)]
    if small:
        wanted = [figure for figure in wanted if not figure.library.startswith(PEERS)]
    figures = best_of(rounds, wanted, scale)
    if not small:
        for figure, value in best_of(EXTRA_ROUNDS, CLOSE_FIGURES, scale).items():
            figures[figure] = min(value, figures[figure])
    growth = measured("sennit", "growth", scale)
    speed_up = measured("sennit", "threads", scale)["speed_up"]

    print("| work | sennit | against | theirs | theirs / ours | target |")
    print("|---" * 6 + "|")
    leads = []
    for row in ROWS:
        if row.theirs not in figures:
            continue
        ours = figures[row.ours]
        theirs = figures[row.theirs]
        print(table_line(row, ours, theirs))
        if not row.label:
            leads.append(Lead(row, theirs / ours))

    ratios = ", ".join(f"{kind} {ratio:.1f}" for kind, ratio in growth.items())
    print(f"\nTen times the size takes so many times as long: {ratios}.")
    print(f"Two threads do {speed_up:.2f} times one's work.")
    if drawing:
        drawing.write_text(chart(leads))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--chart", type=Path, help="where to draw the ratios, as SVG")
    parser.add_argument("--one", nargs=3, metavar=("LIBRARY", "WORKLOAD", "SCALE"))
    given = parser.parse_args()
    if given.one:
        library, workload, scale = given.one
        run_here(library, workload, float(scale))
    else:
        main(given.small, given.chart)
