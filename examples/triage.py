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
TICKETS_SHOWN = 8
PARAGRAPHS_SHOWN = 3
MAX_TUNING_CALLS = 70


@dataclass
class Ticket:
    intent: Literal["cancel_order", "payment_problem", "return_item", "track_delivery"]


@sn.program
def triage(text: str, model: str) -> Ticket:
    """The program. Its prompt is a parameter, so feedback can reach it and tuning can change it."""
    guide = sn.param("guide", "Name the customer's intent.")
    return sn.lm_call(text, instructions=guide, model=model, schema=Ticket, temperature=0)


def read_tickets() -> list[dict[str, str]]:
    with TICKETS.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def grade(ticket: dict[str, str], answer: str) -> str | None:
    """Prints how the model did on a ticket. Returns a note on a miss, and None otherwise."""
    excerpt = textwrap.shorten(ticket["text"], width=56)
    if answer == ticket["intent"]:
        print(f"  ok    {answer:<16} {excerpt}")
        return None
    print(f"  MISS  {answer:<16} {excerpt}")
    return f"The intent is {ticket['intent']}, not {answer}."


def print_quoted(text: str) -> None:
    """Prints the start of each of a text's first paragraphs."""
    paragraphs = text.split("\n\n")
    for paragraph in paragraphs[:PARAGRAPHS_SHOWN]:
        excerpt = textwrap.shorten(paragraph, width=230)
        print(textwrap.fill(excerpt, width=80, initial_indent="  > ", subsequent_indent="    "))


def show_feedback(ir: sn.IR) -> None:
    """Runs a few tickets, and shows what the notes on the misses say about the prompt."""
    tickets = read_tickets()[:TICKETS_SHOWN]
    texts = [ticket["text"] for ticket in tickets]

    # `vjp` splits the program in two, so that the notes can be written after seeing the answers.
    # The residuals are what the backward half needs to know of the forward run.
    forward, backward = sn.vjp(sn.batch(ir), wrt="guide", join="distinct")
    answers, residuals = forward.call(texts)

    notes = []
    for ticket, answer in zip(tickets, answers.intent, strict=True):
        notes.append(grade(ticket, answer))

    print(f"\nA note on each miss goes back to the prompt {ir.params['guide']!r}:\n", flush=True)
    feedback = backward.call(residuals, {"intent": notes}, on_error="keep")
    print_quoted(feedback["guide"] or "(nothing arrived)")


def show_scores(after: sn.Evaluation) -> None:
    """Prints the tuned program's score beside that of the program it was scored against."""
    before = after.against
    assert before and after.comparison
    summary = f"{before.score:.0%} right before, {after.score:.0%} after"
    if after.comparison["within_noise"]:
        summary += ", which is within noise"
    print(f"\nOn {len(after.scores)} held-out tickets: {summary}.")


def main(model: str) -> None:
    folder = Path("demo").absolute()
    folder.mkdir(exist_ok=True)
    journal_path = folder / "triage.journal"
    program_path = folder / "triage.sennit"
    report_path = folder / "report.html"

    # Tracing calls no model. The example only tells sennit that the argument is text.
    ir = sn.trace(lambda text: triage(text, model))("an example")

    # The journal keeps each reply, so a second run does not pay for it again.
    with sn.Runtime(journal=journal_path):
        print(f"Asking {model} about some tickets...\n", flush=True)
        show_feedback(ir)

        print(f"\nTuning the program in at most {MAX_TUNING_CALLS} calls...\n", flush=True)
        best = sn.optimize(ir, TICKETS, label="intent", max_calls=MAX_TUNING_CALLS)

        print("\nScoring both programs on other tickets...", flush=True)
        evaluation = sn.evaluate(best.program, HELD_OUT, label="intent", against=ir)

    best.program.save(program_path)
    sn.report(journal_path, report_path)
    show_scores(evaluation)
    print(f"The tuned program: {program_path}")
    print(f"The report: {report_path}")


if __name__ == "__main__":
    try:
        if len(sys.argv) > 1:
            main(sys.argv[1])
        else:
            with local_model.serve() as small_model:
                main(small_model)
    except (sn.Error, RuntimeError) as error:
        sys.exit(f"triage: {error}")
