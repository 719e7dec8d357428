"""A journal replays a tool's result only while all that the tool reads is as it was."""

import hashlib
import inspect
import json
import os
import re
import sqlite3
import subprocess
import sys
import textwrap
import types
import warnings
from pathlib import Path

import pytest
import sennit as sn
from support import ask, traced

PRELUDE = """
import collections, dataclasses, datetime, decimal, enum, functools, logging, os, pathlib, re
import importlib, sqlite3, sys, threading, types
import numpy as np, pydantic, sennit as sn
ran = []
"""

# Each has what comes before the tool, and the text that the tool returns. `@` stands for a digit.
READS = {
    "global": ("RATE = @", "RATE"),
    "helper": ("def fee(): return @", "fee()"),
    "helper's global": ("N = @\ndef fee(): return N\ndef total(): return fee()", "total()"),
    "nested code": ("N = @", "[(lambda: N)() for _ in text]"),
    "default": ("N = @\ndef fee(n=N): return n", "fee()"),
    "keyword default": ("N = @\ndef fee(*, n=N): return n", "fee()"),
    "closure": ("fee = (lambda n: lambda: n)(@)", "fee()"),
    "recursion": ("def a(n): return b(n - 1) if n else @\ndef b(n): return a(n)", "a(2), b(1)"),
    "partial": ("fee = functools.partial(max, @)", "fee(0)"),
    "cached": ("fee = functools.cache(lambda: @)", "fee()"),
    "decorated": (
        "def plus(f): return functools.wraps(f)(lambda: f() + @)\nfee = plus(lambda: 1)",
        "fee()",
    ),
    "dispatch": (
        "fee = functools.singledispatch(lambda x: 0)\nfee.register(str, lambda x: @)",
        "fee(text)",
    ),
    "table of functions": ("FEES = {'a': lambda: @}", "FEES['a']()"),
    "function's attribute": ("def fee(): pass\nfee.rate = @", "fee.rate"),
    "module": ("mine = types.ModuleType('mine')\nmine.RATE = @", "mine.RATE"),
    "whole module": ("mine = types.ModuleType('mine')\nmine.a = @", "getattr(mine, text)"),
    "class": ("class A: rate = @", "A.rate"),
    "base class": ("class A:\n def f(self): return @\nclass B(A): pass", "B().f()"),
    "class method": ("class A:\n n = @\n f = classmethod(lambda cls: cls.n)", "A.f()"),
    "super": (
        "class A:\n def f(self): return self.n\nclass B(A):\n def f(self): return super().f()\n"
        "b = B()\nb.n = @",
        "b.f()",
    ),
    "property": ("class A: p = property(lambda self: self.n)\na = A()\na.n = @", "a.p"),
    "cached property": (
        "class A: p = functools.cached_property(lambda self: self.n)\na = A()\na.n = @",
        "a.p",
    ),
    "overwritten cached property": (
        "class A: p = functools.cached_property(lambda self: 0)\na = A()\na.p = @",
        "a.p",
    ),
    "stale cached property": (
        "class A: p = functools.cached_property(lambda self: self.n)\n"
        "a = A()\na.n = @\na.p\na.n = 0",
        "a.p",
    ),
    "self in nested code": (
        "class A:\n def f(self): return [self.n for _ in 'x']\na = A()\na.n = @",
        "a.f()",
    ),
    "beside a connection": (
        "class A: pass\na = A()\na.n, a.db = @, sqlite3.connect(':memory:')",
        "a.n",
    ),
    "slots": ("class A: __slots__ = ('n',)\na = [A()]\na[0].n = @", "a[0].n"),
    "state that is not pickled": (
        "class A:\n def __getstate__(self): return {}\na = [A()]\na[0].n = @",
        "a[0].n",
    ),
    "callable object": ("class A:\n def __call__(self): return self.n\na = A()\na.n = @", "a()"),
    "containers": ("T = {'a': [({'x', 'y', 'z@'}, {(1, 'p'), None})]}", "sorted(T['a'][0][0])"),
    "subclass of dict": ("class D(dict): pass\nT = D(a=@)", "T['a']"),
    "cycle": ("T = [@]\nT.append(T)", "T[1][0]"),
    "large": ("T = [{'n': i} for i in range(2000)]\nT[1500]['n'] = @", "T[1500]"),
    "key of a dict": ("T = [{'k@': 1}]", "T"),
    "object as a key": ("T = [{decimal.Decimal(@): 1}]", "T"),
    "shape of an array": ("T = [[np.zeros(2).reshape(@, -1)]]", "T"),
    "defaultdict": ("T = collections.defaultdict(list, a=[@])", "T['a']"),
    "named tuple": ("T = collections.namedtuple('T', 'n')(@)", "T"),
    "dataclass": (
        "A = dataclasses.make_dataclass('A', [('n', int, @), "
        "('m', list, dataclasses.field(default_factory=list))])",
        "A()",
    ),
    "pydantic": ("class A(pydantic.BaseModel):\n n: int\n m: str\na = A(n=@, m='')", "a"),
    "pydantic's default": ("class A(pydantic.BaseModel): n: int = @", "A()"),
    "enum": ("class A(enum.Enum): N = @", "A.N.value"),
    "pattern": ("P = re.compile('a{@}')", "P.match(text)"),
    "pattern's method": ("match = re.compile('a{@}').match", "match(text)"),
    "values": ("T = decimal.Decimal(@), datetime.date(2020, 1, 1)", "T"),
    "array": ("T = np.arange(3000)\nT[1500] = @", "T[1500]"),
    "strided array": ("T = np.full((4, 4), @)[::2, ::2]", "T.sum()"),
    "file": ("P = pathlib.Path('rate')\nP.write_text('@')", "P.read_text()"),
    "file in the code": (
        "pathlib.Path('rate').write_text('@')",
        "pathlib.Path('rate').read_text()",
    ),
    "file in a text": (
        "P = 'rate'\npathlib.Path(P).write_text('@')\n"
        "def fee():\n with open(P) as f, open('log', 'a') as log: log.write('.'); return f.read()",
        "fee()",
    ),
    "private default": ("class A(pydantic.BaseModel): _n: int = @", "A()._n"),
    "no secret": ("os.environ['SENNIT_TEST_TOKENS'] = '@'", "os.environ['SENNIT_TEST_TOKENS']"),
    "environment": ("os.environ['SENNIT_TEST_RATE'] = '@'", "os.getenv('SENNIT_TEST_RATE')"),
    "tool": ("def f() -> int: return @\ninner = sn.tool(f, journal=False)", "inner()"),
    "program": ("inner = sn.trace(lambda x: x + '@')('')", "inner.call(text)"),
    "tool of a program": (
        "def f() -> int: return @\nf = sn.tool(f, journal=False)\n"
        "inner = sn.trace(lambda c: sn.cond(c, lambda: f(), lambda: 0))(True)",
        "inner.call(True)",
    ),
}

