"""Validators run once on each answer, and an answer that they reject is asked for again."""

import asyncio
import pickle
import subprocess
import sys
import threading
from dataclasses import InitVar, dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest
import sennit as sn
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, field_validator
from pydantic import model_validator as validator_of_model
from stand_in import Says, echo, prompt_of, schema_of
from support import COMMAND, MODEL, Client, ask, traced

validated = []


class Seat(BaseModel):
    row: int

    @field_validator("row")
    @classmethod
    def counts_from_one(cls, row):
        validated.append(row)
        if row == 12:
            raise ValueError("there is no row 13")
        return row + 1


BAD = '{"row": 12}'
GOOD = '{"row": 4}'
FAR = '{"row": 8}'


def good_when_told(body):
    return GOOD if "no row 13" in prompt_of(body) else BAD


@pytest.fixture(autouse=True)
def _nothing_validated():
    validated.clear()


def seat_of(x):
    return ask(x, sn.param("system", "Seat them."), schema=Seat, name="usher")


def test_a_validator_runs_once_for_each_answer(server):
    @sn.tool
    def show(seat: Seat) -> str:
        return str(seat.row)

    def program(x):
        seat = seat_of(x)
        return seat, show(seat)

    server.reply = good_when_told
    seat, shown = traced(program).call("q")
    assert (seat.row, shown, validated) == (5, "5", [12, 4])
    roles = [message["role"] for message in server.requests[1]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]


def test_three_rejected_answers_fail_their_row_alone(server):
    server.reply = lambda body: GOOD if prompt_of(body) == "good" else BAD
    ir = sn.batch(traced(lambda x: seat_of(x).row))
    bad, good = ir.call(["bad", "good"], on_error="keep")
    assert isinstance(bad, ValueError) and "row: Value error, there is no row 13" in str(bad)
    assert good == 5 and len(server.requests) == 4


def test_a_resumed_job_pays_for_nothing(server):
    server.reply = good_when_told
    for _ in range(2):
        rows = sn.run(traced(seat_of), [{"x": "a"}, {"x": "b"}], progress=False)
        assert [row["row"] for row in rows] == [5, 5] and len(server.requests) == 4


def test_a_reply_from_before_the_class_had_validators_serves(server):
    server.reply = lambda _: GOOD
    for schema in ({"row": sn.Int()}, Seat):
        with sn.Runtime(journal="j.db"):
            answer = ask("q", schema=schema)
    assert (answer.row, len(server.requests)) == (5, 1)


def test_validated_calls_of_one_row_overlap(server):
    both = threading.Barrier(2, timeout=20)

    def reply(_):
        both.wait()
        return GOOD

    server.reply = reply
    ir = traced(lambda x: seat_of(x).row + seat_of(x + "!").row)
    assert asyncio.run(ir.acall("q")) == 10


def test_feedback_costs_one_request_about_the_accepted_answer(server):
    server.script(BAD, GOOD, "Sit further back.")
    ir = sn.pullback(traced(lambda x: ask(x, schema=Seat).row))
    assert ir.call(("q",), "too near") == (5, ("Sit further back.",))
    critique = server.prompts[2]
    assert len(server.requests) == 3 and "too near" in critique and "12" not in critique


def test_a_change_is_pushed_through(server):
    server.reply = lambda _: GOOD
    row, change = sn.pushforward(traced(lambda x: ask(x, schema=Seat).row)).call(("q",), ("d",))
    assert row == 5 and "4" in change


def test_worked_examples_go_with_each_request(server):
    server.reply = good_when_told
    example = ({"role": "user", "content": "p"}, {"role": "assistant", "content": GOOD})
    traced(seat_of).with_params(usher_examples=list(example)).call("q")
    assert [body["messages"][1]["content"] for body in server.requests] == ["p", "p"]


def test_a_client_is_asked_again():
    client = Client(good_when_told)
    with sn.lm_client(client):
        assert ask("q", schema=Seat).row == 5


def test_details_have_the_validated_value_and_a_tool_call_is_no_answer(server):
    server.script(BAD, GOOD, Says(tools=[("look", {})]))
    reply = ask("q", schema=Seat, details=True)
    assert (reply["value"].row, reply["text"]) == (5, GOOD)
    assert len(ask("q", schema=Seat, details=True)["tool_calls"]) == 1 and validated == [12, 4]


def without_unit(text):
    return str(text).removesuffix(" kg")


