"""`sennit.program` gives what a plain call gives, or refuses with the line."""

import contextlib
import copy
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import itertools
import json
import linecache
import logging
import math
import operator
import random
import textwrap
import traceback
import warnings
from pathlib import Path
from typing import Literal, NamedTuple

import pydantic
import pytest
import sennit as sn
from random_python import Complaint, Overloaded, Rejected, ask, read
from support import MODEL, Client
from test_random_python import assert_same, observed

TEXTS = ["", "a", "ab", " Dé f,g ", "12", "-7", "x\r\ny\n", "a,b,,c", "ßa ǆ o'neil", "2.5e1"]
SEEN = []
COUNT = 0


def agree(function, rows=TEXTS):
    """Compares the plain function with its program, and returns that."""
    program = sn.trace(sn.program(function))("")
    for row in rows:
        expected, requests = observed(function, row)
        result, sent = observed(program.call, row)
        assert_same(result, expected)
        assert sent == requests or isinstance(expected, Exception)
    return program


def marked_line(function):
    lines, first = inspect.getsourcelines(function)
    [number] = [n for n, line in enumerate(lines, first) if "# here" in line]
    return number


def cases():
    """Returns a list, and a decorator that adds a function to it."""
    functions = []
    return functions, lambda function: functions.append(function) or function


class Kind(enum.Enum):
    BUG = "bug"
    WISH = "wish"


class Ticket(pydantic.BaseModel):
    kind: Kind
    title: str | None
    others: list[Kind]


class Verdict(pydantic.BaseModel):
    text: str
    score: float
    words: list[str] = []


class Label(pydantic.BaseModel):
    name: Literal["", "a", " ", "1", "-", "x", "ß", "2"]


class Even(pydantic.BaseModel):
    size: int

    @pydantic.field_validator("size")
    @classmethod
    def is_even(cls, size):
        if size % 2:
            raise ValueError("it is odd")
        return size


class Checked(pydantic.BaseModel):
    text: str = pydantic.Field(max_length=3)


@dataclasses.dataclass
class Note:
    text: str
    tags: list[str] = dataclasses.field(default_factory=list)

    def __post_init__(self):
        self.text = self.text or "empty"

    @property
    def is_long(self):
        return len(self.text) > 2 and not self.tags


class Pair(NamedTuple):
    left: str
    right: int


class Base:
    def greet(self, name):
        return "nobody" if not name else f"Hello {name}"


class Greeter(Base):
    def __init__(self, mark):
        self.__mark = mark
        self.greeted = 0

    def greet(self, name):
        self.greeted += 1
        return super().greet(name) + self.__mark

    def __len__(self):
        return self.greeted


# ---- What is converted ----

