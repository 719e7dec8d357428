"""Labels 120 test rows of BANKING77 with `sennit run`, on the small local model.

PYTHONPATH=examples python bench/banking77.py path/to/test.csv

BANKING77 is PolyAI's (Casanueva et al., 2020; CC BY 4.0). It has the columns text and category.
"""

import contextlib
import csv
import subprocess
import sys
import tempfile
import time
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
COMMAND = str(Path(sys.executable).with_name("sennit"))


def triage(text: str) -> Any:
    guide = sn.param("guide", "Name the customer's intent.")
    messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
    return sn.lm_schema_call(
        messages, model=local_model.MODEL, schema={"intent": sn.Enum(*INTENTS)}, temperature=0
    )


def main(source: Path) -> None:
    with source.open(newline="", encoding="utf-8") as file:
        every = list(csv.DictReader(file))
    rows = [row for intent in INTENTS for row in [r for r in every if r["category"] == intent][:20]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), local_model.serve():
        with open("in.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(
                [("text", "category"), *((r["text"], r["category"]) for r in rows)]
            )
        sn.trace(triage)("an example").save("triage.sennit")
        began = time.monotonic()
        subprocess.run([COMMAND, "run", "triage.sennit", "in.csv", "-o", "out.csv"], check=True)
        seconds = time.monotonic() - began
        with open("out.csv", newline="", encoding="utf-8") as file:
            right = sum(row["intent"] == row["category"] for row in csv.DictReader(file))
    print(f"{right} of {len(rows)} right ({right / len(rows):.0%}) in {seconds:.0f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