# Each has what comes before the tool, and a statement whose effect is no part of its result.
WRITES = {
    "counter": ("n = 0", "global n; n += len(text)"),
    "item": ("n = collections.Counter()", "n[text.lower()] += 1"),
    "record": ("seen = {}", "seen[text] = len(text)"),
    "attribute": ("class A: n = 0\na = A()", "a.n += 1; a.last = text"),
    "method": ("class A:\n def f(self): self.log.append(1)\na = A()\na.log = []", "a.f()"),
    "lock": ("lock, log = threading.Lock(), logging.getLogger('t')", "with lock: log.info(text)"),
    "file": ("P = pathlib.Path('log')", "with P.open('a') as f, open(P, 'a'): f.write(text)"),
    "file in the code": ("", "with open('log', mode='a', encoding='utf-8') as f: f.write(text)"),
}


def script(before, result="text", statement="pass"):
    tool = f"def look(text: str) -> str:\n {statement}\n ran.append(text)\n return str(({result}))"
    return f"{PRELUDE}\n{before}\n{tool}\n"


def load(source):
    """Runs code that has no file, as a notebook does, and returns its globals."""
    module = types.ModuleType("notebook")
    exec(compile(source, "<cell>", "exec"), vars(module))
    return module


def outputs(tool, texts="a", **settings):
    rows = [{"text": text} for text in texts]
    finished = sn.run(traced(lambda text: tool(text)), rows, progress=False, **settings)
    return [row["output"] or row["error"] for row in finished]