EXPRESSIONS = [
    lambda t: (t.title(), t.capitalize(), t.lstrip(), t.rstrip(" c"), t.strip(t[:1])),
    lambda t: (t.isdigit(), t.isalpha(), t.isalnum(), t.isspace(), t.islower(), t.isupper()),
    lambda t: (t.find(","), t.rfind(","), t.find("", 2), t.find("b", -4), t.count(t[:1])),
    lambda t: t.index("a"),
    lambda t: (t.partition(","), t.rpartition(","), t.removesuffix("b"), t.splitlines()),
    lambda t: (t.split(",", 1), t.split(None, 1), t.rsplit(",", 2), t.rsplit(None, 1)),
    lambda t: t.split(t[:1]),
    lambda t: (t.replace("", "-"), t.replace(t[:1], "+", 2), t.zfill(4), t.ljust(3), t.rjust(3)),
    lambda t: (t[::2], t[-2::-1], t[1:None], list(t), t * 2, t < "b", t <= "a"),
    lambda t: t[1],
    lambda t: int(t),
    lambda t: float(t),
    lambda t: [float(t + each) for each in ("1", "_0", "e-1")],
    lambda t: (round(len(t) / 2), round(len(t) / 7, 2), math.floor(len(t) / 2), divmod(len(t), 3)),
    lambda t: f"{2 ** (len(t) - 2)} {-(t == 'a')} {(t == 'a') + True} {len(t) & 3}",
    lambda t: f"{t:>{len(t) + 1}}|{t!r:5}|{[t, None]}|{ {'k': (t,)} }|{Pair(t, 1)}|{Note(t)}",
    lambda t: "{0[k]} {n:03d} {1.left}".format({"k": t}, Pair(t, 1), n=len(t)),
    lambda t: "%s %r %03d %.1f%%" % (t, t, len(t), len(t)),  # noqa: UP031
    lambda t: f"{sum(len(w) / 2 for w in t.split())} {max(0, len(t) - 1.5)} {t and len(t)}",
    lambda t: sorted(t.split(","), key=lambda w: (-len(w), w)),
    lambda t: max({"a": len(t), "b": 2}.items(), key=lambda item: item[1])[0],
    lambda t: (max({"a": len(t), "b": 2}.values()), any(zip([t], [1], strict=True))),
    lambda t: list(zip(t.split(","), t.split(), strict=True)),
    lambda t: list(map(str.upper, filter(None, itertools.chain(t.split(","), ["z"])))),
    lambda t: functools.reduce(lambda a, b: a + b if b else a, t.split(","), "<"),
    lambda t: list(range(len(t), 0, -2)),
    lambda t: (t in {"a", "12"}, len(t) in range(1, 9, 2), t in ("a", None, 1), (t, 1) == ("a", 1)),
    lambda t: {"a": str.upper, "ab": lambda x: x + "!"}.get(t, str.strip)(t),
    lambda t: {"a": {"n": 1}, "12": {"n": 2}}[t]["n"],
    lambda t: Kind("bug" if len(t) > 2 else t).name,
    lambda t: json.dumps({"t": t, "w": t.split(), "n": [1.5, len(t)]}, ensure_ascii=False),
    lambda t: (isinstance(t, str), isinstance(len(t), (str, float)), type(t.split()) is list),
    lambda t: Verdict(text=t, score=len(t), words=t.split()).model_dump(),
    lambda t: Verdict(text=t or "none", score=0.5),
    lambda t: textwrap.dedent(f"""\n    Hello\n  \n      {t}\n    \t{t.replace(",", "  ")}"""),
    lambda t: [Note("first"), *[Note(w) for w in t.split()]][-1].text,
    lambda t: Label(name=t[:1]),
    lambda t: dataclasses.asdict(dataclasses.replace(Note(t), tags=t.split())),
]

CONVERTED, converted = cases()


@converted
def objects_and_methods(text):
    greeter, note = Greeter("!"), Note(text)
    for word in text.split(","):
        if word:
            note.tags.append(greeter.greet(word))
    return len(greeter), note.is_long, note


@converted
def two_names_for_one_list(text):
    found = alias = []
    add = found.append
    for word in text.split(","):
        if word:
            add(word)
    return alias, found is alias


@converted
def closures_and_nonlocal(text):
    count = 0

    def bump(step=1):
        nonlocal count
        count += step

    for word in text.split():
        if len(word) > 1:
            bump(len(word))
    return count


@converted
def counting_by_a_traced_key(text):
    counts = {"a": 0, "b": 0}
    for word in text.split(","):
        if word in counts:
            counts[word] += 1
    return counts


@converted
def a_chat_that_is_trimmed(text):
    history = [{"role": "system", "content": "Be brief."}]
    for turn in text.split(","):
        history.append({"role": "user", "content": turn})
        history.append({"role": "assistant", "content": sn.lm_call(history, model=MODEL)})
        if len(history) > 4:
            history = history[:1] + history[-2:]
    return history


@converted
def set_on_one_path_only(text):
    for word in text.split():
        last = word
    return last


@converted
def narrowed_after_a_return(text):
    call = read(text)
    if call["name"] is None:
        return None
    return {"greeting": ask(call["name"])}


