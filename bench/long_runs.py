"""Measures the long runs of docs/performance.md, against a provider on loopback.

python bench/long_runs.py [soak] [memory] [stall] [limit]
python bench/long_runs.py --small      # to see that they all still run
"""

import contextlib
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import sennit as sn
from loopback import MODEL, Behaviour, provider

COMMAND = str(Path(sys.executable).with_name("sennit"))
CONCURRENCY = 64  # the default


def prepare(rows: int, calls: int = 1) -> None:
    def program(text: str) -> Any:
        for _ in range(calls):
            text = sn.lm_call(text, model=MODEL)
        return text

    sn.trace(program)("").save("job.sennit")
    with open("in.csv", "w") as file:
        file.write("text\n")
        file.writelines(f"row {i}\n" for i in range(rows))


def start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [COMMAND, "run", "job.sennit", "in.csv", "-o", "out.csv"], stderr=subprocess.DEVNULL
    )


def finish() -> tuple[float, float]:
    """Runs the job to its end. Gives the seconds, and the peak of its memory in MB."""
    began, child, peak = time.monotonic(), start(), 0.0
    while child.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{child.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        time.sleep(0.02)
    if child.returncode:
        sys.exit(f"the job ended with status {child.returncode}")
    return time.monotonic() - began, peak


def soak(rows: int = 100_000, kills: int = 20) -> str:
    with provider(Behaviour()):
        prepare(rows, 2)
        finish()
        undisturbed = Path("out.csv").read_bytes()
    with provider(Behaviour(faults=0.1)) as answered:
        prepare(rows, 2)
        for moment in sorted(random.Random(1).sample(range(2 * rows - 1000), kills)):
            child = start()
            while answered.value < moment and child.poll() is None:
                time.sleep(0.002)
            child.kill()
            child.wait()
        finish()
        paid, same = answered.value, Path("out.csv").read_bytes() == undisturbed
        seconds, _ = finish()
        return (
            f"same bytes: {same}; {paid - 2 * rows} answers paid twice over {kills} kills "
            f"(at most {kills * CONCURRENCY} were in flight); "
            f"one more run sent {answered.value - paid} and took {seconds:.1f} s"
        )


def memory(fewer: int = 100_000) -> str:
    figures = []
    for rows in (fewer, 10 * fewer):
        with provider(Behaviour()):
            prepare(rows)
            figures.append(finish())
    (time_1, peak_1), (time_2, peak_2) = figures
    return (
        f"{peak_1:.1f} and {peak_2:.1f} MB (ratio {peak_2 / peak_1:.2f}); "
        f"{time_1:.1f} and {time_2:.1f} s (ratio {time_2 / time_1:.1f})"
    )


def stall(window: float = 6) -> str:
    counts = []
    for seconds in (0.0, 600.0):
        with provider(Behaviour(latency=0.05, stall=seconds)) as answered:
            prepare(50_000)
            child = start()
            time.sleep(window)
            counts.append(answered.value)
            child.kill()
            child.wait()
    return f"{counts[1] / counts[0]:.0%} of the throughput without a stalled row"


def limit(rate: int = 200, seconds: int = 30) -> str:
    with provider(Behaviour(latency=0.1, per_second=rate)):
        prepare(rate * (seconds + 1))  # the provider starts with a second's allowance
        return f"{seconds / finish()[0]:.0%} of the provider's limit, and no row failed"


if __name__ == "__main__":
    if sys.argv[1:] == ["--small"]:
        print(soak(1000, 2), memory(2000), stall(0.5), limit(seconds=1), sep="\n")
        sys.exit()
    measures = {measure.__name__: measure for measure in (soak, memory, stall, limit)}
    for name in sys.argv[1:] or measures:
        print(f"{name}: {measures[name]()}", flush=True)