@pytest.fixture(autouse=True)
def no_other_warnings(monkeypatch):
    monkeypatch.setenv("SENNIT_TEST_RATE", "")
    monkeypatch.setenv("SENNIT_TEST_TOKENS", "")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        yield


@pytest.mark.parametrize("case", READS)
def test_a_result_is_replayed_until_what_the_tool_reads_changes(case):
    source = script(*READS[case])
    for digit, before, calls in ("1", "", 1), ("1", "# A remark.\n\n", 0), ("2", "", 1):
        module = load(before + source.replace("@", digit))
        given = outputs(sn.tool(module.look))
        assert len(module.ran) == calls
        assert given == [module.look("a")]


def test_the_keys_are_the_same_in_another_process():
    sources = {case: script(*parts).replace("@", "1") for case, parts in READS.items()}
    Path("sources.json").write_text(json.dumps(sources))
    code = """
        import json, sennit as sn
        for case, source in json.load(open("sources.json")).items():
            names = {"__name__": "__main__"}
            exec(source, names)
            with sn.Runtime(journal="j.db"):
                sn.tool(names["look"], name=case)("a")
            print(*[case] * len(names["ran"]))
    """

    def cases_that_ran(seed):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        printed = subprocess.check_output(command, env=environment, text=True)
        return set(printed.splitlines()) - {""}

    assert cases_that_ran("1") == set(READS)
    assert cases_that_ran("2") == set()


@pytest.mark.parametrize("case", WRITES)
def test_what_a_tool_only_writes_to_is_no_part_of_its_key(case):
    before, statement = WRITES[case]
    module = load(script(before, statement=statement))
    tool = sn.tool(module.look)
    assert outputs(tool, "abc") == outputs(tool, "cba")[::-1] == list("abc")
    assert sorted(module.ran) == list("abc")


@pytest.mark.parametrize("size", [1, 100_000])
def test_a_change_after_tracing_or_between_calls_in_one_runtime_counts(size):
    table = [1] * size

    @sn.tool
    def first(text: str) -> int:
        return table[0]

    ir = traced(lambda text: first(text))
    for order in (1, 2), (2, 1), (3, 1):
        with sn.Runtime(journal="j.db"):
            for value in order:
                table[0] = value
                assert ir.call("a") == value


CACHED = """
class A: p = functools.cached_property(lambda self: [self.n])
a = A()
a.n = 1
"""


@pytest.mark.parametrize("change", ["a.p = [2]", "a.p[0] = 2", "a.n = 2; del a.p", "a.n = 2"])
@pytest.mark.parametrize("was_replayed", [False, True])
def test_a_change_to_a_cached_property_between_runs_counts(change, was_replayed):
    if was_replayed:
        outputs(sn.tool(load(script(CACHED, "a.p")).look))
    module = load(script(CACHED, "a.p"))
    tool = sn.tool(module.look)
    assert outputs(tool) == [module.look("a")] == ["[1]"]
    exec(change, vars(module))
    assert outputs(tool) == [module.look("a")]

    fresh = load(script(CACHED.replace("1", "2"), "a.p"))
    assert outputs(sn.tool(fresh.look)) == ["[2]"]


def test_calls_that_come_after_a_property_is_cached_replay_without_computing_it():
    for offline in False, True:
        module = load(script(CACHED, "a.p"))
        first, second = sn.tool(module.look, name="first"), sn.tool(module.look, name="second")
        with sn.Runtime(journal="j.db", offline=offline):
            assert [first("a"), first("b"), second("a")] == ["[1]"] * 3
        assert ("p" in vars(module.a)) is not offline


def test_methods_of_two_objects_do_not_share_results():
    class Shop:
        def __init__(self, town):
            self.town = town

        def find(self, text: str) -> str:
            return f"{text} in {self.town}"

    found = [outputs(sn.tool(Shop(town).find)) for town in ("Hull", "Leith")]
    assert found == [["a in Hull"], ["a in Leith"]]


def test_the_methods_of_an_arguments_class_count():
    source = """
        import dataclasses
        @dataclasses.dataclass
        class Order:
            count: int
            def total(self): return self.count * PRICE
        def price(order: Order) -> int: return order.total()
    """
    for price in 2, 3:
        names = {"__name__": __name__, "PRICE": price}
        exec(textwrap.dedent(source), names)
        with sn.Runtime(journal="j.db"):
            assert sn.tool(names["price"])(names["Order"](5)) == 5 * price


