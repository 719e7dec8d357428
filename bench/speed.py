"""Runs each workload on sennit and on its peers, each in a process of its own, and prints ratios.

make bench                      # installs the peers
python bench/speed.py --small   # sennit alone, on little work, to see that they all still run
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import engine_work
import request_work

PEERS = ("autoform", "dspy", "slub", "aiohttp")
QUICK_SECONDS = 25
NAMES = {
    "dspy": "DSPy",
    "python": "plain Python",
    "slub+jit": "slub with jit",
    "libcurl": "bare libcurl",
}


@dataclass
class Row:
    """A figure is named "library workload key". Less is better."""

    work: str
    unit: str
    ours: str
    theirs: str
    target: float = 0  # the least that theirs may be, over ours; 0 for none
    label: str = ""

    @property
    def peer(self) -> str:
        library = self.theirs.split()[0]
        return self.label or NAMES.get(library, library)


def against(work: str, unit: str, figure: str, **targets: float) -> list[Row]:
    peers = {name.replace("_", "+"): target for name, target in targets.items()}
    return [Row(work, unit, f"sennit {figure}", f"{p} {figure}", t) for p, t in peers.items()]


CALL, BATCH, CPU = "sennit trace_and_call call_ns", "sennit batch ns", "request_cpu us"
ROWS = [
    *against(
        "start, import, trace, call", "ms", "start_up ms", autoform=100, dspy=10, python=1 / 2
    ),
    *against("trace, per equation", "ns", "trace_and_call trace_ns", autoform=10),
    *against("call, per equation", "ns", "trace_and_call call_ns", autoform=100, python=1),
    *against("batch, per equation and row", "ns", "batch ns", autoform=0),
    Row("batch, per equation and row", "ns", BATCH, CALL, 1, "our call"),
    Row("batch with pullback", "ns", "sennit batch pullback_ns", CALL, 1 / 3, "our call"),
    Row("batch of 200,000 rows", "ns", "sennit batch large_ns", BATCH, 1 / 1.25, "2,000 rows"),
    *against("client CPU per request", "µs", CPU, autoform=30, dspy=20, aiohttp=0, libcurl=1 / 1.5),
    Row("the same, with the journal", "µs", f"sennit+journal {CPU}", f"libcurl {CPU}", 1 / 2.5),
    *against("wall time over the critical path", "", "wall_time ratio", autoform=0),
    *against("paid calls: 4 in a loop, and feedback", "", "paid_calls loop", autoform=0),
    *against("paid calls: 4 in retrieval, and feedback", "", "paid_calls retrieval", autoform=0),
    *against("paid calls: 4 in a batch, and feedback", "", "paid_calls batch", autoform=0),
    *against("reinterpret 1,000 equations", "ms", "reinterpret ms", slub=20, slub_jit=20),
    *against("replay from disk, per row", "µs", "replay us", dspy=30),
]
CEILINGS = {"sennit wall_time ratio": 1.05} | {
    f"sennit paid_calls {kind}": 8 for kind in ("loop", "retrieval", "batch")
}


def measured(library: str, workload: str, scale: float) -> dict[str, float]:
    print(f"{workload}: {library}", file=sys.stderr, flush=True)
    command = [sys.executable, __file__, "--one", library, workload, str(scale)]
    # Else the peers' client fetches prices, and spends time on warnings about its pool.
    environment = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR"}
    printed = subprocess.check_output(command, env=environment, text=True)
    return dict(json.loads(printed.splitlines()[-1]))


def best_of(rounds: int, names: list[str], scale: float) -> dict[str, float]:
    """A shared machine's speed drifts, so quick workloads run in each round. The least counts."""
    best: dict[str, float] = {}
    runs = list(dict.fromkeys(tuple(name.split()[:2]) for name in names))
    for _ in range(rounds):
        for library, workload in runs[:]:
            began = time.monotonic()
            for key, figure in measured(library, workload, scale).items():
                name = f"{library} {workload} {key}"
                best[name] = min(figure, best.get(name, figure))
            if time.monotonic() - began > QUICK_SECONDS:
                runs.remove((library, workload))
    return best


def rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.10g}"


def verdict(row: Row, ours: float, theirs: float) -> str:
    if ceiling := CEILINGS.get(row.ours):
        return f"at most {ceiling}: {'met' if ours <= ceiling else '**missed**'}"
    target = f"{row.target:g} times" if row.target >= 1 else f"within {1 / (row.target or 1):g}"
    return (
        f"{target}: {'met' if theirs / ours >= row.target else '**missed**'}" if row.target else ""
    )


def chart(leads: list[tuple[Row, float]]) -> str:
    """A bar for each lead over a peer, on a scale of powers of ten, with a tick at its target."""
    left, decade, height = 420, 90, 22 * len(leads) + 36

    def x(ratio: float) -> int:
        return round(left + decade * math.log10(ratio))

    parts = [
        f'<path d="M{x(10**n)} 8V{height - 22}" stroke="#ccd"/>'
        f'<text x="{x(10**n)}" y="{height - 8}" text-anchor="middle">{10**n:,} times</text>'
        for n in range(5)
    ]
    for i, (row, lead) in enumerate(leads):
        y, colour = 12 + 22 * i, "#3b6fd4" if lead >= 1 else "#b97a0b"
        end = max(lead, 1, row.target if row.target < 3 * lead else 0)  # the label clears a tick
        parts += [
            f'<text x="{left - 50}" y="{y + 12}" text-anchor="end">{row.work}: {row.peer}</text>',
            f'<path d="M{left} {y + 8}H{x(lead)}" stroke="{colour}" stroke-width="14"/>',
            f'<path d="M{x(row.target)} {y}v16" stroke="#000" stroke-width="2"/>'
            if row.target
            else "",
            f'<text x="{x(end) + 6}" y="{y + 12}">{rounded(lead)}</text>',
        ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 830 {height}" font-size="12"'
    opening += ' font-family="sans-serif"><rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([opening, *filter(None, parts), "</svg>\n"])


def main(small: bool, drawing: Path | None) -> None:
    scale, leads = 0.05 if small else 1, []
    lines = ["| work | sennit | against | theirs | theirs / ours | target |", "|---" * 6 + "|"]
    names = [name for row in ROWS for name in (row.ours, row.theirs)]
    names = [name for name in names if not (small and name.startswith(PEERS))]
    figures = best_of(1 if small else 3, names, scale)
    for row in (row for row in ROWS if row.theirs in figures):
        ours, theirs = figures[row.ours], figures[row.theirs]
        cells = [row.work, f"{rounded(ours)} {row.unit}", row.peer, f"{rounded(theirs)} {row.unit}"]
        cells += [rounded(theirs / ours), verdict(row, ours, theirs)]
        lines.append(f"| {' | '.join(cell.strip() for cell in cells)} |")
        leads += [] if row.label else [(row, theirs / ours)]
    growth = ", ".join(f"{k} {v:.1f}" for k, v in measured("sennit", "growth", scale).items())
    speed_up = measured("sennit", "threads", scale)["speed_up"]
    lines += ["", f"Ten times the size takes so many times as long: {growth}."]
    print(*lines, f"Two threads do {speed_up:.2f} times one's work.", sep="\n")
    if drawing:
        drawing.write_text(chart(leads))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--chart", type=Path, help="where to draw the ratios, as SVG")
    parser.add_argument("--one", nargs=3, metavar=("LIBRARY", "WORKLOAD", "SCALE"))
    given = parser.parse_args()
    if given.one:
        work = getattr(engine_work, given.one[1], None) or getattr(request_work, given.one[1])
        print(json.dumps(work(given.one[0], float(given.one[2]))))
    else:
        main(given.small, given.chart)
