"""Users' types keep their meaning in a program: it gives what the plain call gives."""

import enum
import json
import operator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NotRequired, Required, TypedDict
from uuid import UUID

import pytest
import sennit as sn
from pydantic import BaseModel, Field, create_model, field_validator
from support import MODEL, Client, ask, traced


@pytest.fixture(autouse=True)
def _model_says_the_prompt():
    with sn.lm_client(Client(lambda request: request["messages"][-1]["content"])):
        yield


def outcome(function, row):
    try:
        return function(row)
    except (TypeError, KeyError, AttributeError) as error:
        return next(cls for cls in type(error).__mro__ if cls.__module__ == "builtins")


def agree(function, answers, *, converts=True):
    """Compares a plain call with the program, for each answer that the model may give."""
    program = sn.trace(sn.program(function) if converts else function)("")
    rows = [json.dumps(answer) if not isinstance(answer, Raw) else answer for answer in answers]
    for row in rows:
        assert repr(outcome(program.call, str(row))) == repr(outcome(function, str(row))), row
    return program


class Raw(str):
    """JSON as it is written."""


# ---- Unions ----


class Mood(enum.Enum):
    GLAD = "glad"
    SAD = "sad"


class Card(BaseModel):
    kind: Literal["card"]
    name: str


class Cheque(BaseModel):
    kind: Literal["cheque"]
    name: str


class Transfer(BaseModel):
    kind: Literal["transfer"]
    cents: int
    due: date
    mood: Mood


Method = Annotated[Card | Cheque | Transfer, Field(discriminator="kind")]
CARD = {"kind": "card", "name": "Ada"}
CHEQUE = {"kind": "cheque", "name": "Bo"}
TRANSFER = {"kind": "transfer", "cents": 5, "due": "2031-05-04", "mood": "sad"}


class Payment(BaseModel):
    method: Method
    others: list[Method] = []
    spare: Card | Transfer | None = None


class CheckedPayment(Payment):
    @field_validator("method")
    @classmethod
    def shouts(cls, method):
        return Card(kind="card", name=method.name.upper()) if isinstance(method, Card) else method


PAYMENTS = [
    {"method": CARD},
    {"method": CHEQUE, "others": [TRANSFER, CARD, CHEQUE], "spare": CARD},
    {"method": TRANSFER, "others": [CARD], "spare": TRANSFER},
]


@sn.tool
def name_of_class(method: Method) -> str:
    return type(method).__name__


def by_isinstance(payment):
    if isinstance(payment.method, Card):
        return ask("card of " + payment.method.name)
    if isinstance(payment.method, (Card, Cheque)):
        return payment.method.name.lower()
    return f"{payment.method.cents + 1} by {payment.method.due}, {payment.method.mood.name}"


def by_match(payment):
    match payment.spare:
        case Card(name=name):
            return name
        case Transfer(cents=cents) if cents > 1:
            return str(cents)
        case None:
            return "none"
    return "other"


def by_tag(payment):
    return payment.method.cents if payment.method.kind == "transfer" else len(payment.method.name)


def in_a_list(payment):
    return [each.name for each in payment.others if not isinstance(each, Transfer)]


def filtered(payment):
    return [each for each in payment.others if each.kind != "cheque"]


def whole(payment):
    return payment, payment.method, payment.spare


def whole_from_each_branch(payment):
    if isinstance(payment.method, Card):
        return payment, 1
    return payment, 2


def one_of_two(payment):
    return payment.method if payment.spare is None else payment.spare


def last(payment):
    method = payment.method
    for each in payment.others:
        method = each
    return method


def into_a_tool(payment):
    return name_of_class(payment.method), type(payment.method).__name__


def missing_field(payment):
    return payment.method.name


def into_a_model(payment):
    return Payment(method=payment.method, spare=payment.spare)


@pytest.mark.parametrize("schema", [Payment, CheckedPayment])
@pytest.mark.parametrize(
    "use",
    [
        *(by_isinstance, by_match, by_tag, in_a_list, filtered, whole, whole_from_each_branch),
        *(one_of_two, last, into_a_tool, missing_field, into_a_model),
    ],
)
def test_a_union_of_models(schema, use):
    agree(lambda text: use(ask(text, schema=schema)), PAYMENTS)


