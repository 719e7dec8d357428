"""Measures the long runs of docs/performance.md, against a provider on loopback.

python bench/long_runs.py [soak] [memory] [stall] [limit]
python bench/long_runs.py --small      # to see that they all still run
"""

import contextlib
import csv
import random
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import sennit as sn
from loopback import MODEL, Behaviour, provider, reply_to

COMMAND = str(Path(sys.executable).with_name("sennit"))
DEFAULT_CONCURRENCY = 64


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def prepare(rows: int) -> None:
    """Writes a job into the current folder: so many rows, and one call for each."""
    sn.trace(lambda text: sn.lm_call(text, model=MODEL))("").save("job.sennit")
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


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"the soak failed: {complaint}")


class Soak:
    """A job whose data grows and is shuffled. Each row draws a style, and then a text in it.

    All rows ask for their style in the same words, so only the journal can tell whose is whose.
    """

    BRIEF = "Name a style."
    CALLS_PER_ROW = 2

    def __init__(self, answered: Any) -> None:
        self.answered = answered
        self.dice = random.Random(1)
        self.texts: list[str] = []
        self.answers: dict[str, dict[str, str]] = {}  # The output row that each text has had.

        def restyle(brief: str, text: str) -> Any:
            style = sn.lm_call(brief, model=MODEL)
            prompt = sn.format("{} as {}", text, style)
            return {"style": style, "restyled": sn.lm_call(prompt, model=MODEL)}

        sn.trace(restyle)("", "").save("job.sennit")

    def insert_and_shuffle(self, count: int) -> None:
        self.texts += [f"row {len(self.texts) + i}" for i in range(count)]
        self.dice.shuffle(self.texts)
        with open("in.csv", "w") as file:
            file.write("brief,text\n")
            file.writelines(f"{self.BRIEF},{text}\n" for text in self.texts)

    def run_and_kill(self, new_rows: int) -> None:
        """Kills the job at a random count of answers, well before it could finish."""
        moment = self.answered.value + self.dice.randint(1, new_rows)
        child = start()
        while self.answered.value < moment and child.poll() is None:
            time.sleep(0.002)
        child.kill()
        require(child.wait() < 0, "a run ended before its kill")

    def run_to_end(self) -> Cost:
        """Checks that each row has answers of its own, and the same that it had before."""
        cost = finish()
        with open("out.csv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        require([row["text"] for row in rows] == self.texts, "rows are lost or out of order")
        require(len({row["style"] for row in rows}) == len(rows), "two rows share a sample")
        for row in rows:
            expected = reply_to(f"{row['text']} as {row['style']}")
            require(row["restyled"].startswith(expected), f"{row['text']} has another's answer")
            before = self.answers.setdefault(row["text"], row)
            require(row == before, f"{before} has become {row}")
        return cost

    def stored_count(self) -> int:
        with contextlib.closing(sqlite3.connect("out.csv.journal")) as journal:
            count: int = journal.execute("SELECT count(*) FROM replies").fetchone()[0]
        return count


def soak(rows: int = 100_000, kills: int = 20) -> str:
    """Kills a job again and again under faults. Before each run it inserts and shuffles rows."""
    new_rows = rows * 4 // 5 // kills
    with provider(Behaviour(faults=0.1, samples=True)) as answered:
        job = Soak(answered)
        job.insert_and_shuffle(rows - kills * new_rows)
        job.run_to_end()
        for kill in range(1, kills + 1):
            job.insert_and_shuffle(new_rows)
            job.run_and_kill(new_rows)
            if kill == kills // 2:
                job.run_to_end()
        old_rows = len(job.answers)
        job.run_to_end()

        # Whatever was paid for and not stored was in flight at a kill.
        paid = answered.value
        needed = job.CALLS_PER_ROW * rows
        in_flight = kills * DEFAULT_CONCURRENCY
        require(job.stored_count() == needed, "a stored answer was paid for again")
        require(paid - needed <= in_flight, f"{paid - needed} answers were lost")

        output = Path("out.csv").read_bytes()
        rerun = job.run_to_end()
        require(answered.value == paid, "one more run sent requests")
        require(Path("out.csv").read_bytes() == output, "one more run wrote other bytes")
        return (
            f"all {old_rows} rows that had come out kept their samples; "
            f"{paid - needed} answers were lost over {kills} kills "
            f"(at most {in_flight} were in flight), and no other was paid for twice; "
            f"one more run sent nothing and took {rerun.seconds:.1f} s"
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
            while answered.value == 0 and child.poll() is None:  # It first reads all the rows.
                time.sleep(0.01)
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
