"""A job of two steps through a batch endpoint, which is killed at every stage.

The suite runs it small. To run it whole: `PYTHONPATH=tests python tests/batch_trial.py 10000`.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import sennit as sn
from stand_in import Http, prompt_of
from stand_in_batches import DROP, BatchStandIn
from stand_in_replies import Body

MOMENTS = ("upload", "submitted", "poll", "download", "list")
MODELS = ("openai/gpt-5.4-mini", "openai/responses/gpt-5.4-mini", "anthropic/claude-haiku-4-5")
COMMAND = shutil.which("sennit", path=Path(sys.executable).parent) or "sennit"


def two_steps(model: str) -> sn.IR:
    def program(text: str) -> str:
        first = sn.lm_call([{"role": "user", "content": sn.format("1:{}", text)}], model=model)
        return sn.lm_call([{"role": "user", "content": sn.format("2:{}", first)}], model=model)

    return sn.trace(program)("x")


def run_until(server: BatchStandIn, moment: str, command: list[str]) -> None:
    """Runs a command, and kills it at a moment of the server's."""
    started: list[subprocess.Popen[bytes]] = []

    def kill() -> Http:
        while not started:
            time.sleep(0.01)
        started[0].kill()
        started[0].wait()
        return DROP

    server.at[moment] = kill
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        started.append(process)
        _, said = process.communicate()
    assert moment not in server.at, said


def trial(model: str, row_count: int, folder: Path) -> list[int]:
    """Checks the output and the bill, and returns the size of each batch."""
    two_steps(model).save(folder / "program.sn")
    rows = (json.dumps({"text": f'row "{i}" é\n'}) + "\n" for i in range(row_count))
    (folder / "rows.jsonl").write_text("".join(rows))
    run = [COMMAND, "run", str(folder / "program.sn"), str(folder / "rows.jsonl"), "-o"]
    in_batches = [*run, str(folder / "batched.jsonl"), "--batch-api"]
    expired: list[str] = []

    def expires(body: Body) -> bool:
        prompt = prompt_of(body)
        if not prompt.startswith("1:") or '7"' not in prompt or prompt in expired:
            return False
        expired.append(prompt)
        return True

    with BatchStandIn(lambda body: prompt_of(body).upper()) as server:
        server.expires = expires
        # The last kill is between the steps. A short time-out shortens the search for the batch
        # whose upload was cut off.
        for moment in MOMENTS[:-1]:
            run_until(server, moment, [*in_batches, "--timeout", str(1 + row_count / 1000)])
        run_until(server, MOMENTS[-1], in_batches)
        for moment in MOMENTS[1:-1]:
            run_until(server, moment, in_batches)
        subprocess.run(in_batches, check=True, capture_output=True)

        assert not server.requests
        times_billed = Counter(map(prompt_of, server.billed))
        assert len(times_billed) == 2 * row_count and set(times_billed.values()) == {1}
        assert expired and sum(server.sizes) == 2 * row_count + len(expired)
        subprocess.run([*run, str(folder / "direct.jsonl")], check=True, capture_output=True)

    assert (folder / "batched.jsonl").read_bytes() == (folder / "direct.jsonl").read_bytes()
    return server.sizes


if __name__ == "__main__":
    for each in MODELS:
        with tempfile.TemporaryDirectory() as scratch:
            start = time.monotonic()
            sizes = trial(each, int(sys.argv[1]), Path(scratch))
            print(f"{each}: batches of {sizes} in {time.monotonic() - start:.0f} s", flush=True)
