"""The workload that sets the command's replay of a job beside a bare loop, for speed.py."""

import csv
import importlib
import resource
import statistics
import subprocess
import sys
from pathlib import Path

from engine_work import Figures
from loopback import MODEL, Behaviour, provider
from request_work import ask, check, endpoint, prompts

BENCH = Path(__file__).resolve().parent
FLOOR_SOURCES = [BENCH / "replay_floor.c", *(BENCH.parent / "src/base").glob("sha256*.c")]
COMMAND = str(Path(sys.executable).with_name("sennit"))
RUNS = 5


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_to_write(output: Path, command: list[str]) -> float:
    """Returns the CPU seconds in which a command writes a file that is not there yet."""
    output.unlink(missing_ok=True)
    before = children_cpu_seconds()
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return children_cpu_seconds() - before


def build_floor() -> None:
    includes = f"-I{BENCH.parent / 'src'}"
    subprocess.run(["cc", "-O2", includes, *FLOOR_SOURCES, "-lsqlite3", "-o", "floor"], check=True)


def replay_job(name: str, scale: float) -> Figures:
    """Finds the CPU time per row of a finished job that is run again, and that of the bare loop.

    The two take turns on the same files. Each is a whole process, and they write the same bytes.
    """
    sn = importlib.import_module(name)
    rows = prompts(int(100_000 * scale))
    ours = Path("ours.csv")
    bare = Path("bare.csv")
    with provider(Behaviour()) as answered:
        build_floor()
        sn.trace(lambda text: ask(sn, text))("").save("job.sennit")
        Path("in.csv").write_text("".join(f"{line}\n" for line in ["text", *rows]))
        job = [COMMAND, "run", "job.sennit", "in.csv", "-o", ours.name, "--journal", "journal"]
        loop = ["./floor", "in.csv", "journal", bare.name, endpoint(), MODEL]
        cpu_to_write(ours, job)

        our_seconds = []
        bare_seconds = []
        for _ in range(RUNS):
            our_seconds.append(cpu_to_write(ours, job))
            bare_seconds.append(cpu_to_write(bare, loop))

        assert answered.value == len(rows)  # Only the first run reached the provider.
        assert ours.read_bytes() == bare.read_bytes()
        with ours.open(newline="") as file:
            check(name, rows, [row["output"] for row in csv.DictReader(file)])
    return {
        "us": statistics.median(our_seconds) / len(rows) * 1e6,
        "bare_us": statistics.median(bare_seconds) / len(rows) * 1e6,
    }