@pytest.mark.parametrize("statement", ["import my_rates", "from my_rates import fee"])
def test_a_module_that_the_tool_imports_counts(statement, monkeypatch):
    monkeypatch.syspath_prepend(os.getcwd())
    source = script("", "fee()" if "from" in statement else "my_rates.fee()", statement)
    for fee, calls in ("1", 1), ("1", 0), ("22", 1):
        Path("my_rates.py").write_text(f"def fee(): return {fee}")
        module = load(source)
        assert (outputs(sn.tool(module.look)), len(module.ran)) == ([fee], calls)
        del sys.modules["my_rates"]


# ---- What cannot be known ----


def shop():
    """Returns a connection, and a function that reads from it."""
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("CREATE TABLE prices AS SELECT 'one' AS price")

    def price(text: str) -> str:
        return database.execute("SELECT price FROM prices").fetchone()[0]

    return database, price


def test_a_tool_that_reads_a_connection_runs_again_and_says_so_once(server):
    database, price = shop()
    tool = sn.tool(price, serial=True)
    ir = traced(lambda text: ask(text + tool(text), system=sn.param("guide", "g")))
    rows = [{"text": "a", "note": "no"}, {"text": "b", "note": "no"}]
    with pytest.warns(UserWarning, match="price .* database .*sqlite3.Connection.*version") as seen:
        first = sn.run(ir, rows, progress=False)
    assert len(seen) == 1 and seen[0].filename == __file__
    assert sn.run(ir, rows, progress=False) == first and len(server.requests) == 2

    database.execute("UPDATE prices SET price = 'two'")
    latest = sn.run(ir, rows, progress=False)
    assert all("two" in row["output"] for row in latest)

    database.close()
    assert sn.run(ir, rows, progress=False, offline=True) == latest
    pulled = sn.run(ir, rows, progress=False, feedback="note")
    assert [row["error"] for row in pulled] == [None, None]
    assert "two" in str(server.requests[-1])


def test_a_replay_goes_the_way_of_the_latest_run_even_if_that_failed():
    database, price = shop()
    tool = sn.tool(price)
    ir = traced(lambda text: sn.attempt(tool, text).ok)

    def succeeds(**settings):
        return sn.run(ir, [{"text": "a"}], progress=False, **settings)[0]["output"]

    with pytest.warns(UserWarning, match="called again"):
        assert succeeds() is True
    database.close()
    assert succeeds() is succeeds(offline=True) is False


def test_a_version_stands_for_what_cannot_be_known():
    database, price = shop()
    assert outputs(sn.tool(price, version="1")) == ["one"]
    database.execute("UPDATE prices SET price = 'two'")
    assert outputs(sn.tool(price, version=1)) == ["one"]
    assert outputs(sn.tool(version="2")(price)) == ["two"]
    with pytest.raises(TypeError, match="version must be"):
        sn.tool(price, version=object())


def test_a_version_does_not_hide_a_change_that_can_be_known():
    for rate in "12":
        assert outputs(sn.tool(load(script(f"N = {rate}", "N")).look, version="1")) == [rate]


def test_nothing_is_said_without_a_journal():
    assert outputs(sn.tool(shop()[1]), journal=None) == ["one"]


def test_an_offline_run_does_not_replay_what_a_changed_global_has_outdated():
    assert outputs(sn.tool(load(script("N = 1", "N")).look)) == ["1"]
    assert "no result" in outputs(sn.tool(load(script("N = 2", "N")).look), offline=True)[0]


