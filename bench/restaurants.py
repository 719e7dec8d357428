"""Scores examples/bookings.py on SmolLM3-3B, beside two baselines that use no model.

PYTHONPATH=examples python bench/restaurants.py FOLDER [ROWS]

RESTAURANTS-8K is PolyAI's (Coope et al., 2020; CC BY 4.0). The folder has train.csv and test.csv,
with the columns text, requested, and one for each slot, which has the words that fill it.
"""

import argparse
import csv
import json
import random
import re
from collections import defaultdict
from pathlib import Path

import bookings
import local_model
import sennit as sn

SLOTS = tuple(bookings.Booking.model_fields)
SEED = 0
EXAMPLES_PER_SLOT = 2
JOURNAL = "restaurants.journal"
Row = dict[str, str]


def shuffled_rows(path: Path) -> list[Row]:
    """A larger sample starts with the smaller one, so the journal serves both."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    random.Random(SEED).shuffle(rows)
    return rows


def words_of(row: Row, slot: str) -> str:
    """The labels keep a final full stop in some rows and not in others, so it does not count."""
    return (row.get(slot) or "").strip().removesuffix(".")


# ---- The model ----


def worked_examples(train: list[Row]) -> list[dict[str, str]]:
    """Returns the turns for some training rows that fill each slot, and as many that fill none."""
    chosen = [row for row in train if not any(row[slot] for slot in SLOTS)][:EXAMPLES_PER_SLOT]
    for slot in SLOTS:
        chosen += [row for row in train if row[slot] and row not in chosen][:EXAMPLES_PER_SLOT]

    turns = []
    for row in sorted(chosen, key=train.index):
        answer = {slot: words_of(row, slot) or None for slot in SLOTS}
        turn = f"We asked for: {row['requested'] or 'nothing'}\nCustomer: {row['text']}"
        turns.append({"role": "user", "content": turn})
        turns.append({"role": "assistant", "content": json.dumps(answer, separators=(",", ":"))})
    return turns


def ask_model(model: str, train: list[Row], test: list[Row]) -> tuple[list[Row], list[list[Row]]]:
    """Returns each row's result, which has no slots if it failed, and all the answers for it."""
    answers = defaultdict(list)

    def keep_answer(call: sn.Call) -> None:
        if call.error is None and call.reply is not None:
            answers[call.row].append(json.loads(call.reply["text"]))

    ir = sn.trace(lambda text, requested: bookings.read_booking(text, requested, model))("", "")
    ir = ir.with_params(call_1_examples=worked_examples(train))
    inputs = [{"text": row["text"], "requested": row["requested"]} for row in test]
    results = sn.run(ir, inputs, journal=JOURNAL, concurrency=1, on_call=keep_answer)
    return results, [answers[i] for i in range(len(test))]


# ---- The baseline ----


def pattern_for(slot: str, train: list[Row]) -> re.Pattern[str]:
    """Matches the slot's training labels, the longest first, with any digits in place of theirs."""
    labels = {words_of(row, slot) for row in train}
    phrases = [label for label in labels if label and not label.isdigit()]
    phrases.sort(key=lambda phrase: (-len(phrase), phrase))
    shapes = [re.sub(r"\d+", r"\\d+", re.escape(phrase)) for phrase in phrases]
    return re.compile(rf"\b(?:{'|'.join(shapes)})\b", re.IGNORECASE)


def look_up(row: Row, patterns: dict[str, re.Pattern[str]]) -> Row:
    """Finds known phrases. A number that is left, or a pair of capitalised words, is guessed at."""
    found = {}
    rest = row["text"]
    for slot, pattern in patterns.items():
        if match := pattern.search(rest):
            found[slot] = match[0]
            rest = rest.replace(match[0], "")
    if number := re.search(r"\b\d+\b", rest):
        found.setdefault("time" if row["requested"] == "time" else "people", number[0])
    if name := re.search(r"\b([A-Z][a-z]+) ([A-Z][a-z]+)\b", rest):
        found["first_name"], found["last_name"] = name.groups()
    return found


# ---- Scores ----


def is_right(guess: Row, row: Row) -> bool:
    return all(words_of(guess, slot) == words_of(row, slot) for slot in SLOTS)


def scores(guesses: list[Row], test: list[Row], slots: tuple[str, ...]) -> str:
    """Returns the precision, recall and F1 over the filled slots, in percent."""
    right = given = wanted = 0
    for guess, row in zip(guesses, test, strict=True):
        for slot in slots:
            words, label = words_of(guess, slot), words_of(row, slot)
            given += bool(words)
            wanted += bool(label)
            right += bool(label) and words == label
    shares = (right / max(given, 1), right / max(wanted, 1), 2 * right / max(given + wanted, 1))
    return " / ".join(f"{100 * share:.0f}" for share in shares)


def print_scores(methods: dict[str, list[Row]], test: list[Row]) -> None:
    def print_line(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|")

    print_line("precision / recall / F1", "labels", *methods)
    for name, slots in ({slot: (slot,) for slot in SLOTS} | {"all slots": SLOTS}).items():
        labels = sum(bool(row[slot]) for row in test for slot in slots)
        print_line(name, labels, *(scores(guesses, test, slots) for guesses in methods.values()))
    whole_rows = [sum(map(is_right, guesses, test)) for guesses in methods.values()]
    print_line("rows wholly right", len(test), *whole_rows)


def print_rejections(results: list[Row], answers: list[list[Row]], test: list[Row]) -> None:
    asked_again = [i for i, given in enumerate(answers) if len(given) > 1]
    mended = [i for i in asked_again if not results[i]["error"]]
    sent_back = sum(len(answers[i]) - 1 for i in asked_again)
    right = sum(is_right(results[i], test[i]) for i in mended)
    failed = sum(bool(result["error"]) for result in results)
    print(f"Answers sent back: {sent_back}, in {len(asked_again)} rows.")
    print(f"Rows then accepted: {len(mended)}, of which {right} wholly right. Failed: {failed}.")


def main(folder: Path, count: int, model: str) -> None:
    train = shuffled_rows(folder / "train.csv")
    test = shuffled_rows(folder / "test.csv")[:count]
    patterns = {slot: pattern_for(slot, train) for slot in SLOTS}
    results, answers = ask_model(model, train, test)
    methods: dict[str, list[dict[str, str]]] = {
        "with validators": results,
        "first answers": [given[0] if given else {} for given in answers],
        "look-up": [look_up(row, patterns) for row in test],
        "always empty": [{} for _ in test],
    }
    print_scores(methods, test)
    print_rejections(results, answers, test)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Scores the extraction of table bookings.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", type=int, nargs="?", default=100)
    arguments = parser.parse_args()
    with local_model.serve(large=True) as served:
        main(arguments.folder, arguments.rows, served)