class Parcel(BaseModel):
    weight: Annotated[Decimal, BeforeValidator(without_unit), Field(gt=0)]
    code: Annotated[str, AfterValidator(str.upper)] = Field("none", alias="id")
    seats: list[Seat] = []

    @validator_of_model(mode="after")
    def is_light(self):
        assert self.weight < 30, "too heavy"
        return self


@dataclass
class Stay:
    first: int
    last: int
    nights: int = field(init=False)

    def __post_init__(self):
        if self.last < self.first:
            raise ValueError("it ends before it starts")
        self.nights = self.last - self.first


def test_each_kind_of_validator():
    parcel = sn.parse('{"weight": "2.50 kg", "id": "a", "seats": [{"row": 1}]}', Parcel)
    assert (str(parcel.weight), parcel.code, parcel.seats[0].row) == ("2.50", "A", 2)
    assert sn.parse('{"weight": 1.10}', Parcel).code == "none"
    with pytest.raises(ValueError, match="too heavy"):
        sn.parse('{"weight": 31}', Parcel)
    with pytest.raises(ValueError, match="weight: Input should be greater than 0"):
        sn.parse('{"weight": 0}', Parcel)

    schema = {"stays": sn.List(Stay), "n": sn.Int(max=3)}
    assert sn.parse('{"stays": [{"first": 1, "last": 4}], "n": 1}', schema)["stays"][0].nights == 3
    with pytest.raises(ValueError, match=r"stays\.0: it ends before it starts"):
        sn.parse('{"stays": [{"first": 4, "last": 1}], "n": 1}', schema)


def test_a_dataclass_may_use_field_and_is_told_if_its_post_init_cannot_run():
    @dataclass
    class Table:
        legs: int = Field(4, gt=2)

    @dataclass
    class Scaled:
        size: int
        factor: InitVar[int]

        def __post_init__(self, factor):
            self.size *= factor

    assert sn.parse("{}", Table) == Table(4)
    with pytest.warns(UserWarning, match="InitVar"):
        assert sn.parse('{"size": 2}', Scaled).size == 2


def test_a_rejected_answer_is_no_part_of_a_worked_example(server):
    def reply(body):
        if not schema_of(body) or "row" not in schema_of(body)["properties"]:
            return echo(body)
        has_example = any(message["content"] in (GOOD, FAR) for message in body["messages"])
        if has_example:
            return FAR
        return good_when_told(body)

    server.reply = reply
    rows = [{"x": f"guest {i}", "label": 9 if i % 3 else 5} for i in range(30)]
    ir = traced(lambda x: seat_of(x).row)
    best = sn.optimize(ir, rows, label="label", max_calls=400, progress=False)
    examples = best.program.params["usher_examples"]
    assert examples and "rejected" not in str(examples)


def test_a_bug_in_a_validator_is_raised_and_not_told_to_the_model(server):
    server.reply = lambda _: '{"value": "a"}'
    with pytest.raises(KeyError):
        ask("q", schema=Annotated[str, AfterValidator({}.__getitem__)])
    assert len(server.requests) == 1


def test_a_models_arguments_are_validated_before_the_tool_runs(server):
    seen = []

    @sn.tool
    def book(seat: Seat, name: Annotated[str, AfterValidator(str.title)] = "") -> str:
        seen.append((seat.row, name))
        return "done"

    calls = [{"seat": {"row": 12}}, {"seat": {"row": 1}, "name": "ana"}]
    server.script(*[Says(tools=[("book", arguments)]) for arguments in calls], "Booked.")
    assert sn.agent("q", tools=[book], model=MODEL) == "Booked."
    assert seen == [(2, "Ana")] and "no row 13" in server.prompts[1]


def test_a_saved_program_never_runs_without_its_validators(server):
    server.reply = good_when_told
    ir = traced(lambda x: seat_of(x).row + seat_of(x).row)
    with pytest.warns(UserWarning, match="needs Python to run the validators of Seat"):
        ir.save("p.sennit")
    assert sn.load("p.sennit").call("q") == pickle.loads(pickle.dumps(ir)).call("q") == 10

    Path("in.csv").write_text("x\nq\n")
    load = [sys.executable, "-c", "import sennit; sennit.load('p.sennit')"]
    for arguments in ([COMMAND, "run", "p.sennit", "in.csv", "-o", "out.csv"], load):
        done = subprocess.run(arguments, capture_output=True, text=True, check=False)
        assert done.returncode != 0 and "needs Python for its validators" in done.stderr


