"""Tunes one prompt with sennit and with DSPy, in at most 200 calls each, and scores held-out rows.

make bench-optimisers BANKING77=path/to/folder

Each finished run is kept in build/optimisers.jsonl, so that a second start goes on from there.
"""

import argparse
import json
import logging
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import banking77
import local_model
import sennit as sn
from banking77 import Rows, Task

BUDGET = 200
Figures = dict[str, float]


def with_sennit(task: Task, seed: int, moves: list[str] | None = None) -> Figures:
    ir = banking77.program(task.intents)
    with tempfile.TemporaryDirectory() as folder, sn.Runtime(journal=f"{folder}/j") as runtime:
        began = time.monotonic()
        if moves != []:
            settings: dict[str, Any] = {"max_calls": BUDGET, "seed": seed, "moves": moves}
            ir = sn.optimize(ir, task.train, val=task.val, label="category", **settings).program
        stats, tuned = runtime.stats, time.monotonic()
        accuracy = sn.evaluate(ir, task.test, label="category").score
    return {
        "accuracy": accuracy,
        "calls": stats["calls"],
        "tokens": stats["input_tokens"] + stats["output_tokens"],
        "seconds": tuned - began,
        "test_seconds": time.monotonic() - tuned,
    }


def with_dspy(task: Task, seed: int, optimiser: str, **settings: Any) -> Figures:
    import dspy
    import dspy_peer

    def examples(rows: Rows) -> list[Any]:
        return [
            dspy.Example(text=r["text"], intent=r["category"]).with_inputs("text") for r in rows
        ]

    def right(gold: Any, answer: Any, *_: Any) -> bool:
        return bool(answer.intent.strip().lower() == gold.intent.lower())

    def with_note(gold: Any, answer: Any, *_: Any) -> Any:
        note = "Right." if right(gold, answer) else f"The intent is {gold.intent}."
        return dspy.Prediction(score=float(right(gold, answer)), feedback=note)

    logging.disable(logging.ERROR)
    lm = dspy_peer.connect(local_model.MODEL, temperature=0, cache=False)
    program, train = dspy_peer.classifier(banking77.PROMPT, task.intents), examples(task.train)
    began = time.monotonic()
    if optimiser == "GEPA":  # it overshoots its budget by up to a round, and proposals are extra
        gepa = dspy.GEPA(
            lambda gold, answer, trace=None, name=None, part=None: with_note(gold, answer),
            max_metric_calls=BUDGET * 3 // 4,
            reflection_lm=lm,
            num_threads=1,
            seed=seed,
        )
        program = gepa.compile(program, trainset=train, valset=examples(task.val))
    elif optimiser == "BootstrapFewShot":
        program = dspy.BootstrapFewShot(metric=right).compile(program, trainset=train)
    else:
        program = dspy.LabeledFewShot(**settings).compile(program, trainset=train)
    spent, tuned = [entry["usage"]["total_tokens"] for entry in lm.history], time.monotonic()
    score = dspy.Evaluate(devset=examples(task.test), metric=right, num_threads=2, max_errors=999)
    return {
        "accuracy": score(program).score / 100,
        "calls": len(spent),
        "tokens": sum(spent),
        "seconds": tuned - began,
        "test_seconds": time.monotonic() - tuned,
    }


RUNS: dict[str, tuple[Callable[[Task, int], Figures], int]] = {  # and how many seeds
    "the prompt as given": (partial(with_sennit, moves=[]), 1),
    "sennit": (with_sennit, 3),
    "sennit, examples alone": (partial(with_sennit, moves=["examples"]), 1),
    "sennit, rewrites alone": (partial(with_sennit, moves=["rewrite"]), 1),
    "DSPy LabeledFewShot, k=12": (partial(with_dspy, optimiser="LabeledFewShot", k=12), 3),
    "DSPy LabeledFewShot, k=60": (partial(with_dspy, optimiser="LabeledFewShot", k=60), 3),
    "DSPy BootstrapFewShot": (partial(with_dspy, optimiser="BootstrapFewShot"), 3),
    "DSPy GEPA": (partial(with_dspy, optimiser="GEPA"), 1),
}


def print_table(done: list[dict[str, Any]]) -> None:
    print("| | right on 120 held-out rows | by seed | calls | tokens | tuning | test rows/s |")
    print("|---" * 7 + "|")
    for name in RUNS:
        if runs := [run for run in done if run["name"] == name]:
            mean = {key: sum(run[key] for run in runs) / len(runs) for key in list(runs[0])[2:]}
            seeds = ", ".join(f"{run['accuracy']:.0%}" for run in runs) if runs[1:] else ""
            print(
                f"| {name} | {mean['accuracy']:.1%} | {seeds} | {mean['calls']:.0f} | "
                f"{mean['tokens']:,.0f} | {mean['seconds']:.0f} s | "
                f"{120 / mean['test_seconds']:.2f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="BANKING77's")
    parser.add_argument("--only", default="", help="the runs whose names have this text")
    parser.add_argument("--intents", nargs=6, default=banking77.INTENTS)
    parser.add_argument("--results", type=Path, default=Path("build/optimisers.jsonl"))
    given = parser.parse_args()
    given.results.parent.mkdir(exist_ok=True)
    given.results.touch()
    done = [json.loads(line) for line in given.results.read_text().splitlines()]
    for name, (run, seeds) in RUNS.items():
        for seed in range(seeds if given.only in name else 0):
            if not any((earlier["name"], earlier["seed"]) == (name, seed) for earlier in done):
                with local_model.serve():  # a new server, so that no run finds a warm cache
                    figures = run(banking77.task(given.folder, seed, tuple(given.intents)), seed)
                done.append({"name": name, "seed": seed} | figures)
                with given.results.open("a") as file:
                    print(json.dumps(done[-1]), file=file)
    print_table(done)


if __name__ == "__main__":
    main()
