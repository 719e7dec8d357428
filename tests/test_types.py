"""Python's types as schemas, as tools' arguments and results, and at the edges of a program."""

import enum
import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, NewType, NotRequired, TypeVar
from uuid import UUID

import pytest
import sennit as sn
from pydantic import AwareDatetime, BaseModel, Field, HttpUrl, RootModel, create_model
from stand_in import Says, schema_of
from support import MODEL, Client, ask, command, traced
from typing_extensions import TypedDict

T = TypeVar("T")
TICKET = "7d444840-9dc0-11d1-b245-5ffdce74fad2"


class Size(enum.Enum):
    """How much it holds."""

    SMALL = 1
    LARGE = "big"


class Tea(BaseModel):
    kind: Literal["tea"] = "tea"
    picked: date


@dataclass
class Coffee:
    kind: Literal["coffee"]
    shots: int = 1


@dataclass
class Folder:
    made: date
    inner: "list[Folder]" = field(default_factory=list)


@dataclass
class Box(Generic[T]):
    first: T
    rest: list[T]


class Page(BaseModel, Generic[T]):
    item: T


class Span(NamedTuple):
    start: time
    minutes: int = 5


class Label(TypedDict):
    day: date
    remark: NotRequired[str]


DAY = date(2030, 1, 2)
KINDS = {
    "union": (float | int | None, "3", 3),
    "models": (Tea | Coffee, '{"kind": "coffee"}', Coffee("coffee", 1)),
    "dict": (dict[int, Tea], '{"7": {"picked": "2030-01-02"}}', {7: Tea(picked=DAY)}),
    "dict by date": (dict[date, Decimal], '{"2030-01-02": 1.50}', {DAY: Decimal("1.50")}),
    "set": (frozenset[date], '["2030-01-02", "2030-01-02"]', frozenset([DAY])),
    "tuple": (tuple[date, int] | str, '{"1": 4, "0": "2030-01-02"}', (DAY, 4)),
    "any tuple": (tuple[int, ...], "[1, 2]", (1, 2)),
    "recursion": (
        Folder,
        '{"made": "2030-01-02", "inner": [{"made": "2030-01-02"}]}',
        Folder(DAY, [Folder(DAY)]),
    ),
    "decimal": (Decimal, "90071992547409931.10", Decimal("90071992547409931.10")),
    "quoted decimal": (list[Decimal], '["0.10", 7]', [Decimal("0.10"), Decimal(7)]),
    "datetime": (datetime, '"2030-01-02T03:04:05Z"', datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)),
    "aware": (AwareDatetime, '"2030-01-02T03:04:05Z"', datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)),
    "duration": (timedelta, '"-P1DT1.5S"', -timedelta(days=1, seconds=1.5)),
    "uuid": (UUID, f'"{TICKET.upper()}"', UUID(TICKET)),
    "path": (Path, '"a/b.txt"', Path("a/b.txt")),
    "url": (HttpUrl, '"https://example.org"', HttpUrl("https://example.org/")),
    "enum": (Size, '"big"', Size.LARGE),
    "generic": (Box[date], '{"first": "2030-01-02", "rest": []}', Box(DAY, [])),
    "other generic": (Box[str], '{"first": "2030-01-02", "rest": []}', Box("2030-01-02", [])),
    "generic model": (Page[date], '{"item": "2030-01-02"}', Page[date](item=DAY)),
    "named tuple": (Span, '{"start": "09:30"}', Span(time(9, 30), 5)),
    "typed dict": (Label, '{"day": "2030-01-02"}', {"day": DAY}),
    "new type": (NewType("Count", int), "2", 2),
    "any": (Any, '{"a": [1.50, null]}', {"a": [1.5, None]}),
    "root model": (RootModel[list[int]], '{"root": [1]}', RootModel[list[int]]([1])),
}


def same(got, wanted):
    """A repr tells a Decimal's digits. Pydantic has a UTC of its own."""
    if isinstance(wanted, datetime):
        return got == wanted
    return got == wanted and repr(got) == repr(wanted)