@converted
def retried_until_it_works(text):
    failure = None
    for number in range(3):
        try:
            return ask(f"?{number}{text}")
        except (Overloaded, Rejected) as error:
            failure = error
    raise failure


@converted
def variables_at_the_failure(text):
    stage = "start"
    try:
        stage = "first"
        ask("?" + text)
        stage = "second"
        ask("?again " + text)
        stage = "done"
    except ValueError:
        stage += " rejected"
    finally:
        ask("Log " + stage)
    return stage


@converted
def the_name_of_a_failure(text):
    try:
        return ask(f"?{6 // len(text)} {text.split()[1 - len(text) % 2]}")
    except Exception as error:
        return type(error).__name__


@converted
def one_list_copied_into_another(text):
    words, before = [], []
    for word in text.split(","):
        before[:] = words
        words.append(word)
    return words, before


@converted
def a_jump_out_of_finally(text):
    before = text + "!"
    for word in text.split(","):
        try:
            return str(int(word))
        finally:
            continue  # noqa: B012
    return before


@converted
def failing_at_each_step_of_a_loop(text):
    steps = 0
    while steps < len(text):
        steps += 1
        try:
            int("never" if steps % 2 else "2")
            int("nor")
        except ValueError as error:
            if steps > 1:
                continue
            text = str(error)[:3]
    return steps, text


@converted
def suppressed(text):
    number = -1
    with contextlib.suppress(ValueError):
        number = int(text)
    return number


@converted
def own_exception(text):
    if len(text) == 2:
        raise Complaint(f"bad {text}")
    assert text, "nothing"
    return ask(text)


@converted
def recursion_that_python_ends(text, depth=2):
    if depth == 0 or len(text) < 2:
        return text
    return recursion_that_python_ends(text[1:], depth - 1)


@converted
def changes_in_place(text):
    words = text.split(",")
    kept = copy.deepcopy({"words": words})
    words.sort(reverse=True)
    words[0] = "first"
    del words[-1]
    first, *rest = [*words, "x", "y"]
    return words, kept, first, rest


@converted
def patterns(text):
    match text.split(","):
        case ["a"]:
            return "one"
        case [first, *rest] if rest:
            return first + rest[-1]
    return "other"


@converted
def many_early_returns(text):
    for number in range(150):
        if text == str(number):
            return number
    return -1


@converted
def blocks_and_imports(text):
    from string import capwords

    with sn.tag("shout"):
        if not text:
            return capwords("no text")
    return text


@pytest.mark.parametrize("function", EXPRESSIONS + CONVERTED, ids=lambda f: f.__name__)
def test_a_program_does_what_the_function_does(function):
    agree(function)


def test_members_of_enums_keep_their_meaning():
    def describe(text):
        ticket = sn.lm_call(text, model=MODEL, schema=Ticket)
        rows = [{"kind": each} for each in ticket.others if each is not ticket.kind]
        return f"{ticket.kind} {ticket.kind.value} {[row['kind'].name for row in rows]} {ticket!r}"

    answer = json.dumps({"kind": "wish", "title": None, "others": ["bug", "wish"]})
    with sn.lm_client(Client(lambda _: answer)):
        assert sn.trace(sn.program(describe))("").call("x") == describe("x")


def test_an_answer_that_a_validator_rejects_is_caught():
    def size_of(text):
        try:
            return sn.lm_call(text, model=MODEL, schema=Even).size
        except ValueError:
            return -1

    program = sn.trace(sn.program(size_of))("")
    for size, expected in [(2, 2), (3, -1)]:
        with sn.lm_client(Client(lambda _, size=size: json.dumps({"size": size}))):
            assert program.call("a") == size_of("a") == expected


def test_a_tools_member_of_an_enum_keeps_its_meaning():
    @sn.tool
    def kind_of(text: str) -> Kind:
        return Kind.BUG if text else Kind.WISH

    agree(lambda text: f"{kind_of(text)} {kind_of(text).value}", ["", "a"])


