"""What a newcomer writes first either works, or is refused with what to write instead."""

import collections
import json
import re
import statistics
from decimal import Decimal
from typing import Literal, Optional

import pytest
import sennit as sn
from pydantic import BaseModel


class Line(BaseModel):
    item: str
    quantity: int
    price: Decimal


class Greeting(BaseModel):
    opening: str
    closing: str


@sn.program
def greet(name):
    return Greeting(
        opening=f"{sn.param('hello', 'Dear')} {name}", closing=sn.param("goodbye", "Yours")
    )


@pytest.mark.parametrize(
    "function",
    [lambda text: f"<{text}>", lambda text: 1 if text else 2, len, lambda text: "a" in text],
)
def test_an_error_about_plain_python_names_the_decorator(function):
    with pytest.raises(TypeError, match=r"decorate the function with sennit\.program, or"):
        sn.trace(function)("")


@pytest.mark.parametrize(
    ("annotation", "arguments"),
    [
        (list[str], [[], ["a", "b"]]),
        (list[Greeting], [[Greeting(opening="a", closing="b")]]),
        (str | None, ["a", None]),
        (Optional[int], [1, None]),  # noqa: UP045
        (Literal["a", "b"], ["b"]),
    ],
)
def test_an_annotation_is_an_example(annotation, arguments):
    same = sn.trace(sn.program(lambda value: value))(annotation)
    assert [same.call(argument) for argument in arguments] == arguments


def test_a_dict_is_feedback_on_an_instance():
    backward = sn.pullback(sn.trace(greet)(""), wrt=["hello", "goodbye"])
    _, feedback = backward.call(("Ann",), {"closing": "short", "opening": "cold"})
    assert feedback == {"hello": "cold", "goodbye": "short"}

    _, feedback = backward.call(("Ann",), {"closing": "short"})
    assert (bool(feedback["hello"]), feedback["goodbye"]) == (False, "short")

    with pytest.raises(ValueError, match="expected a tree like <Greeting>"):
        backward.call(("Ann",), {"middle": "long"})


def test_a_dict_of_rows_is_feedback_on_a_batch_of_instances():
    forward, backward = sn.vjp(sn.batch(sn.trace(greet)("")), wrt="hello")
    _, residuals = forward.call(["Ann", "Bo"])
    assert backward.call(residuals, {"opening": [None, "cold"]}) == {"hello": "cold"}


@pytest.mark.parametrize(
    "amount",
    [
        lambda line: line.quantity * line.price,
        lambda line: line.price * line.quantity,
        lambda line: line.price / line.quantity,
        lambda line: line.quantity - line.price,
        lambda line: line.price**line.quantity,
    ],
)
def test_a_decimal_does_not_turn_into_a_float_beside_a_traced_number(amount):
    with pytest.raises(TypeError, match=r"traced Decimal.*float\(value\)"):
        sn.trace(sn.program(amount))(Line)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda line: collections.Counter(line.item.split()), "sennit.most_common"),
        (lambda line: json.loads(line.item), "sennit.parse"),
        (lambda line: Line.model_validate_json(line.item), "sennit.parse"),
        (lambda line: line.model_dump_json(), "sennit.to_json"),
        (lambda line: re.search("a", line.item), "sennit.extract"),
        (lambda line: statistics.mean([len(word) for word in line.item.split()]), "sennit.tool"),
    ],
)
def test_a_function_that_is_not_converted_is_refused_with_advice_that_fits(function, advice):
    with pytest.raises(TypeError, match=advice) as caught:
        sn.trace(sn.program(function))(Line)
    assert "sennit.program" not in str(caught.value)