@pytest.mark.parametrize("has_validator", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_field_is_what_its_annotation_says(server, kind, has_validator):
    hint, written, value = KINDS[kind]
    more = {"n": (int, Field(default_factory=lambda: 1))} if has_validator else {}
    server.reply = lambda _: f'{{"value": {written}}}'
    got = traced(lambda x: ask(x, schema=create_model("One", value=(hint, ...), **more))).call("q")
    assert same(got.value, value) and len(server.requests) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_tool_takes_and_gives_each_kind_also_from_the_journal(kind):
    hint, written, value = KINDS[kind]
    Holder = create_model("Holder", value=(hint, ...))
    seen = []

    @sn.tool(version=1)
    def keep(value: hint) -> hint:
        seen.append(value)
        return value

    sn.register_schema(Holder)
    ir = traced(lambda text: Holder.model_construct(value=keep(**keep.arguments(text))))
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            assert same(ir.call(f'{{"value": {written}}}').value, value)
    assert len(seen) == 1 and same(seen[0], value)


class Order(BaseModel):
    """What a guest wants."""

    drink: Tea | Coffee = Field(discriminator="kind")
    to: str = Field(alias="for", description="The guest.")
    price: Decimal = Decimal("2.50")
    at: datetime
    extras: dict[str, int] = {}


ORDER = '{"drink": {"kind": "coffee", "shots": 2}, "for": "Ana", "at": "2030-01-02T10:00:00+01:00"}'


def test_a_class_that_needs_no_python_runs_by_the_command(server):
    server.reply = lambda _: ORDER
    traced(lambda x: ask(x, schema=Order)).save("p.sennit")
    Path("in.jsonl").write_text('{"x": "q"}\n')
    command("run", "p.sennit", "in.jsonl", "-o", "out.jsonl")
    written = Path("out.jsonl").read_text()
    assert '"price":2.50' in written.replace(" ", "")
    row = json.loads(written)
    assert (row["to"], row["drink"], row["extras"]) == ("Ana", {"kind": "coffee", "shots": 2}, {})


def test_what_traced_fields_can_do(server):
    server.reply = lambda _: ORDER
    nine = datetime(2030, 1, 2, 9, tzinfo=UTC)

    def program(x):
        order = ask(x, schema=Order)
        shots = sn.switch(order.drink.kind, {"tea": lambda: 0, "coffee": lambda: order.drink.shots})
        text = sn.format("{} {}", order.price, order.drink)
        return shots, text, order.at == nine, nine < order.at, order.price < Decimal(3)

    text = "2.50 Coffee(kind='coffee', shots=2)"
    assert traced(program).call("q") == (2, text, True, False, True)
    assert traced(lambda x: sn.contains(sn.parse(x, dict[str, str]), "a")).call('{"a": "b"}')
    with pytest.raises(TypeError, match="time zone"):
        traced(lambda x: ask(x, schema=Order).at < datetime(2030, 1, 1)).call("q")
    with pytest.raises(KeyError, match="picked"):
        traced(lambda x: ask(x, schema=Order).drink.picked).call("q")


def test_a_model_or_its_class_is_an_example_for_an_argument():
    class Visit(BaseModel):
        on: date
        fee: Decimal | None

    visit = Visit(on=DAY, fee=Decimal("1.10"))
    assert same(sn.trace(lambda v: v)(visit).call(visit), visit)
    ir = sn.trace(lambda v: (v, v.on > date(2029, 1, 1)))(Visit)
    assert ir.call(Visit(on=DAY, fee=None)) == (Visit(on=DAY, fee=None), True)


def test_a_list_of_decimals_keeps_its_digits_inside_the_wrapper(server):
    server.reply = lambda _: '{"value": [1.10, 20]}'
    assert traced(lambda x: sn.to_json(ask(x, schema=list[Decimal]))).call("q") == "[1.10,20]"


def test_the_model_is_told_what_the_class_says(server):
    server.reply = lambda _: ORDER
    ask("q", schema=Order)
    sent = schema_of(server.requests[0])
    assert sent["description"] == "What a guest wants."
    assert sent["required"] == ["drink", "for", "price", "at", "extras"]
    assert sent["properties"]["price"] == {"type": "number", "description": 'Default: "2.50"'}
    assert "x-" not in json.dumps(sent)


@pytest.mark.parametrize(
    ("schema", "is_strict"),
    [(Folder, True), (list[Folder], True), (Tea | Coffee, True), (Order, False), (Label, False)],
)
def test_a_schema_is_strict_only_if_it_can_be(server, schema, is_strict):
    server.reply = lambda _: Says(refusal="no")
    with pytest.raises(sn.ModelError):
        ask("q", schema=schema)
    described = server.requests[0]["response_format"]["json_schema"]
    assert described["strict"] is is_strict
    assert ("$defs" in described["schema"]) == ("$ref" in json.dumps(described))


def test_a_client_is_told_whether_the_schema_is_strict():
    client = Client(lambda request: ORDER)
    with sn.lm_client(client):
        assert ask("q", schema=Order).price == Decimal("2.50")
    assert client.requests[0]["response_format"]["json_schema"]["strict"] is False


def test_a_union_is_corrected_by_the_member_that_its_tag_names(server):
    server.script('{"value": {"kind": "coffee", "shots": "two"}}', '{"value": {"kind": "coffee"}}')
    assert ask("q", schema=Tea | Coffee) == Coffee("coffee")
    assert "shots must be an integer" in server.prompts[1]


def test_a_journal_from_before_aliases_and_docstrings_still_serves(server):
    class Trip(BaseModel):
        """A journey."""

        start: str = Field(alias="from")
        seats: int = 2

    server.reply = lambda _: '{"start": "Graz", "seats": 3}'
    for schema in ({"start": sn.Str(), "seats": sn.Int()}, Trip, Trip):
        with sn.Runtime(journal="j.db"):
            answer = ask("q", schema=schema)
    assert (answer.start, answer.seats, len(server.requests)) == ("Graz", 3, 1)


def test_field_in_a_tools_signature():
    @sn.tool
    def order(
        cups: int = Field(gt=0, multiple_of=2, description="How many."),
        extras: list[str] = Field(default_factory=list, alias="with"),  # noqa: B008
        size: Annotated[int, Field(le=3)] = 1,
    ) -> str:
        return f"{cups} {extras} {size}"

    parameters = order.definition["function"]["parameters"]
    assert parameters["required"] == ["cups"]
    assert parameters["properties"]["cups"]["description"] == "How many."
    assert order(**order.arguments('{"cups": 2}')) == order(2) == "2 [] 1"
    assert order(**order.arguments('{"cups": 2, "with": ["milk"]}')) == "2 ['milk'] 1"
    with pytest.raises(ValueError, match="multiple of 2"):
        order.arguments('{"cups": 3}')
    with pytest.raises(TypeError, match="cups"):
        order()


# ---- Raw schemas ----

NESTED = {"$defs": {"n": {"type": "array", "items": {"$ref": "#/$defs/n"}}}, "$ref": "#/$defs/n"}
RAW = [
    ({"const": {"a": 1}}, '{"a": 1.0}', '{"a": 2}'),
    ({"oneOf": [{"type": "integer"}, {"minimum": 3}]}, "1", "4"),
    ({"allOf": [{"minimum": 1}, {"not": {"const": 2}}]}, "1", "2"),
    ({"multipleOf": 0.1}, "0.3", "0.35"),
    ({"type": "array", "prefixItems": [{"type": "string"}], "items": False}, '["a"]', '["a", 1]'),
    ({"uniqueItems": True}, "[1, 2]", "[1, 1.0]"),
    ({"propertyNames": {"maxLength": 1}, "minProperties": 1}, '{"a": 1}', '{"ab": 1}'),
    ({"type": "object", "properties": {"a": {"$ref": "#"}}}, '{"b": 1, "a": {}}', '{"a": 1}'),
    (NESTED, "[[], [[]]]", "[[1]]"),
    ({"format": "date-time"}, '"2030-01-02T03:04:05-08:00"', '"2030-02-30T03:04:05Z"'),
    ({"format": "time"}, '"23:59:59.5"', '"24:00"'),
    ({"format": "duration"}, '"P1MT2M"', '"P1H"'),
    ({"format": "uuid"}, f'"{TICKET}"', f'"{TICKET}0"'),
]


@pytest.mark.parametrize(("raw", "good", "bad"), RAW)
def test_a_raw_schema_is_checked(raw, good, bad):
    assert sn.parse(good, sn.JsonSchema(raw)) == json.loads(good)
    with pytest.raises(ValueError, match="the answer"):
        sn.parse(bad, sn.JsonSchema(raw))


def test_a_raw_schema_is_sent_as_it_is(server):
    raw = {"type": "object", "properties": {"a": {"type": "integer", "default": 1}}}
    server.reply = lambda _: "{}"
    assert sn.lm_call("q", model=MODEL, schema=sn.JsonSchema(raw)) == {}
    assert schema_of(server.requests[0]) == raw


def test_what_cannot_be_checked_is_refused_or_said():
    with pytest.raises(ValueError, match="'patternProperties', at #/items"):
        sn.JsonSchema({"items": {"patternProperties": {}}})
    with pytest.raises(TypeError, match="exclusiveMinimum"):
        sn.JsonSchema({"exclusiveMinimum": True})
    with pytest.warns(UserWarning, match="'email'"):
        sn.JsonSchema({"format": "email"})
    with pytest.raises(ValueError, match="names no part"):
        sn.parse("1", sn.JsonSchema({"$ref": "#/$defs/missing"}))
    with pytest.raises(TypeError, match="whole schema"):
        sn.parse("[]", sn.List(sn.JsonSchema(NESTED)))


def test_references_that_never_end_fail():
    again = {"$ref": "#/$defs/a"}
    with pytest.raises(ValueError, match="too many steps"):
        sn.parse("1", sn.JsonSchema({"$defs": {"a": {"not": {"anyOf": [again, again]}}}, **again}))


def test_an_answer_of_an_enum_may_be_a_template(server):
    server.reply = lambda _: '{"value": "Dear {}"}'
    Greeting = enum.Enum("Greeting", {"WARM": "Dear {}", "COLD": "To {}"})
    greet = traced(lambda name: sn.format(ask(name, schema=Greeting), name))
    assert greet.call("Ann") == "Dear Ann"