def test_members_are_told_apart_in_a_batch_and_once_saved():
    program = agree(lambda text: by_isinstance(ask(text, schema=Payment)), PAYMENTS)
    rows = list(map(json.dumps, PAYMENTS))
    assert sn.batch(sn.loads(str(program))).call(rows) == list(map(program.call, rows))


def test_feedback_passes_through_a_member():
    program = traced(sn.program(lambda text: missing_field(ask(text, schema=Payment))))
    name, (note,) = sn.pullback(program).call((json.dumps(PAYMENTS[0]),), "too short")
    assert name == "Ada" and "too short" in note


@pytest.mark.parametrize(
    ("union", "answers"),
    [
        (float | int | bool | str | None, [1, 1.5, True, "1", None]),
        (dict[str, int] | list[int] | str, [{"a": 1}, [1], [], {}, "x"]),
        (date | Mood | str, ["2031-05-04", "sad", "soon"]),
        (Literal["n/a"] | int, ["n/a", 3]),
    ],
)
def test_a_union_of_plain_values(union, answers):
    schema = create_model("Entry", value=(union, ...))

    def classes(text):
        value = ask(text, schema=schema).value
        return [isinstance(value, cls) for cls in (bool, int, float, str, list, dict, date, Mood)]

    agree(classes, [{"value": answer} for answer in answers])


def test_a_test_of_the_class_narrows():
    def more(text):
        value = ask(text, schema=int | str)
        return value + 1 if isinstance(value, int) else len(value.upper())

    agree(more, [4, "four"])


class Sum(BaseModel):
    left: "int | Sum"


def test_a_union_that_holds_itself():
    agree(
        lambda text: isinstance(ask(text, schema=Sum).left, Sum),
        [{"left": 1}, {"left": {"left": 1}}],
    )


@pytest.mark.parametrize("cls", [Card, dict])
def test_a_plain_trace_warns_of_isinstance(cls):
    with pytest.warns(UserWarning, match="sennit.program") as caught:
        traced(lambda text: isinstance(ask(text, schema=Payment).method, cls))
    assert caught[0].filename == __file__


@dataclass
class Diary:
    mood: Mood | None


def test_an_optional_member_of_an_enum_is_joined():
    def mood_or_glad(text):
        mood = ask(text, schema=Diary).mood if len(text) > 3 else Mood.GLAD
        return "none" if mood is None else mood.name

    agree(mood_or_glad, [{"mood": None}, {"mood": "sad"}])


# ---- Comparing ----

COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
NOON = "2031-05-04T12:00:00"
PAIRS = {
    datetime: [
        (NOON + "Z", "2031-05-04T14:00:00+02:00"),
        (NOON + "Z", "2031-05-04T13:00:00+02:00"),
        (NOON, NOON + ".000"),
        (NOON, NOON + "Z"),
    ],
    date: [("2031-05-04", "2031-05-04"), ("2031-05-04", "2030-12-01")],
    time: [("12:00", "12:00:00"), ("09:00:00", "12:00:00")],
    timedelta: [("PT90M", "PT1H30M"), ("P1D", "PT25H")],
    Decimal: [(1.5, 1.5), (10, 9.5), (-1, 1)],
    set[str]: [(["a", "b"], ["b", "a"]), (["a"], ["b", "a"]), ([], ["a"]), (["a"], ["b"])],
}


@pytest.mark.parametrize("converts", [False, True])
@pytest.mark.parametrize("kind", PAIRS)
def test_two_traced_values_compare_as_their_classes_do(kind, converts):
    schema = create_model("Pair", left=(kind, ...), right=(kind, ...))
    answers = [{"left": left, "right": right} for left, right in PAIRS[kind]]
    for comparisons in (COMPARISONS[:2], COMPARISONS[2:]):

        def compared(text, comparisons=comparisons):
            pair = ask(text, schema=schema)
            return [each(pair.left, pair.right) for each in comparisons]

        agree(compared, answers, converts=converts)