def test_dates_and_decimals_are_not_taken_for_the_texts_and_floats_that_hold_them():
    class Bill(pydantic.BaseModel):
        day: datetime.date
        price: decimal.Decimal
        tags: set[str]
        extras: dict[str, int]

    def converted(text):
        bill = sn.lm_call(text, model=MODEL, schema=Bill)
        day = bill.day if text else None
        if day is None:
            return "", bill
        found = sorted(bill.tags), "a" in bill.tags, bill.extras["tip"]
        is_early = day < datetime.date(2021, 1, 1) and isinstance(day, datetime.date)
        return f"{day} {is_early} {bill.price > 12} {float(bill.price) / 7} {found}", bill

    def divided(text):
        return sn.lm_call(text, model=MODEL, schema=Bill).price / 7

    answer = {"day": "2020-01-02", "price": 12.5, "tags": ["b", "a"], "extras": {"tip": 1}}
    with sn.lm_client(Client(lambda _: json.dumps(answer))):
        assert sn.trace(sn.program(converted))("").call("a") == converted("a")
    with pytest.raises(TypeError, match="traced Decimal"):
        sn.trace(sn.program(divided))("")


@pytest.mark.parametrize("text", ["١٢", " +1_0 ", "1__0", "1.", ".e1", "-Infinity", "1e400", "\0"])
def test_numbers_are_read_as_python_reads_them(text):
    agree(lambda t: int(t), [text])
    agree(lambda t: float(t), [text])


def test_a_models_failure_is_caught_by_its_class_but_a_stopped_run_is_not(server):
    def answer(text):
        try:
            return sn.lm_call(text, model=MODEL, schema=Verdict).text
        except KeyError:
            return "wrong handler"
        except Exception as error:
            return f"caught {isinstance(error, sn.ModelError)} {isinstance(error, ValueError)}"

    program = sn.trace(sn.program(answer))("")
    with sn.lm_client(Client(lambda _: "not JSON")):
        assert program.call("a") == answer("a") == "caught False True"
    with sn.Runtime(max_calls=0), pytest.raises(sn.Stopped):
        program.call("a")


def test_a_tools_exception_is_matched_and_raised_again_as_itself():
    @sn.tool
    def look_up(key: str) -> str:
        raise Complaint(key) if key else OSError("down")

    def function(text):
        try:
            return look_up(text)
        except LookupError as error:
            return f"no {error}"

    agree(function, ["a", ""])


def test_independent_steps_are_a_map():
    def appending(text):
        answers = []
        for number, word in enumerate(text.split()):
            prompt = f"{number} {word}"
            if word == "skip":
                continue
            answers.append(ask(prompt))
        return answers, [ask(word) for word in text.split() if word]

    def trying(text):
        answers = []
        for word in text.split(","):
            try:
                answers.append(ask("?" + word))
            except Overloaded:
                answers.append(None)
        return answers

    def reading_what_was_appended(text):
        answers = []
        for word in text.split():
            answers.append(ask(word + str(len(answers))))
        return answers

    assert "while_loop" not in str(agree(appending))
    assert "while_loop" not in str(agree(trying))
    assert "while_loop" in str(agree(reading_what_was_appended))


def test_a_condition_on_python_values_leaves_no_trace():
    @sn.program
    def function(text, shouts=True):
        while not shouts:
            print("never")
        return text.upper() if shouts and len(range(3)) == 3 else text

    assert str(sn.trace(function)("")) == str(sn.trace(lambda text: text.upper())(""))


def test_the_function_of_a_combinator_is_converted_too():
    @sn.program
    def function(text):
        return sn.map(lambda word: f"<{word}>" if word else "none", text.split(","))

    assert sn.trace(function)("").call("a,") == ["<a>", "none"]


