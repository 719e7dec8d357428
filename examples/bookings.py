"""Extracts the details of a table booking. Validators send back an answer that invents one.

python examples/bookings.py PROVIDER/MODEL "A table for two at 8pm, please."
"""

import sys

import sennit as sn
from pydantic import BaseModel, ValidationInfo, field_validator

TASK = """Copy the details of a table booking from the customer's words, exactly as written.
The details are date, time, people (how many, or who comes), first_name and last_name.
Give null for each that the customer does not state. A bare number answers what we asked for."""


class Booking(BaseModel):
    date: str | None
    time: str | None
    people: str | None
    first_name: str | None
    last_name: str | None

    @field_validator("*")
    @classmethod
    def was_said(cls, words: str | None, info: ValidationInfo[str]) -> str | None:
        if words and words not in info.context:
            raise ValueError(f"the customer did not say {words!r}; copy their words, or give null")
        return words or None

    @field_validator("first_name", "last_name")
    @classmethod
    def is_a_name(cls, name: str | None) -> str | None:
        if name and any(letter.isdigit() for letter in name):
            raise ValueError("a name has no digits")
        return name


@sn.program
def read_booking(text: str, requested: str, model: str) -> Booking:
    turn = f"We asked for: {requested or 'nothing'}\nCustomer: {text}"
    return sn.lm_call(
        turn, model=model, instructions=TASK, schema=Booking, validation_context=text, temperature=0
    )


if __name__ == "__main__":
    print(read_booking(sys.argv[2], requested="", model=sys.argv[1]))