@pytest.mark.parametrize("converts", [False, True])
@pytest.mark.parametrize(
    ("kind", "constant", "answers"),
    [
        (datetime, datetime(2031, 5, 4, 12, tzinfo=UTC), [NOON + "+00:00", NOON + "+02:00"]),
        (Decimal, Decimal("1.50"), [1.5, 15]),
        (set[Mood], {Mood.SAD, Mood.GLAD}, [["sad", "glad"], ["glad", "sad"], []]),
        (UUID, UUID(int=10), [str(UUID(int=10)).upper(), str(UUID(int=1))]),
    ],
)
def test_a_traced_value_equals_an_instance(kind, constant, answers, converts):
    agree(lambda text: ask(text, schema=kind) == constant, answers, converts=converts)


def test_decimals_that_are_one_float_differ():
    class Pair(NamedTuple):
        a: Decimal
        b: Decimal

    schema = Pair
    close = '{"a": 12345678901234567.89, "b": 12345678901234567.88}'
    same = '{"a": 0.10, "b": 1e-1}'
    agree(lambda text: operator.eq(*ask(text, schema=schema)), [Raw(close), Raw(same)])
    with pytest.raises(AssertionError, match="too close"):
        traced(lambda text: operator.gt(*ask(text, schema=schema))).call(close)


def test_the_latest_of_some_moments():
    class Log(BaseModel):
        times: list[datetime]

    def is_first_the_latest(text):
        times = ask(text, schema=Log).times
        return max(times) == times[0], sorted(times)[-1] == times[0]

    agree(is_first_the_latest, [{"times": [NOON + "Z", "2031-05-04T13:00:00+02:00"]}])


# ---- Answers that are no instances of a record class ----

BARE = [
    (date, "2031-05-04", "2031-05-04"),
    (datetime, NOON, datetime(2031, 5, 4, 12)),
    (UUID, str(UUID(int=1)), UUID(int=1)),
    (tuple[int, ...], [1], [1]),
    (Mood | None, "sad", "sad"),
    (list[tuple[Mood, time]], [{"0": "sad", "1": "12:00"}], [("sad", time(12))]),
    (TypedDict("Some", {"mood": Mood, "n": NotRequired[int]}), {"mood": "sad"}, {"mood": "sad"}),
    (set[int], [2, 1], {1, 2}),
    (Decimal, 1.5, 1.5),
    (Mood, "sad", "sad"),
    (list[date], ["2031-05-04"], ["2031-05-04"]),
    (date | None, None, None),
    (TypedDict("Due", {"on": date}), {"on": "2031-05-04"}, {"on": "2031-05-04"}),
]


@pytest.mark.parametrize(("schema", "answer", "value"), BARE)
def test_an_answer_is_of_its_class(schema, answer, value):
    def read(text):
        return ask(text, schema=schema)

    def converse(text):
        answer, _ = sn.agent(text, model=MODEL, schema=schema, history="")
        return answer

    text = json.dumps(answer)
    assert repr(sn.parse(text, schema)) == repr(value)
    assert repr(ask(text, schema=schema, details=True)["value"]) == repr(value)
    for function in (read, converse):
        for call in (function, traced(function).call, traced(sn.program(function)).call):
            assert repr(call(text)) == repr(value)


def test_the_answers_of_a_batch_are_of_their_class():
    program = sn.batch(traced(lambda text: (ask(text, schema=time), text)))
    assert program.call(['"12:00"']) == ([time(12)], ['"12:00"'])


def test_a_bare_enum_is_its_value():
    def name_of(text):
        mood, _ = sn.agent(text, model=MODEL, schema=Mood, history="")
        return mood.upper(), ask(text, schema=Mood) == "sad", isinstance(sn.parse(text, Mood), Mood)

    agree(name_of, ["glad", "sad"])


@pytest.mark.parametrize("convert", [lambda function: function, sn.program])
@pytest.mark.parametrize("schema", [Mood, Mood | None])
def test_comparing_a_bare_enum_with_a_member_warns(schema, convert):
    def is_sad(text):
        return ask(text, schema=schema) == Mood.SAD

    with pytest.warns(UserWarning, match="compare it with 'sad'"):
        assert traced(convert(is_sad)).call('"sad"')


# ---- Dicts ----


class Book(TypedDict):
    title: NotRequired[str]
    pages: NotRequired[int]
    mood: NotRequired[Mood]


def in_branches(function):
    return lambda text: sn.cond(text == "", function, function, text)


