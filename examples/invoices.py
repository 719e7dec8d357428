"""Extracts an invoice's lines with a cheap model, and asks a strong one if they do not add up.

python examples/invoices.py openai/gpt-4.1-nano openai/gpt-4.1
"""

import sys
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import sennit as sn


@dataclass
class Line:
    item: str
    quantity: int
    unit_price: Decimal


@dataclass
class Invoice:
    lines: list[Line]
    total: Decimal = field(metadata={"description": "As the invoice states it."})
    confidence: float = field(metadata={"description": "From 0 to 1."})


def extract(text: str, model: str) -> Any:
    guide = sn.param("guide", "List the invoice's lines, and copy its total.")
    messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
    invoice = sn.lm_schema_call(messages, model=model, schema=Invoice, temperature=0)
    added = sn.sum(sn.map(lambda line: line.quantity * line.unit_price, invoice.lines))
    complaint = sn.format("the lines add up to {:.2f}, not {:.2f}", added, invoice.total)
    sn.check(abs(added - invoice.total) < 0.005, complaint)
    return invoice


def program(cheap: str, strong: str) -> sn.IR:
    def read_invoice(text: str) -> Any:
        first = sn.attempt(lambda: extract(text, cheap))
        trusted = first.ok & (first.value.confidence >= 0.7)
        return sn.cond(trusted, lambda: first.value, lambda: extract(text, strong))

    return sn.trace(read_invoice)("an example")


if __name__ == "__main__":
    print(
        program(*sys.argv[1:3]).call("2 coils of rope at 12.50, 1 tin of tar at 8.00. Total: 33.00")
    )
