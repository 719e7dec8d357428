"""Extracts an invoice's lines with a cheap model, and asks a strong one if they do not add up.

python examples/invoices.py PROVIDER/SMALL_MODEL PROVIDER/LARGE_MODEL
"""

import sys
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import sennit as sn

MIN_CONFIDENCE = 0.7
HALF_A_CENT = 0.005
SAMPLE = "2 coils of rope at 12.50, 1 tin of tar at 8.00. Total: 33.00"


@dataclass
class Line:
    item: str
    quantity: int
    unit_price: Decimal


@dataclass
class Invoice:
    # The model is shown each field's description, as part of the schema.
    lines: list[Line]
    total: Decimal = field(metadata={"description": "As the invoice states it."})
    confidence: float = field(metadata={"description": "From 0 to 1."})


def extract(text: str, model: str) -> Any:
    """Asks a model for the invoice. The step fails if the lines do not add up to the total."""
    guide = sn.param("guide", "List the invoice's lines, and copy its total.")
    messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
    invoice = sn.lm_schema_call(messages, model=model, schema=Invoice, temperature=0)

    amounts = sn.map(lambda line: line.quantity * line.unit_price, invoice.lines)
    sum_of_lines = sn.sum(amounts)
    complaint = sn.format("the lines add up to {:.2f}, not {:.2f}", sum_of_lines, invoice.total)
    sn.check(abs(sum_of_lines - invoice.total) < HALF_A_CENT, complaint)
    return invoice


def program(cheap: str, strong: str) -> sn.IR:
    """Returns the program from an invoice's text to an Invoice."""

    def read_invoice(text: str) -> Any:
        # `attempt` turns a failure into a value, so that the program can go on.
        first_try = sn.attempt(lambda: extract(text, cheap))
        # Python's `and` and `if` need values at once. Traced values use `&` and `sn.cond`.
        is_trusted = first_try.ok & (first_try.value.confidence >= MIN_CONFIDENCE)
        return sn.cond(is_trusted, lambda: first_try.value, lambda: extract(text, strong))

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(read_invoice)("an example")


if __name__ == "__main__":
    ir = program(cheap=sys.argv[1], strong=sys.argv[2])
    print(ir.call(SAMPLE))
