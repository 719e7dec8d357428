"""Triages support tickets, pulls notes on its misses back to the prompt, and tunes the program.

python examples/triage.py [provider/model]      # without one, a small model on this machine

It writes to the folder demo. The tickets are model-written and model-labelled.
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
TICKETS, HELD_OUT = (Path(__file__).with_name(name) for name in ("tickets.csv", "held_out.csv"))


def triage(text: str, model: str) -> Any:
    guide = sn.param("guide", "Name the customer's intent.")
    messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
    return sn.lm_schema_call(
        messages, model=model, schema={"intent": sn.Enum(*INTENTS)}, temperature=0
    )


def show_feedback(ir: sn.IR) -> None:
    with TICKETS.open(newline="", encoding="utf-8") as file:
        tickets = list(csv.DictReader(file))[:8]
    forward, backward = sn.vjp(sn.batch(ir), wrt="guide", join="distinct")
    answers, residuals = forward.call([ticket["text"] for ticket in tickets])
    notes: list[str | None] = []
    for ticket, answer in zip(tickets, answers["intent"], strict=True):
        right = answer == ticket["intent"]
        notes.append(None if right else f"The intent is {ticket['intent']}, not {answer}.")
        print(
            f"  {'ok  ' if right else 'MISS'}  {answer:<16} {textwrap.shorten(ticket['text'], 56)}"
        )
    print(f"\nA note on each miss goes back to the prompt {ir.params['guide']!r}:\n", flush=True)
    feedback = backward.call(residuals, {"intent": notes}, on_error="keep")["guide"]
    for paragraph in (feedback or "(nothing arrived)").split("\n\n")[:3]:
        shown = textwrap.shorten(paragraph, 230)
        print(textwrap.fill(shown, 80, initial_indent="  > ", subsequent_indent="    "))


def main(model: str) -> None:
    ir = sn.trace(lambda text: triage(text, model))("an example")
    folder = Path("demo").absolute()
    folder.mkdir(exist_ok=True)
    with sn.Runtime(journal=folder / "triage.journal"):
        print(f"Asking {model} about some tickets...\n", flush=True)
        show_feedback(ir)
        print("\nTuning the program in at most 70 calls...\n", flush=True)
        tuned = sn.optimize(ir, TICKETS, label="intent", max_calls=70).program
        print("\nScoring both programs on other tickets...", flush=True)
        after = sn.evaluate(tuned, HELD_OUT, label="intent", against=ir)
    tuned.save(folder / "triage.sennit")
    sn.report(folder / "triage.journal", folder / "report.html")
    assert after.against and after.comparison
    noise = ", which is within noise" if after.comparison["within_noise"] else ""
    scores = f"{after.against.score:.0%} right before, {after.score:.0%} after"
    print(f"\nOn {len(after.scores)} held-out tickets: {scores}{noise}.")
    print(f"The tuned program: {folder / 'triage.sennit'}\nThe report: {folder / 'report.html'}")


if __name__ == "__main__":
    try:
        with contextlib.nullcontext(sys.argv[1]) if sys.argv[1:] else local_model.serve() as chosen:
            main(chosen)
    except (sn.Error, RuntimeError) as error:
        sys.exit(f"triage: {error}")
