"""Extracts an invoice's lines with a cheap model, and asks a strong one if they do not add up.

python examples/invoices.py PROVIDER/SMALL_MODEL PROVIDER/LARGE_MODEL
"""

import sys
from decimal import Decimal

import sennit as sn
from pydantic import BaseModel, Field

MIN_CONFIDENCE = 0.7
HALF_A_CENT = 0.005
SAMPLE = "2 coils of rope at 12.50, 1 tin of tar at 8.00. Total: 33.00"


class Line(BaseModel):
    item: str
    quantity: int
    unit_price: Decimal


class Invoice(BaseModel):
    # The model is shown each field's description, as part of the schema.
    lines: list[Line]
    total: Decimal = Field(description="As the invoice states it.")
    confidence: float = Field(description="From 0 to 1.")


def extract(text: str, model: str) -> Invoice:
    """Asks a model for the invoice. Raises ValueError if the lines do not add up to the total."""
    guide = sn.param("guide", "List the invoice's lines, and copy its total.")
    invoice = sn.lm_call(text, instructions=guide, model=model, schema=Invoice, temperature=0)

    # A program computes with floats, so the sum is compared to within half a cent.
    total = float(invoice.total)
    sum_of_lines = sum(line.quantity * float(line.unit_price) for line in invoice.lines)
    if abs(sum_of_lines - total) >= HALF_A_CENT:
        raise ValueError(f"the lines add up to {sum_of_lines:.2f}, not {total:.2f}")
    return invoice


def program(cheap: str, strong: str) -> sn.IR:
    """Returns the program from an invoice's text to an Invoice."""

    @sn.program
    def read_invoice(text: str) -> Invoice:
        try:
            invoice = extract(text, cheap)
            if invoice.confidence >= MIN_CONFIDENCE:
                return invoice
        except (sn.ModelError, ValueError):
            pass
        return extract(text, strong)

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(read_invoice)("an example")


if __name__ == "__main__":
    ir = program(cheap=sys.argv[1], strong=sys.argv[2])
    print(ir.call(SAMPLE))
