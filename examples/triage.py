"""Triages support tickets, pulls notes on its misses back to the prompt, and tunes the program.

python examples/triage.py [provider/model]      # without one, a small model on this machine

It writes to the folder demo. The tickets are model-written and model-labelled.
"""

import csv
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import local_model
import sennit as sn

TICKETS = Path(__file__).with_name("tickets.csv")
HELD_OUT = Path(__file__).with_name("held_out.csv")
JOURNAL = Path("demo/triage.journal")
TUNED_PROGRAM = Path("demo/triage.sennit")
REPORT = Path("demo/report.html")

TICKETS_SHOWN = 8
MISSES_SHOWN = 2
VALIDATION_TICKETS = 12
LINE_WIDTH = 79

# What the help desk means by each intent. The program is not told.
MEANINGS = {
    "cancel_order": "asks to stop an order before it comes",
    "payment_problem": "questions a charge, a bill or a payment",
    "return_item": "asks to send back what has come",
    "track_delivery": "asks where an order is or when it will come",
}

Row = dict[str, str]


@dataclass
class Ticket:
    intent: Literal["cancel_order", "payment_problem", "return_item", "track_delivery"]


@sn.program
def triage(text: str, model: str) -> Ticket:
    """The program. Its prompt is a parameter, so feedback can reach it and tuning can change it."""
    guide = sn.param("guide", "Name the customer's intent.")
    return sn.lm_call(
        text, instructions=guide, model=model, schema=Ticket, temperature=0, name="sorter"
    )


def read_tickets() -> list[Row]:
    with TICKETS.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def say(paragraph: str) -> None:
    print(f"\n{textwrap.fill(paragraph, LINE_WIDTH)}\n", flush=True)


def quote(label: str, text: str, max_lines: int = 1) -> None:
    """Prints the start of a text beside a label."""
    margin = f"  {label} "
    for line in textwrap.wrap(text, LINE_WIDTH - len(margin), max_lines=max_lines):
        print(margin + line, flush=True)
        margin = " " * len(margin)


def answer(ir: sn.IR, tickets: list[Row]) -> list[Row]:
    """Prints the answer to each ticket as it comes. Returns the tickets that were missed."""
    misses = []
    for ticket in tickets:
        intent = ir.call(ticket["text"]).intent
        is_right = intent == ticket["intent"]
        verdict = "ok" if is_right else "MISS"
        quote(f"{verdict:<5} {intent:<16}", ticket["text"])
        if not is_right:
            misses.append(ticket)
    return misses


def give_feedback(ir: sn.IR, misses: list[Row]) -> None:
    """Writes a note on each miss, as a reviewer would, and prints what reaches the prompt."""
    noted = []
    for miss in misses:
        intent = miss["intent"]
        reason = f"Wrong. This customer {MEANINGS[intent]}."
        note = f"{reason} Instruction: use {intent} whenever a customer does that."
        noted.append({"text": miss["text"], "note": note})

    # The answers are replayed from the journal. Each row gains a column for each parameter.
    for row in sn.run(ir, noted, feedback="note"):
        print()
        quote("the ticket:    ", row["text"])
        quote("our note:      ", row["note"], max_lines=3)
        quote("for the prompt:", row["guide"] or row["error"] or "(nothing)", max_lines=3)


def tune(ir: sn.IR, tickets: list[Row], can_write: bool) -> sn.Optimization:
    """Learns from most of the tickets, and lets the rest choose among the candidates."""
    val = tickets[:VALIDATION_TICKETS]
    train = tickets[VALIDATION_TICKETS:]
    if can_write:
        say("3. Tuning. sennit tries new rules in the prompt, and worked examples.")
        return sn.optimize(ir, train, val=val, label="intent", max_calls=100)
    say("3. Tuning. This model is too small to invent rules, so sennit tries worked examples.")
    return sn.optimize(ir, train, val=val, label="intent", max_calls=36, moves="examples")


def compare(ir: sn.IR, tuned: sn.IR) -> str:
    """Scores both programs on the held-out tickets, and puts the result in words."""
    after = sn.evaluate(tuned, HELD_OUT, label="intent", against=ir)
    before = after.against
    comparison = after.comparison
    assert before and comparison
    scores = f"{before.score:.0%} right before tuning, {after.score:.0%} after"
    changes = f"Tuning mended {comparison['wins']} and broke {comparison['losses']}"
    if comparison["within_noise"]:
        changes += ", which on so few tickets could be chance"
    return f"On {len(after.scores)} held-out tickets: {scores}. {changes}."


def main(model: str, can_write: bool = True) -> None:
    JOURNAL.parent.mkdir(exist_ok=True)
    tickets = read_tickets()

    # Tracing calls no model. The example only tells sennit that the argument is text.
    ir = sn.trace(lambda text: triage(text, model))("an example")

    # The journal keeps each reply, so a second run does not pay for it again.
    with sn.Runtime(journal=JOURNAL):
        say(f'1. Answers. The prompt is "{ir.params["guide"]}" The model is {model}.')
        misses = answer(ir, tickets[:TICKETS_SHOWN])

        if misses:
            say("2. Feedback. sennit pulls a note on each miss back to the prompt, as advice.")
            give_feedback(ir, misses[:MISSES_SHOWN])
        else:
            say("2. Feedback. The model has missed no ticket, so there is no note to pull back.")

        best = tune(ir, tickets, can_write)
        best.program.save(TUNED_PROGRAM)

        if best.changes:
            changed = " and ".join(best.changes)
            say(f"4. The test. Tuning has changed {changed}. Both programs now get new tickets.")
            print(textwrap.fill(compare(ir, best.program), LINE_WIDTH))
        else:
            say("4. The test. No candidate did better, so the program stays as it was.")
            evaluation = sn.evaluate(ir, HELD_OUT, label="intent")
            print(f"On {len(evaluation.scores)} held-out tickets: {evaluation.score:.0%} right.")

    sn.report(JOURNAL, REPORT)
    print(f"\nThe tuned program, as text: {TUNED_PROGRAM}")
    print(f"The report, for a browser:  {REPORT}")
    print("\nTo try next:")
    print("  Read examples/triage.py, which does all that you have seen.")
    print("  Write a program of your own, with docs/tutorial.md.")
    if not can_write:
        print("  Set OPENAI_API_KEY, and run: make demo MODEL=openai/gpt-5.4-mini")


if __name__ == "__main__":
    try:
        if len(sys.argv) > 1:
            main(sys.argv[1])
        else:
            with local_model.serve() as small_model:
                main(small_model, can_write=False)
    except (sn.Error, RuntimeError) as error:
        sys.exit(f"triage: {error}")
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run it again, and it goes on from here.")
