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
from typing import Any, NamedTuple

import banking77
import local_model
import sennit as sn
from banking77 import Rows, Task

BUDGET = 200
TEST_ROWS = len(banking77.INTENTS) * banking77.TEST_PER_INTENT
Figures = dict[str, float]


def with_sennit(task: Task, seed: int, moves: list[str] | None = None) -> Figures:
    """Tunes with these moves, and scores. None means the default moves, and [] no tuning."""
    ir = banking77.program(task.intents)
    with tempfile.TemporaryDirectory() as folder, sn.Runtime(journal=f"{folder}/j") as runtime:
        began = time.monotonic()
        if moves != []:
            settings: dict[str, Any] = {"max_calls": BUDGET, "seed": seed, "moves": moves}
            ir = sn.optimize(ir, task.train, val=task.val, label="category", **settings).program
        stats = runtime.stats
        tuned = time.monotonic()
        accuracy = sn.evaluate(ir, task.test, label="category").score
    return {
        "accuracy": accuracy,
        "calls": stats["calls"],
        "tokens": stats["input_tokens"] + stats["output_tokens"],
        "seconds": tuned - began,
        "test_seconds": time.monotonic() - tuned,
    }


def with_dspy(task: Task, seed: int, optimiser: str, **settings: Any) -> Figures:
    """Tunes with the named optimiser of DSPy's, and scores."""
    import dspy
    import dspy_peer

    def examples(rows: Rows) -> list[Any]:
        return [
            dspy.Example(text=row["text"], intent=row["category"]).with_inputs("text")
            for row in rows
        ]

    def right(gold: Any, answer: Any, *_: Any) -> bool:
        return bool(answer.intent.strip().lower() == gold.intent.lower())

    def with_note(gold: Any, answer: Any, *_: Any) -> Any:
        note = "Right." if right(gold, answer) else f"The intent is {gold.intent}."
        return dspy.Prediction(score=float(right(gold, answer)), feedback=note)

    logging.disable(logging.ERROR)
    lm = dspy_peer.connect(local_model.MODEL, temperature=0, cache=False)
    program = dspy_peer.classifier(banking77.PROMPT, task.intents)
    train = examples(task.train)
    began = time.monotonic()
    if optimiser == "GEPA":
        # GEPA overshoots its budget by up to a round, and does not count its proposals.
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
    tokens_by_call = [entry["usage"]["total_tokens"] for entry in lm.history]
    tuned = time.monotonic()
    score = dspy.Evaluate(devset=examples(task.test), metric=right, num_threads=2, max_errors=999)
    return {
        "accuracy": score(program).score / 100,
        "calls": len(tokens_by_call),
        "tokens": sum(tokens_by_call),
        "seconds": tuned - began,
        "test_seconds": time.monotonic() - tuned,
    }


class Method(NamedTuple):
    """A way to tune, and how many seeds to try it with."""

    run: Callable[[Task, int], Figures]
    seeds: int


METHODS = {
    "the prompt as given": Method(partial(with_sennit, moves=[]), seeds=1),
    "sennit": Method(with_sennit, seeds=3),
    "sennit, examples alone": Method(partial(with_sennit, moves=["examples"]), seeds=1),
    "sennit, rewrites alone": Method(partial(with_sennit, moves=["rewrite"]), seeds=1),
    "DSPy LabeledFewShot, k=12": Method(
        partial(with_dspy, optimiser="LabeledFewShot", k=12), seeds=3
    ),
    "DSPy LabeledFewShot, k=60": Method(
        partial(with_dspy, optimiser="LabeledFewShot", k=60), seeds=3
    ),
    "DSPy BootstrapFewShot": Method(partial(with_dspy, optimiser="BootstrapFewShot"), seeds=3),
    "DSPy GEPA": Method(partial(with_dspy, optimiser="GEPA"), seeds=1),
}


def table_line(name: str, runs: list[dict[str, Any]]) -> str:
    """Returns a method's line of the table, with the means over its runs."""

    def mean(key: str) -> float:
        total: float = sum(run[key] for run in runs)
        return total / len(runs)

    by_seed = ""
    if len(runs) > 1:
        by_seed = ", ".join(f"{run['accuracy']:.0%}" for run in runs)
    cells = [
        name,
        f"{mean('accuracy'):.1%}",
        by_seed,
        f"{mean('calls'):.0f}",
        f"{mean('tokens'):,.0f}",
        f"{mean('seconds'):.0f} s",
        f"{TEST_ROWS / mean('test_seconds'):.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def print_table(done: list[dict[str, Any]]) -> None:
    accuracy = f"right on {TEST_ROWS} held-out rows"
    print(f"| | {accuracy} | by seed | calls | tokens | tuning | test rows/s |")
    print("|---" * 7 + "|")
    for name in METHODS:
        runs = [run for run in done if run["name"] == name]
        if runs:
            print(table_line(name, runs))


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
    already_run = {(run["name"], run["seed"]) for run in done}

    for name, method in METHODS.items():
        if given.only not in name:
            continue
        for seed in range(method.seeds):
            if (name, seed) in already_run:
                continue
            # Each run has a new server, so that none finds a warm cache.
            with local_model.serve():
                task = banking77.task(given.folder, seed, tuple(given.intents))
                figures = method.run(task, seed)
            result = {"name": name, "seed": seed} | figures
            done.append(result)
            with given.results.open("a") as file:
                print(json.dumps(result), file=file)
    print_table(done)


if __name__ == "__main__":
    main()