def test_a_class_in_a_param_after_a_body_is_not_saved_as_a_dict():
    @sn.custom
    def exclaim(x):
        return x + "!"

    exclaim.set_pushforward(lambda tree, call: tree)
    body = traced(lambda x: x + "!")
    ir = traced(lambda x: exclaim.prim.bind((x,), body=body, stays=sn.List(Stay).types))
    with pytest.raises(NotImplementedError, match="the class <Stay>"):
        ir.save("p.sennit")


ROPE = '{"words": "rope"}'


def is_in_context(words, info):
    if words not in info.context["text"]:
        raise ValueError("that is no quotation")
    return words


class Quote(BaseModel):
    words: Annotated[str, AfterValidator(is_in_context)]


def quote_from(text, schema=Quote):
    return ask(text, schema=schema, validation_context={"text": text, "unsent": "zebra"})


def test_validators_get_the_context_of_their_own_row(server):
    server.reply = lambda _: ROPE
    ir = sn.batch(traced(lambda x: quote_from(x).words))
    good, bad = asyncio.run(ir.acall(["rope", "tar"], on_error="keep"))
    assert good == "rope" and "that is no quotation" in str(bad)
    assert len(server.requests) == 4 and "zebra" not in str(server.requests)


def test_the_context_reaches_a_nested_class_and_an_agents_answer(server):
    server.script('{"quotes": [{"words": "tar"}]}', '{"quotes": [{"words": "rope"}]}')
    assert quote_from("rope", {"quotes": sn.List(Quote)})["quotes"][0].words == "rope"

    def turn(x):
        return sn.agent(x, model=MODEL, history="", schema=Quote, validation_context={"text": x})

    server.script('{"words": "tar"}', ROPE)
    assert traced(turn).call("rope")[0].words == "rope"


def test_a_context_goes_through_saving_and_feedback(server):
    server.reply = lambda body: "Quote more." if "too short" in prompt_of(body) else ROPE
    ir = traced(lambda x: quote_from(x).words)
    assert pickle.loads(pickle.dumps(ir)).call("rope") == "rope"
    assert sn.pullback(ir).call(("rope",), "too short") == ("rope", ("Quote more.",))
    assert sn.pushforward(ir).call(("rope",), ("d",))[0] == "rope"


def test_a_context_lasts_for_one_answer(server):
    server.reply = lambda _: ROPE
    quote_from("rope")
    assert (
        sn.parse('"a"', Annotated[str, AfterValidator(lambda _, info: str(info.context))]) == "None"
    )


def test_a_schema_call_takes_instructions_and_a_context(server):
    server.reply = lambda _: ROPE
    settings = {"instructions": "Quote.", "validation_context": {"text": "rope"}}
    assert sn.lm_schema_call("q", model=MODEL, schema=Quote, **settings).words == "rope"
    assert server.requests[0]["messages"][0] == {"role": "system", "content": "Quote."}


def _row_or_error(ir):
    (row,) = sn.run(ir, [{"x": "a"}], progress=False)
    return row["error"] or row["output"]


def test_an_answer_that_failed_its_row_is_asked_for_again(server):
    ir = traced(lambda x: seat_of(x).row)
    server.reply = lambda _: BAD
    for paid in (3, 4):
        assert "no row 13" in _row_or_error(ir) and len(server.requests) == paid
    server.reply = lambda _: GOOD
    for _ in range(2):
        assert _row_or_error(ir) == 5 and len(server.requests) == 5


def test_only_the_failed_row_of_a_batch_is_asked_again(server):
    ir = sn.batch(traced(lambda x: seat_of(x).row))
    server.reply = lambda body: GOOD if "good" in str(body) and len(body["messages"]) > 4 else BAD
    for paid in (6, 7):
        with sn.Runtime(journal="j.db"):
            bad, good = ir.call(["bad", "good"], on_error="keep")
        assert isinstance(bad, ValueError) and good == 5 and len(server.requests) == paid


def test_a_plain_call_that_a_validator_failed_is_asked_again(server):
    server.script(BAD, BAD, BAD, GOOD)
    with sn.Runtime(journal="j.db"), pytest.raises(ValueError, match="no row 13"):
        seat_of("a")
    with sn.Runtime(journal="j.db"):
        assert seat_of("a").row == 5 and len(server.requests) == 4


def test_a_rejection_that_an_attempt_dealt_with_replays(server):
    ir = traced(lambda x: sn.attempt(seat_of, x).error)
    server.reply = lambda _: BAD
    for _ in range(2):
        assert "no row 13" in _row_or_error(ir) and len(server.requests) == 3
