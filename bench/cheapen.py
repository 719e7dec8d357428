"""Measures the dear calls that sn.cheapen saves, and how fast its classifier is.

    PYTHONPATH=examples python bench/cheapen.py FOLDER ... [--bargain PYTHON]
    python bench/cheapen.py --small    # on made-up rows, to see that it still runs

A folder has train.csv and test.csv, with the columns text and category. A server on loopback plays
the dear model, and answers with each text's category. docs/accuracy.md has the results.
"""

import argparse
import csv
import itertools
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import cheapen_tasks
import encoder
import loopback
import numpy as np
import sennit as sn
from cheapen_tasks import AGREE, CONFIDENCE, Outcome, Task

NGRAMS = "n-grams"
MINILM = "MiniLM"
METHODS = ("sennit", "baseline", "BARGAIN")
TIMED_ROWS = 200_000
# With this many times the calls, the classifier is fitted to more than 3,000 rows.
TIMED_CALLS_FACTOR = 1.4

#: Takes a task, whether to use embeddings, and a seed.
Method = Callable[[Task, bool, int], Outcome]


# ---- sennit ----


def dear_program(task: Task) -> sn.IR:
    schema = {"answer": sn.Enum(*sorted(set(task.labels.values())))}

    def label(text: str) -> Any:
        messages = [
            {"role": "system", "content": "Label the text."},
            {"role": "user", "content": text},
        ]
        return sn.lm_schema_call(messages, model=loopback.MODEL, schema=schema)

    return sn.trace(label)("an example")


def rows_of(texts: list[str]) -> list[dict[str, str]]:
    return [{"text": text} for text in texts]


def cheapened(task: Task, seed: int, embedder: str | None = None) -> sn.Cheapening:
    return sn.cheapen(
        dear_program(task),
        rows_of(task.train),
        agree=AGREE,
        confidence=CONFIDENCE,
        max_calls=task.calls,
        embedder=embedder,
        seed=seed,
        progress=False,
    )


@contextmanager
def served(task: Task, embeds: bool) -> Iterator[Any]:
    """Runs the block with the task's models, and no journal. Yields the count of dear calls."""
    with (
        loopback.provider(loopback.Behaviour(labels=task.labels)) as answered,
        encoder.serve(port=0) if embeds else nullcontext() as models,
        sn.Runtime(models=models),
    ):
        yield answered


def with_sennit(task: Task, embeds: bool, seed: int) -> Outcome:
    """The server counts the dear calls. The audit is off, to measure the stand-in alone."""
    with served(task, embeds) as answered:
        cheap = cheapened(task, seed, encoder.MINILM.model if embeds else None)
        spent = answered.value
        if spent > task.calls:
            sys.exit(f"sennit made {spent} calls, and was allowed {task.calls}")
        if embeds and "embeddings" not in cheap.steps[0]["stand_ins"]:
            print(f"with seed {seed}, sennit has not used the embeddings:\n{cheap}")
        results = sn.run(cheap.program, rows_of(task.test), audit=0, progress=False)
        return task.outcome([row["answer"] for row in results], paid=answered.value - spent)


# ---- Speed ----


def seconds_of_command(*arguments: str) -> float:
    """Runs the sennit command, and returns its CPU time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [str(Path(sys.executable).with_name("sennit")), *arguments]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime) - (before.ru_utime + before.ru_stime)


def write_texts(path: str, texts: list[str], count: int) -> None:
    """Writes so many rows, going round the texts."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, ["text"])
        writer.writeheader()
        writer.writerows(itertools.islice(itertools.cycle(rows_of(texts)), count))


def print_speed(task: Task, timed_rows: int) -> None:
    """Times all of sn.cheapen, and then the command on rows that the stand-in answers."""
    with served(task, embeds=False):
        started = time.process_time()
        cheap = cheapened(replace(task, calls=round(task.calls * TIMED_CALLS_FACTOR)), seed=0)
        seconds = time.process_time() - started
        print(f"sn.cheapen with {cheap.learning_rows:,} rows to learn from: {seconds:.1f} s of CPU")

        cheap.program.save("cheap.sennit")
        print(f"the saved program: {Path('cheap.sennit').stat().st_size / 1000:,.0f} kB")
        results = sn.run(cheap.marked, rows_of(task.test), audit=0, progress=False)
        write_texts("easy.csv", [row["text"] for row in results if row["stand_in"]], timed_rows)
        seconds = seconds_of_command(
            "run", "cheap.sennit", "easy.csv", "-o", "out.csv", "--audit", "0"
        )
        print(f"sennit run: {timed_rows / seconds:,.0f} rows for each second of CPU")


# ---- The table ----


def embed_all(task: Task, store: Path) -> None:
    """Makes each text's vector known to the encoder's server, and keeps them for the next time."""
    if store.exists():
        stored = np.load(store)
        encoder.known_vectors(encoder.MINILM).update(
            zip(stored["texts"].tolist(), stored["vectors"], strict=True)
        )
    texts = list(task.labels)
    vectors = encoder.embed_once(texts)
    store.parent.mkdir(parents=True, exist_ok=True)
    np.savez(store, texts=texts, vectors=vectors)


def method_named(name: str, bargain_python: Path | None) -> Method:
    if name == "sennit":
        return with_sennit
    import cheapen_peers

    if name == "baseline":
        return cheapen_peers.baseline
    if bargain_python is None:
        sys.exit("BARGAIN needs --bargain; or else leave it out of --methods")
    return partial(cheapen_peers.bargain, bargain_python)


def describe(outcomes: list[Outcome]) -> str:
    saved = [outcome.saved for outcome in outcomes]
    agreement = [outcome.agreement for outcome in outcomes]
    return (
        f"{mean(saved):.1%} saved ({min(saved):.1%} to {max(saved):.1%}), "
        f"{mean(agreement):.1%} agree (at least {min(agreement):.1%})"
    )


def print_savings(task: Task, given: argparse.Namespace) -> None:
    methods = {name: method_named(name, given.bargain) for name in given.methods}
    tasks = [task.mixed(seed) if given.mix else task for seed in range(given.seeds)]
    for stand_in, (name, method) in itertools.product(given.stand_ins, methods.items()):
        outcomes = [method(dealt, stand_in == MINILM, seed) for seed, dealt in enumerate(tasks)]
        print(f"{stand_in}, {name}: {describe(outcomes)}", flush=True)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--small", action="store_true", help="one short run, with no data set")
    parser.add_argument("--mix", action="store_true", help="pool the two files, and split anew")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument(
        "--stand-ins", nargs="+", choices=(NGRAMS, MINILM), default=(NGRAMS, MINILM)
    )
    parser.add_argument("--bargain", type=Path, metavar="PYTHON", help="one that has BARGAIN")
    parser.add_argument(
        "--keep", type=Path, default=Path("build", "cheapen"), metavar="FOLDER", help="for vectors"
    )
    given = parser.parse_args()
    if not given.folders and not given.small:
        parser.error("name a data set's folder, or give --small")
    return given


def main() -> None:
    given = arguments()
    if given.small:
        task = cheapen_tasks.made_up()
        print(describe([with_sennit(task, embeds=False, seed=0)]))
        print_speed(task, timed_rows=1000)
        return

    for folder in given.folders:
        print(f"{folder.name}:", flush=True)
        task = cheapen_tasks.load(folder)
        if MINILM in given.stand_ins:
            embed_all(task, given.keep / f"{folder.name}.npz")
        print_savings(task, given)
        if "sennit" in given.methods:
            print_speed(task, TIMED_ROWS)


if __name__ == "__main__":
    main()
