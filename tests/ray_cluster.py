"""Runs a job on a local Ray of two workers, kills one in mid-run, and prints what happened.

test_ray.py starts it in a network namespace that has nothing but loopback.
"""

import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import ray
import sennit as sn
from stand_in import Says, StandIn, prompt_of

ROWS = [{"id": i, "text": f"row {i}"} for i in range(120)]


def program():
    """Returns a program of two calls, whose tool leaves a file named for each worker's pid."""

    @sn.tool(journal=False)
    def sign_in(text: str) -> str:
        Path(os.environ["WORKERS"], str(os.getpid())).touch()
        return text

    def shout(text):
        first = sn.lm_call(sign_in(text), model="openai/m")
        return {"loud": sn.lm_call(first + "!", model="openai/m"), "parts": first.split(" ")}

    return sn.trace(shout)("")


def main():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    workers = Path(os.environ.setdefault("WORKERS", os.path.abspath("workers")))
    workers.mkdir()
    first_kill = threading.Lock()

    def reply(body):
        time.sleep(0.05)
        prompt = prompt_of(body)
        # The lock is never released, so only the first request for this row kills a worker.
        if prompt == "ROW 50!" and first_kill.acquire(blocking=False):
            worker_pid = int(min(workers.iterdir()).name)
            os.kill(worker_pid, signal.SIGKILL)
        if prompt == "row 7":
            return Says(refusal="no")
        return prompt.upper()

    with StandIn(reply) as server, tempfile.TemporaryDirectory() as scratch:
        ray.init(
            "local",
            num_cpus=3,
            include_dashboard=False,
            object_store_memory=2**27,
            _temp_dir=scratch,
        )
        dataset = ray.data.from_items(ROWS, override_num_blocks=6)
        job = sn.ray.run(program, dataset, workers=2, journals="journals", concurrency=4)
        rows = sorted(job.take_all(), key=lambda row: row["id"])
        ray.shutdown()
        seen = {
            "rows": rows,
            "requests": len(server.requests),
            "peak": server.peak,
            "processes": len(list(workers.iterdir())),
            "killed": first_kill.locked(),
        }
        # The same job without Ray comes last, so that the figures above do not count it.
        seen["alone"] = sn.run(program(), ROWS, journal=None, progress=False)
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main()