@pytest.mark.parametrize("convert", [lambda function: function, sn.program, sn.jit, in_branches])
def test_each_key_that_a_result_may_have_is_a_column(convert):
    read = convert(lambda text: ask(text, schema=Book))
    program = traced(lambda text: read(text))
    rows = [{"text": '{"title": "a", "mood": "sad"}'}, {"text": '{"pages": 2}'}]
    first, second = sn.run(program, rows, progress=False)
    assert first == rows[0] | {"title": "a", "pages": None, "mood": "sad", "error": None}
    assert second == rows[1] | {"title": None, "pages": 2, "mood": None, "error": None}
    sn.run(program, rows, "out.csv", progress=False)
    header, _, last = Path("out.csv").read_text().splitlines()
    assert header == "text,title,pages,mood,error" and last.endswith(",,2,,")


@pytest.mark.parametrize("convert", [lambda function: function, sn.program])
def test_a_dict_that_may_be_none_fails_no_row(convert):
    program = traced(convert(lambda text: ask(text, schema=Book | None)))
    rows = sn.run(program, [{"text": "null"}, {"text": '{"pages": 2}'}], progress=False)
    assert [row["error"] for row in rows] == [None, None]


def test_the_keys_that_a_result_may_have_are_scored_and_tuned():
    program = traced(lambda text: ask(sn.param("start", "") + text, schema=Book))
    rows = [{"text": json.dumps({"title": title}), "title": title} for title in "abcdefgh"]
    settings = {"metric": sn.metrics.exact("title"), "journal": None, "progress": False}
    assert sn.evaluate(program, rows, **settings).score == 1
    tuned = sn.optimize(program, rows, max_calls=40, moves=["examples"], **settings).program
    assert tuned.call('{"title": "a"}')["title"] == "a"


def test_a_record_whose_type_does_not_tell_its_keys_is_scored_by_one_of_them_or_whole():
    loaded = sn.loads(str(traced(lambda text: ask(text, schema=Book))))
    answers = ['{"title": "a", "pages": 1}', '{"title": "b"}', '{"pages": 1}']
    rows = [{"text": text, "title": "a", "book": '{"title": "b"}'} for text in answers]
    settings = {"journal": None, "progress": False}
    assert sn.evaluate(loaded, rows, label="title", **settings).scores == [1, 0, 0]
    assert sn.evaluate(loaded, rows, label="book", **settings).scores == [0, 1, 0]


def test_each_key_of_a_dict_that_is_not_total_is_asked_for():
    class Some(TypedDict, total=False):
        title: str
        pages: int

    program = sn.batch(traced(lambda text: ask(text, schema=Some)))
    assert program.call(['{"title": "a", "pages": 1}']) == {"title": ["a"], "pages": [1]}


def test_a_batch_of_instances_has_a_list_for_each_field():
    @dataclass
    class Shelf:
        sizes: tuple[int, ...]
        tags: set[str]

    program = sn.batch(traced(lambda text: ask(text, schema=Shelf)))
    assert program.call(['{"sizes": [1, 2], "tags": ["a"]}']) == Shelf([[1, 2]], [["a"]])


def test_keys_that_may_be_missing_have_their_types_in_a_plain_trace():
    def longer(text):
        book = ask(text, schema=Book)
        return {**book, "pages": book["pages"] + 1}, "The " + book["title"], list(book)

    program = agree(longer, [{"title": "a", "pages": 1, "mood": "sad"}], converts=False)
    with pytest.raises((KeyError, AssertionError), match="mood"):
        program.call('{"title": "a", "pages": 1}')


class Note(TypedDict):
    title: Required[str]
    pages: NotRequired[int]
    mood: NotRequired[Mood]


class Memo(TypedDict):
    title: "str"
    pages: "NotRequired[int]"


@pytest.mark.parametrize("schema", [Note, Memo])
def test_a_key_that_is_not_required_may_be_left_out(schema):
    def pages(text):
        note = ask(text, schema=schema)
        return note, note["title"].upper(), "pages" in note, note.get("pages", 0) + 1

    assert ask('{"title": "a"}', schema=schema) == {"title": "a"}
    agree(pages, [{"title": "a"}, {"title": "b", "pages": 2}])


def test_the_items_of_a_dict_have_their_type():
    def stock(text):
        counts = ask(text, schema=dict[str, int])
        return f"{counts['rope'] * 2:03d}" if "rope" in counts else str(counts.get("tar"))

    agree(stock, [{"rope": 2}, {"tar": 1}, {}])


