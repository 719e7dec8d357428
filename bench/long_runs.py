"""Measures the long runs of docs/performance.md, against a provider on loopback.

python bench/long_runs.py [soak] [memory] [stall] [limit]
python bench/long_runs.py --small      # to see that they all still run
"""

import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import sennit as sn
from loopback import MODEL, Behaviour, provider

COMMAND = str(Path(sys.executable).with_name("sennit"))
DEFAULT_CONCURRENCY = 64


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def prepare(rows: int, calls: int = 1) -> None:
    """Writes a job into the current folder: so many rows, and a chain of calls for each."""

    def program(text: str) -> Any:
        for _ in range(calls):
            text = sn.lm_call(text, model=MODEL)
        return text

    sn.trace(program)("").save("job.sennit")
    with open("in.csv", "w") as file:
        file.write("text\n")
        file.writelines(f"row {i}\n" for i in range(rows))


def start() -> subprocess.Popen[bytes]:
    """Starts the command on the prepared job."""
    return subprocess.Popen(
        [COMMAND, "run", "job.sennit", "in.csv", "-o", "out.csv"], stderr=subprocess.DEVNULL
    )


def peak_memory_mb(pid: int) -> float | None:
    """Returns a process's peak resident memory so far, or None if it has just ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return None
    _, found, rest = status.partition("VmHWM:")
    if not found:
        return None
    kilobytes = int(rest.split()[0])
    return kilobytes / 1024


def finish() -> Cost:
    """Runs the prepared job to its end."""
    began = time.monotonic()
    child = start()
    peak_mb = 0.0
    while child.poll() is None:
        peak_mb = peak_memory_mb(child.pid) or peak_mb
        time.sleep(0.02)
    if child.returncode:
        sys.exit(f"the job ended with status {child.returncode}")
    return Cost(time.monotonic() - began, peak_mb)


def soak(rows: int = 100_000, kills: int = 20) -> str:
    """Kills a job again and again under faults, and compares it with an undisturbed one."""
    calls_per_row = 2
    needed = calls_per_row * rows
    with provider(Behaviour()):
        prepare(rows, calls_per_row)
        finish()
        undisturbed = Path("out.csv").read_bytes()

    with provider(Behaviour(faults=0.1)) as answered:
        prepare(rows, calls_per_row)
        # A moment is a count of answers. None is near the end, where the job might finish first.
        moments = random.Random(1).sample(range(needed - 1000), kills)
        for moment in sorted(moments):
            child = start()
            while answered.value < moment and child.poll() is None:
                time.sleep(0.002)
            child.kill()
            child.wait()
        finish()
        paid = answered.value
        is_same = Path("out.csv").read_bytes() == undisturbed
        rerun = finish()
        return (
            f"same bytes: {is_same}; {paid - needed} answers paid twice over {kills} kills "
            f"(at most {kills * DEFAULT_CONCURRENCY} were in flight); "
            f"one more run sent {answered.value - paid} and took {rerun.seconds:.1f} s"
        )


def memory(fewer: int = 100_000) -> str:
    """Compares the memory and time of a job with those of one ten times its size."""

    def cost_of(rows: int) -> Cost:
        with provider(Behaviour()):
            prepare(rows)
            return finish()

    small = cost_of(fewer)
    large = cost_of(10 * fewer)
    memory_ratio = large.peak_mb / small.peak_mb
    time_ratio = large.seconds / small.seconds
    return (
        f"{small.peak_mb:.1f} and {large.peak_mb:.1f} MB (ratio {memory_ratio:.2f}); "
        f"{small.seconds:.1f} and {large.seconds:.1f} s (ratio {time_ratio:.1f})"
    )


def stall(window: float = 6) -> str:
    """Finds how much one row that gets no answer slows the others, over `window` seconds."""

    def answers_in_window(stall_seconds: float) -> int:
        with provider(Behaviour(latency=0.05, stall=stall_seconds)) as answered:
            prepare(50_000)
            child = start()
            time.sleep(window)
            count: int = answered.value
            child.kill()
            child.wait()
        return count

    without_stall = answers_in_window(0.0)
    with_stall = answers_in_window(600.0)
    return f"{with_stall / without_stall:.0%} of the throughput without a stalled row"


def limit(rate: int = 200, seconds: int = 30) -> str:
    """Finds how close a job comes to a rate limit of which it was not told."""
    with provider(Behaviour(latency=0.1, per_second=rate)):
        prepare(rate * (seconds + 1))  # The provider starts with a second's allowance.
        cost = finish()
        return f"{seconds / cost.seconds:.0%} of the provider's limit, and no row failed"


def main(arguments: list[str]) -> None:
    if arguments == ["--small"]:
        print(soak(rows=1000, kills=2))
        print(memory(fewer=2000))
        print(stall(window=0.5))
        print(limit(seconds=1))
        return
    measures = {measure.__name__: measure for measure in (soak, memory, stall, limit)}
    for name in arguments or measures:
        print(f"{name}: {measures[name]()}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
