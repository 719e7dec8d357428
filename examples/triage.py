"""Triages support tickets, writes a note on each miss, and pulls the notes back to the prompt.

python examples/triage.py [provider/model]      # without one, a small model on this machine
"""

import contextlib
import csv
import sys
import textwrap
from pathlib import Path
from typing import Any

import local_model
import sennit as sn

INTENTS = ("cancel_order", "payment_problem", "return_item", "track_delivery")
TICKETS = Path(__file__).with_name("tickets.csv")  # model-written and model-labelled


def triage(text: str, model: str) -> Any:
    guide = sn.param("guide", "Name the customer's intent.")
    messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
    return sn.lm_schema_call(
        messages, model=model, schema={"intent": sn.Enum(*INTENTS)}, temperature=0
    )


def main(model: str) -> None:
    with TICKETS.open(newline="", encoding="utf-8") as file:
        tickets = list(csv.DictReader(file))
    ir = sn.trace(lambda text: triage(text, model))("an example")
    forward, backward = sn.vjp(sn.batch(ir), wrt="guide", join="distinct")

    with sn.Runtime() as runtime:
        print(f"Asking {model} about {len(tickets)} tickets...\n", flush=True)
        answers, residuals = forward.call([ticket["text"] for ticket in tickets])
        notes: list[str | None] = []
        for ticket, answer in zip(tickets, answers["intent"], strict=True):
            right = answer == ticket["intent"]
            notes.append(None if right else f"The intent is {ticket['intent']}, not {answer}.")
            shown = textwrap.shorten(ticket["text"], 56)
            print(f"  {'ok  ' if right else 'MISS'}  {answer:<16} {shown}")
        misses = sum(note is not None for note in notes)
        print(f"\n{len(tickets) - misses} of {len(tickets)} right.")

        print(f"Pulling {misses} notes back to the prompt {ir.params['guide']!r}...\n", flush=True)
        feedback = backward.call(residuals, {"intent": notes}, on_error="keep")["guide"]
        for paragraph in (feedback or "(nothing arrived)").split("\n\n"):
            shown = textwrap.shorten(paragraph, 300)
            print(textwrap.fill(shown, 80, initial_indent="  > ", subsequent_indent="    "))
    print(f"\n{runtime.stats['calls']} calls: one for each ticket, and one for each note.")


if __name__ == "__main__":
    try:
        with contextlib.nullcontext(sys.argv[1]) if sys.argv[1:] else local_model.serve() as chosen:
            main(chosen)
        if not sys.argv[1:]:
            print("So small a model writes weak notes. For better: make demo MODEL=provider/name")
    except (sn.Error, RuntimeError) as error:
        sys.exit(f"triage: {error}")
