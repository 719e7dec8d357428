"""The benchmarks' task: BANKING77's intents, on the small local model.

BANKING77 is PolyAI's (Casanueva et al., 2020; CC BY 4.0). Its folder has train.csv and test.csv,
with the columns text and category.
"""

import csv
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import local_model
import sennit as sn

INTENTS = (
    "card_arrival",
    "exchange_rate",
    "lost_or_stolen_card",
    "pin_blocked",
    "request_refund",
    "terminate_account",
)
PROMPT = "Name the customer's intent."
TRAIN_PER_INTENT = 10
VAL_PER_INTENT = 5
TEST_PER_INTENT = 20
Rows = list[dict[str, str]]


@dataclass
class Task:
    intents: tuple[str, ...]
    train: Rows
    val: Rows
    test: Rows


def _by_intent(path: Path, intents: tuple[str, ...]) -> list[Rows]:
    """Returns a file's rows for each of the intents, in the intents' order."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [[row for row in rows if row["category"] == intent] for intent in intents]


def task(folder: Path, seed: int = 0, intents: tuple[str, ...] = INTENTS) -> Task:
    """Draws training and validation rows by the seed. The test rows are each intent's first."""
    dice = random.Random(seed)
    train: Rows = []
    val: Rows = []
    for rows in _by_intent(folder / "train.csv", intents):
        drawn = dice.sample(rows, TRAIN_PER_INTENT + VAL_PER_INTENT)
        train += drawn[:TRAIN_PER_INTENT]
        val += drawn[TRAIN_PER_INTENT:]
    dice.shuffle(train)

    test: Rows = []
    for rows in _by_intent(folder / "test.csv", intents):
        test += rows[:TEST_PER_INTENT]
    return Task(intents, train, val, test)


def program(intents: tuple[str, ...]) -> sn.IR:
    def triage(text: str) -> Any:
        guide = sn.param("guide", PROMPT)
        messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
        schema = {"intent": sn.Enum(*intents)}
        return sn.lm_schema_call(messages, model=local_model.MODEL, schema=schema, temperature=0)

    return sn.trace(triage)("an example")