# ---- Results ----


def test_a_converted_result_has_its_classes_on_each_path():
    def facts(text):
        method = ask(text, schema=Payment).method
        if not isinstance(method, Transfer):
            return {"due": None, "moods": [], "mood": Mood.GLAD}
        return {"due": method.due, "moods": [method.mood], "mood": method.mood}

    agree(facts, PAYMENTS)


def test_a_result_keeps_its_class_in_a_derived_program():
    program = traced(lambda text: ask(sn.param("start", "") + text, schema=time))
    for derived in (program.with_params(start=" "), traced(lambda text: program.call(text))):
        assert derived.call('"12:00"') == time(12)


def test_moments_are_sorted_by_their_time():
    @dataclass
    class Event:
        at: datetime

    def in_order(text):
        return sn.sort(ask(text, schema=list[Event]), key=lambda event: event.at)

    text = json.dumps([{"at": NOON + "Z"}, {"at": "2031-05-04T13:00:00+02:00"}])
    for function in (in_order, sn.program(in_order)):
        assert [event.at.hour for event in traced(function).call(text)] == [13, 12]


def test_a_result_may_be_of_several_classes():
    def by_length(text):
        return Card(kind="card", name=text) if len(text) > 2 else Cheque(kind="cheque", name=text)

    def cards(text):
        methods = [by_length(word) for word in text.split()]
        return methods, [isinstance(each, Card) for each in methods]

    agree(by_length, [1, 1000])
    agree(cards, [Raw("a long one")])


# ---- Other fields ----


class Part(BaseModel):
    name: str
    parts: list["Part"] = []
    spare: "Part | None" = None


def test_a_class_inside_itself_is_an_instance():
    def outline(text):
        parts = ask(text, schema=Part).parts
        return [
            (each.name.upper(), len(each.parts), isinstance(each, Part)) for each in parts
        ], parts

    agree(outline, [{"name": "rig", "parts": [{"name": "mast", "parts": [{"name": "stay"}]}]}])


def test_dates_decimals_and_dicts_can_be_quoted():
    class Bill(BaseModel):
        due: date
        total: Decimal
        extras: dict[str, int]

    def line(text):
        bill = ask(text, schema=Bill)
        due = bill.due
        return f"{bill.total} {due.isoformat()} {due.day}.{due.month}.{due.year} {len(bill.extras)}"

    agree(line, [Raw('{"due": "2031-05-04", "total": 19.90, "extras": {"a": 1, "b": 2}}')])


def test_classes_are_kept_inside_the_schemas_of_sennit():
    schema = {"all": sn.List(Mood), "one": sn.Optional(Mood @ sn.Doc("Now.")), "two": [Mood, int]}

    def moods(text):
        answer = ask(text, schema=schema)
        return answer, [f"{mood}" for mood in answer["all"]], f"{answer['one']} {answer['two']}"

    answer = {"all": ["sad"], "two": {"0": "glad", "1": 1}}
    agree(moods, [answer | {"one": "sad"}, answer | {"one": None}])


def test_annotations_that_no_schema_has_are_no_obstacle():
    @dataclass
    class Word:
        text: str | bytes
        tone: complex | None = None

    @sn.tool
    def sizes(text: str) -> dict[str, complex]:
        return {"size": len(text)}

    def words(text):
        found = [Word(each) for each in text.split()]
        return found, [each.text.upper() for each in found], sizes(text)["size"]

    agree(words, [Raw("a b")])


def test_a_value_and_what_is_made_of_it_each_keep_their_class():
    def both(text):
        due, total, tags = ask(text, schema=tuple[date, Decimal, set[int]])
        return due, f"{due}", total, float(total), tags, list(tags)

    agree(both, [{"0": "2031-05-04", "1": 1.5, "2": [1]}])


def test_the_result_of_an_inner_program_keeps_its_class():
    inner = traced(lambda text: ask(text, schema=Mood | int))
    agree(lambda text: (f"{inner.call(text)}", inner.call(text)), ["sad", "glad"])


def test_an_answer_is_written_as_json_in_a_plain_call_too():
    agree(
        lambda text: sn.to_json(ask(text, schema=tuple[Mood, date])), [{"0": "sad", "1": NOON[:10]}]
    )