@pytest.mark.parametrize("is_guarded", [False, True])
def test_feedback_reaches_the_params_that_steer_and_those_that_write(is_guarded):
    def route(text):
        return ask(f"{sn.param('router', 'Route:')} {text}")

    @sn.program
    def function(text):
        if is_guarded:
            try:
                choice = route(text)
            except sn.ModelError:
                return "failed"
        else:
            choice = route(text)
        for word in text.split():
            if choice == "never" or word == "stop":
                break
            choice = ask(f"{sn.param('writer', 'Write:')} {word}")
        return choice if len(choice) > 1 else None

    backward = sn.pullback(sn.trace(function)(""), wrt=["router", "writer"])
    with sn.lm_client(Client(lambda _: "a note")):
        result, notes = backward.call(("a b",), "Too long.")
    assert result == "a note"
    assert notes["router"] and notes["writer"]


# ---- What is refused ----

REFUSED, refused = cases()


@refused
def printing(text):
    if text:
        print("seen")  # here


@refused
def logging_a_traced_value(text):
    logging.debug("%s", text)  # here


@refused
def a_global(text):
    global COUNT
    if text:
        COUNT += 1  # here


@refused
def an_outer_list(text):
    SEEN.append(text)  # here


@refused
def an_item_of_a_traced_list(text):
    rows = [{"word": word} for word in text.split()]
    for row in rows:
        row["word"] = ""  # here
    return rows


@refused
def one_of_two_lists(text):
    left, right = [], []
    chosen = left if text else right
    chosen.append(text)  # here
    return left, right


@refused
def changed_after_it_was_appended(text):
    rows, row = [], {"word": ""}
    if text:
        rows.append(row)
    row["word"] = text  # here
    return rows


@refused
def a_new_key(text):
    row = {}
    if text:  # here
        row["text"] = text
    return row


@refused
def ints_beside_floats(text):
    return [0.5 if word else 0 for word in text.split(",")]  # here


@refused
def a_library_in_a_try(text):
    try:
        return json.loads(text)  # here
    except Exception:
        return None


@refused
def a_random_number(text):
    return text + str(random.random())  # here


@refused
def recursion(text):
    return recursion(text[1:]) if text else ""  # here


def words_of(text):
    yield from text.split()


@refused
def a_generator(text):
    return list(words_of(text))  # here


@refused
def an_iterator_used_twice(text):
    words = (word for word in text.split())
    first = next(words, "")
    return first, list(words)  # here


@refused
def removing_while_looping(text):
    words = ["a", "b"]
    for word in words:  # here
        if word == text:
            words.remove(word)
    return words


@refused
def a_set(text):
    return set(text.split())  # here


@refused
def validators(text):
    return Checked(text=text)  # here


@refused
def catching_a_stop(text):
    try:  # here
        return ask(text)
    except sn.Stopped:
        return ""


@refused
def a_block_around_a_call(text):
    with contextlib.nullcontext():  # here
        return ask(text)


@sn.tag("a")
def tagged(name):
    return name is None


@refused
def a_decorator_of_sennits(text):
    return tagged(read(text)["name"])  # here


@functools.cache
def cached(text):
    return text is None


@refused
def a_librarys_decorator(text):
    return cached(text)  # here


@refused
def a_change_from_a_combinator(text):
    seen = []
    return sn.map(lambda word: seen.append(word), text.split())  # here


@pytest.mark.parametrize("function", REFUSED, ids=lambda function: function.__name__)
def test_what_cannot_be_converted_is_refused_with_its_line(function):
    with pytest.raises(TypeError) as caught:
        sn.trace(sn.program(function))("")
    assert caught.value.source == f"{__file__}:{marked_line(function)}"
    assert (SEEN, COUNT) == ([], 0)


def test_a_function_needs_the_source_that_it_was_compiled_from():
    source = "def function(text):\n    return text + 'a'\n"
    path = Path("module.py").resolve()
    module = {}
    exec(compile(source, path, "exec"), module)
    with pytest.raises(TypeError, match="no source"):
        sn.trace(sn.program(module["function"]))("")

    path.write_text(source.replace("'a'", "'b'"))
    with pytest.raises(TypeError, match="has changed"):
        sn.trace(sn.program(module["function"]))("")