@pytest.mark.parametrize(
    ("before", "statement", "result"),
    [
        ("n = 0", "global n; n += 1", "n"),
        ("n = [0] * 100_000", "n[5] += 1", "n[5]"),
        ("n = []\ndef push(items): items.append(1)", "push(n)", "len(n)"),
        ("def count(n=[]):\n n.append(1)\n return len(n)", "pass", "count()"),
        ("n = iter(range(1, 9))", "pass", "next(n)"),
        ("n = iter(range(1, 9))", "pass", "eval('next(n)')"),
    ],
)
def test_a_tool_with_state_runs_again_but_can_be_replayed_offline(before, statement, result):
    def fresh_tool():
        return sn.tool(load(script(before, result, statement)).look, serial=True)

    tool = fresh_tool()
    with pytest.warns(UserWarning, match="called again"):
        assert outputs(tool, "ab") == ["1", "2"]
        assert outputs(fresh_tool(), "abc") == ["1", "2", "3"]
    assert outputs(fresh_tool(), "abc", offline=True) == ["1", "2", "3"]
    assert outputs(tool, "ab") == outputs(tool, "ab", offline=True) == ["3", "4"]


@pytest.mark.parametrize(
    ("statement", "result"),
    [
        ("pass", "(pathlib.Path('.') / text).read_text()"),
        ("with open(text) as file: rate = file.read()", "rate"),
        ("pass", "os.environ['SENNIT_TEST_R' + text.upper() + 'TE']"),
        ("pass", "os.getenv(f'SENNIT_TEST_R{text.upper()}TE')"),
        ("from os import getenv", "getenv('SENNIT_TEST_RATE')"),
        ("pass", "sys.modules['os'].getenv('SENNIT_TEST_RATE')"),
        ("pass", "importlib.import_module('os').getenv('SENNIT_TEST_RATE')"),
    ],
)
def test_a_tool_that_computes_the_name_of_what_it_reads_runs_again(statement, result):
    for rate in "12":
        Path("a").write_text(rate)
        os.environ["SENNIT_TEST_RATE"] = rate
        with pytest.warns(UserWarning, match="called again"):
            assert outputs(sn.tool(load(script("", result, statement)).look)) == [rate]


def test_the_arguments_of_the_process_count(monkeypatch):
    for rate in "12":
        monkeypatch.setattr(sys, "argv", ["job.py", rate])
        assert outputs(sn.tool(load(script("", "sys.argv[1]")).look)) == [rate]


def test_a_tool_with_a_cache_is_replayed_once_it_has_a_version():
    source = script("cache = {}", "cache.setdefault(text, text * 2)")
    for calls in 3, 0:
        module = load(source)
        tool = sn.tool(module.look, version="1")
        assert outputs(tool, "abc") == outputs(tool, "abc") == ["aa", "bb", "cc"]
        assert len(module.ran) == calls


def test_a_write_that_another_tool_reads_is_not_left_out():
    for _ in range(2):
        module = load(script("def count(text: str) -> int: return len(ran)"))
        note, count = sn.tool(module.look), sn.tool(module.count, journal=False)
        with pytest.warns(UserWarning, match="changes ran, which count reads"):
            with sn.Runtime(journal="j.db"):
                assert count(note("a")) == 1


# ---- Older journals ----

RATE = 2


def plain(text: str, times: int = 2) -> str:
    return re.escape(text) * times


def reads_a_global(text: str) -> str:
    return text * RATE


def has_a_global_default(text: str, times: int = RATE) -> str:
    return text * times


def calls_a_helper(text: str) -> str:
    return plain(text)


def store_by_source(function):
    """Leaves in the journal one result, "old", under the digest of the function's source."""
    outputs(sn.tool(function))
    source = hashlib.sha256(inspect.getsource(function).encode()).hexdigest()
    journal = sqlite3.connect("sennit.journal")
    (arguments,) = journal.execute("SELECT CAST(request AS TEXT) FROM replies").fetchone()
    digest = hashlib.sha256(f"tool {function.__name__}\n{source}\n{arguments}".encode())
    journal.execute("""UPDATE replies SET digest = ?, reply = '"old"'""", [digest.digest()])
    journal.commit()
    journal.close()


def test_an_older_journal_serves_a_tool_whose_source_is_all_that_it_reads():
    store_by_source(plain)
    assert outputs(sn.tool(plain)) == ["old"]


@pytest.mark.parametrize("function", [reads_a_global, has_a_global_default, calls_a_helper])
def test_an_older_journal_serves_other_tools_only_offline(function):
    store_by_source(function)
    with pytest.warns(UserWarning, match="older journal"):
        assert outputs(sn.tool(function), offline=True) == ["old"]
    assert outputs(sn.tool(function)) == ["aa"]