def test_a_notebooks_cell_is_converted():
    """IPython keeps a cell in `linecache`, and compiles each of its statements apart."""
    lines = ["import math\n", "def function(t):\n", "    return math.floor(1.5) if t else 0\n"]
    linecache.cache["<cell>"] = (0, None, lines, "<cell>")
    module = {"math": math}
    exec(compile("\n" + "".join(lines[1:]), "<cell>", "exec"), module)
    agree(module["function"])


def test_errors_and_equations_have_the_users_line():
    def failing(text):
        if text:
            return text.split()[5]  # here
        return text

    def mistaken(text):
        if text:
            return undefined  # noqa: F821  # here

    with pytest.raises(IndexError) as caught:
        sn.trace(sn.program(failing))("").call("a")
    assert caught.value.source == f"{__file__}:{marked_line(failing)}"

    with pytest.raises(NameError) as caught:
        sn.trace(sn.program(mistaken))("")
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.filename, last.lineno, last.name) == (__file__, marked_line(mistaken), "mistaken")


def test_a_plain_call_is_the_functions_own():
    decorated = sn.program(an_item_of_a_traced_list)
    assert decorated("a") == [{"word": ""}]
    assert inspect.signature(decorated) == inspect.signature(an_item_of_a_traced_list)


# ---- Under a plain trace ----

TRAPPED, trapped = cases()
UNTRAPPED, untrapped = cases()


@trapped
def checked_at_once(text):
    return read(text)["name"] is None  # here


@trapped
def checked_in_a_helper(text):
    def name_of(call):
        return "" if call.get("name") is None else "named"  # here

    return name_of(read(text))


@trapped
def checked_as_a_field(text):
    ticket = sn.lm_call(text, model=MODEL, schema=Ticket)
    if ticket.title is not None:  # here
        return "titled"


@trapped
def tried_around_a_helper(text):
    try:  # here
        return ask(text)
    except Exception:
        return ""


@trapped
def tried_around_a_validated_call(text):
    try:  # here
        return sn.lm_call(text, model=MODEL, schema=Even).size
    except ValueError:
        return 0


@untrapped
def a_default_that_becomes_optional(text, hint=None):
    call = read(text)
    if hint is None:
        hint = call["name"]
    return hint, call["size"] is None


@untrapped
def other_handlers(text):
    try:
        with sn.tag("a"):
            return ask({}.get("k", text))
    except KeyError:
        return ""
    finally:
        pass


@untrapped
def converted_inside(text):
    return sn.program(narrowed_after_a_return)(text), sn.program(retried_until_it_works)(text)


@pytest.mark.parametrize("function", TRAPPED + UNTRAPPED, ids=lambda function: function.__name__)
def test_a_plain_trace_warns_of_its_two_traps_and_of_nothing_else(function):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            sn.trace(function)("")
        except sn.ModelError:
            pytest.fail("tracing makes no call")
    expected = {(__file__, marked_line(function))} if function in TRAPPED else set()
    assert {(each.filename, each.lineno) for each in caught} == expected


@pytest.mark.parametrize("divide", [operator.truediv, operator.floordiv, operator.mod, divmod])
@pytest.mark.parametrize("zero", [0, False, 0.0, -0.0], ids=repr)
def test_dividing_by_any_zero_raises_as_in_python(divide, zero):
    @sn.program
    def share(total, count):
        try:
            return str(divide(total, count))
        except ZeroDivisionError:
            return "nothing to share"

    program = sn.trace(share)(7.5, zero)
    assert program.call(7.5, zero) == "nothing to share"
    one = type(zero)(1)
    assert program.call(7.5, one) == share(7.5, one)
    with pytest.raises(ZeroDivisionError):
        sn.trace(sn.program(lambda count: divide(3, count)))(zero).call(zero)


def test_a_checked_division_keeps_its_derivative():
    ratio = sn.trace(sn.program(lambda a, b: a / b))(1.0, 1.0)
    assert sn.pullback(ratio).call((3.0, 2.0), 1.0) == (1.5, (0.5, -0.75))
