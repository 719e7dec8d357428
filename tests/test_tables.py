"""Frames, Arrow tables and Parquet files keep their columns, and gain typed ones."""

import dataclasses
import datetime as dt
import itertools
import os
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sennit as sn
from support import ask, command, traced

TYPED = pa.table(
    {
        "count": [1, -1, 3],
        "id": [2**53 + 1, None, 3],
        "huge": pa.array([2**64 - 1, 0, None], pa.uint64()),
        "price": pa.array([Decimal("1.250"), None, Decimal("12.000")], pa.decimal128(9, 3)),
        "day": [dt.date(2024, 2, 29), None, dt.date(1815, 6, 18)],
        "time": pa.array([1, None, 10**18 + 1], pa.timestamp("ns", "Europe/Oslo")),
        "kind": pa.array(["a", None, "a"]).dictionary_encode(),
        "blob": [b"\xff\0", None, b""],
        "ratio": pa.array([float("inf"), None, 0.1], pa.float32()),
        "nested": [{"tags": ["x", None]}, None, {"tags": []}],
    }
)
ADDED = {
    "twice": pa.int64(),
    "half": pa.float64(),
    "big": pa.bool_(),
    "words": pa.list_(pa.string()),
    "pair": pa.struct({"0": pa.int64(), "1": pa.string()}),
    "error": pa.string(),
}


def describe(count):
    sn.check(count > 0, "not positive")
    text = sn.format("{} of them", count)
    return {
        "twice": count * 2,
        "half": count / 2,
        "big": count > 2,
        "words": text.split(),
        "pair": (count, text),
    }


DESCRIBE = sn.trace(describe)(1)
SHOUT = traced(lambda text: text.upper())


def run(ir, rows, output=None, **settings):
    return sn.run(ir, rows, output, progress=False, **settings)


def as_parquet(table, path="in.parquet"):
    pq.write_table(table, path, row_group_size=2)
    return path


@pytest.mark.parametrize("rows", [slice(0, 3), slice(1, 2), slice(0, 0)], ids=str)
def test_columns_stay_and_the_added_have_the_programs_types_whatever_the_rows(rows):
    given = TYPED[rows]
    run(DESCRIBE, as_parquet(given), "out.parquet")
    for done in (run(DESCRIBE, given), pq.read_table("out.parquet")):
        assert done.select(given.column_names).to_pylist() == given.to_pylist()
        assert done.schema.types == [*given.schema.types, *ADDED.values()]
        assert done["twice"].to_pylist() == [2, None, 6][rows]

    frame = pl.from_arrow(given)
    done = run(DESCRIBE, frame)
    assert done.select(frame.columns).equals(frame)
    assert done.dtypes[:-2] == [*frame.dtypes, pl.Int64, pl.Float64, pl.Boolean, pl.List(pl.String)]

    frame = given.to_pandas(types_mapper=pd.ArrowDtype).set_axis(["x", "x", "y"][rows])
    done = run(DESCRIBE, frame)
    pd.testing.assert_frame_equal(done[frame.columns], frame)
    assert list(map(str, done.dtypes[["twice", "half", "big"]])) == ["Int64", "float64", "boolean"]
    assert [error is None for error in done["error"]] == [True, False, True][rows]


def test_each_kind_comes_back_as_itself_and_a_limit_cuts_it():
    batch = pa.record_batch({"text": ["a", "b"]})
    done = {"text": ["a"], "output": ["A"], "error": [None]}
    assert run(SHOUT, batch, limit=1).equals(pa.record_batch(done, run(SHOUT, batch).schema))
    assert run(SHOUT, pa.table(batch).to_reader(), limit=1).read_all().to_pydict() == done
    lazy = run(SHOUT, pl.from_arrow(batch).lazy(), "out.parquet", limit=1)
    assert lazy.collect().to_dict(as_series=False) == done
    assert pq.read_table("out.parquet").to_pydict() == done


def test_a_parquet_file_gives_its_own_cells_back_as_dicts():
    done = run(sn.trace(lambda price: price * 2)(0.0), as_parquet(TYPED))
    assert [row["output"] for row in done] == [2.5, None, 24.0]
    assert [str(row["price"]) for row in done] == ["1.250", "None", "12.000"]


def test_bytes_are_read_as_the_text_that_is_wanted_or_refused():
    assert run(SHOUT, pa.table({"text": ["é".encode()]}))["output"].to_pylist() == ["É"]
    with pytest.raises(ValueError, match="the table, row 2, column text: .*utf-8"):
        run(SHOUT, pa.table({"text": [b"a", b"\xff"]}))


def test_a_date_that_python_cannot_hold_stops_nothing():
    given = pa.table({"text": ["a"], "day": pa.array([4_000_000], pa.date32())})
    assert run(SHOUT, given).select(["text", "day"]).equals(given)


def test_names_that_are_taken_get_a_suffix_even_without_rows():
    given = pa.Table.from_arrays([["a"], ["b"], ["c"]], ["text", "text", "output"])
    assert run(SHOUT, given)["output_2"].to_pylist() == ["A"]
    assert run(SHOUT, given[:0]).column_names == ["text", "text", "output", "output_2", "error"]


def test_a_frame_is_written_with_its_index_and_its_objects():
    frame = pd.DataFrame({"text": list("abc"), "mix": [1, "x", float("nan")]}, index=[7, 9, 8])
    run(SHOUT, frame, "out.parquet")
    assert pd.read_parquet("out.parquet")["mix"].dropna().to_dict() == {7: "1", 9: "x"}
    objects = pl.Series("path", [Path("p")], pl.Object)
    run(SHOUT, pl.DataFrame({"text": ["a"]}).with_columns(objects), "out.parquet")
    assert pq.read_table("out.parquet")["path"].to_pylist() == ["p"]


@pytest.mark.parametrize(
    ("first", "last", "stored"),
    [
        (None, 2**53 + 1, [None, 2**53 + 1]),
        (1, 2.5, [1.0, 2.5]),
        (2**53 + 1, 2.5, ["9007199254740993", "2.5"]),
        (1, 2**70, ["1", str(2**70)]),
        (True, 2, ["true", "2"]),
        (["a"], "bc", ['["a"]', "bc"]),
        ({}, {}, ["{}", "{}"]),
        ({"a": 1}, {"b": "x"}, [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        (dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 3), ["2024-01-02", "2024-01-02 03:00:00"]),
    ],
)
@pytest.mark.parametrize("distance", [1, 600])
def test_cells_without_types_get_one_that_loses_nothing(first, last, stored, distance):
    cells = [first] * distance + [last]
    run(SHOUT, ({"text": "a", "cell": cell} for cell in cells), "out.parquet")
    assert pq.read_table("out.parquet")["cell"].to_pylist()[-2:] == stored


def test_a_schema_class_becomes_columns_and_structs(server):
    @dataclasses.dataclass
    class Part:
        size: int

    @dataclasses.dataclass
    class Order:
        parts: list[Part]
        main: Part
        note: str | None

    ir = traced(lambda text: ask(text, schema=Order))
    Path("in.csv").write_text("text\na\n")
    run(ir, "in.csv", "out.parquet")
    part = pa.struct({"size": pa.int64()})
    expected = [pa.list_(part), part, pa.string(), pa.string()]
    assert pq.read_table("out.parquet").schema.types[1:] == expected
    assert run(ir, pa.table({"text": ["a"]})).schema.types[1:] == expected


def test_dates_and_decimals_in_a_result_have_one_type_whether_or_not_rows_fail():
    @dataclasses.dataclass
    class Line:
        price: Decimal
        day: dt.date | None

    @dataclasses.dataclass
    class Bill(Line):
        lines: list[Line]

    ir = traced(lambda text: sn.parse(text, Bill))
    line = '"price": 1.25, "day": "2024-01-02"'
    given = pa.table({"text": [f'{{{line}, "lines": [{{{line}}}]}}', "no bill"]})
    done = run(ir, given)
    cells = {"price": 1.25, "day": dt.date(2024, 1, 2)}
    assert done.drop(["text", "error"]).to_pylist()[0] == cells | {"lines": [cells]}
    assert run(ir, given[1:]).schema == done.schema
    assert run(ir, given.to_pandas()).dtypes.equals(run(ir, given[1:].to_pandas()).dtypes)


def test_rows_keep_their_replies_in_every_kind_of_table(server):
    numbers = itertools.count()
    server.reply = lambda body: f"<{next(numbers)}>"
    ir = traced(lambda text: ask(text))
    rows = [{"id": i, "day": dt.date(2024, 1, 1 + i), "text": "same"} for i in range(4)]
    first = {row["id"]: row["output"] for row in run(ir, rows, journal="j")}

    rows.reverse()
    table = pa.Table.from_pylist(rows)
    table.to_pandas().to_csv("in.csv", index=False)
    book = openpyxl.Workbook()
    for cells in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(cells))
    book.save("in.xlsx")
    frames = (table, pl.from_arrow(table), table.to_pandas())
    for given in (*frames, as_parquet(table), "in.xlsx", "in.csv"):
        run(ir, given, "out.parquet", journal="j")
        done = pq.read_table("out.parquet").to_pylist()
        assert {int(row["id"]): row["output"] for row in done} == first
    assert len(server.requests) == 4


@pytest.mark.parametrize("output", ["out.parquet", "out.xlsx"])
def test_a_stopped_job_leaves_the_old_output_and_resumes(server, output):
    ir = traced(lambda text: ask(text))
    path = as_parquet(pa.table({"text": list("abcde")}))
    Path(output).write_text("old")
    Path(f".{output}.0.part").write_text("abandoned" * 10_000)
    with pytest.raises(sn.Stopped):
        run(ir, path, output, max_calls=2)
    run(ir, path, output, dry_run=True)
    assert Path(output).read_text() == "old"

    assert run(ir, path, output)["rows"] == 5
    assert len(server.requests) == 5
    assert [row["output"] for row in run(SHOUT, output)] == [
        row["output"] for row in run(ir, path, journal=f"{output}.journal", offline=True)
    ]
    assert not [name for name in os.listdir() if name.endswith(".part")]


def test_what_is_amiss_is_said_before_any_request(server, monkeypatch):
    ir = traced(lambda text: ask(text))
    path = as_parquet(pa.table({"body": ["a"]}))
    with pytest.raises(KeyError, match="in.parquet: .*no column .text."):
        run(ir, path)
    with pytest.raises(ValueError, match="is the input"):
        run(ir, path, path)
    with pytest.raises(OSError, match="cannot write"):
        run(ir, [{"text": "a"}], "nowhere/out.parquet")
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    with pytest.raises(ValueError, match="cannot hold the column either"):
        run(ir, pa.table({"text": ["a"], "either": union}), "out.parquet")
    Path("cut.parquet").write_bytes(Path(path).read_bytes()[:-9])
    with pytest.raises(ValueError, match="cut.parquet is not a sound Parquet file"):
        run(ir, "cut.parquet")

    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(ImportError, match=r"pip install 'sennit\[excel\]'"):
        run(ir, [{"text": "a"}], "out.xlsx")
    assert not server.requests


def test_an_output_never_takes_the_place_of_the_journal(server):
    ir = traced(lambda text: ask(text))
    with sn.Runtime(journal="out.parquet"), pytest.raises(ValueError, match="is a journal"):
        run(ir, [{"text": "a"}], "out.parquet")
    assert Path("out.parquet").read_bytes().startswith(b"SQLite")


def test_studies_take_tables(server):
    table = pa.table({"text": ["a", "b"], "label": ["A", "x"]})
    for given in (table, pl.from_arrow(table).lazy(), as_parquet(table)):
        assert sn.evaluate(SHOUT, given, label="label", progress=False).scores == [1, 0]

    ir = traced(lambda text: ask(text, system=sn.param("guide", "Answer.")))
    train = as_parquet(pa.concat_tables([table] * 3))
    best = sn.optimize(ir, train, val=table, label="label", max_calls=30, progress=False)
    assert best.val_rows == 2


def test_the_command_names_the_way(server):
    traced(lambda text: ask(text)).save("ask.sennit")
    Path("in.csv").write_text("text\na\n")
    openpyxl.Workbook().save("in.xlsx")
    as_parquet(TYPED)
    for given, output in [
        ("in.parquet", "out.csv"),
        ("in.xlsx", "out.csv"),
        ("in.csv", "out.parquet"),
        ("in.csv", "out.xlsx"),
    ]:
        refusal = command("run", "ask.sennit", given, "-o", output)
        assert refusal.returncode != 0 and "In Python, sennit.run" in refusal.stderr
    assert not server.requests


@pytest.mark.parametrize("kind", ["polars", "arrow", "parquet"])
def test_a_table_without_rows_is_checked_for_missing_columns(kind):
    frame = pl.DataFrame(schema={"Ticket Text": pl.String})
    frame.write_parquet("empty.parquet")
    rows = {"polars": frame, "arrow": frame.to_arrow(), "parquet": "empty.parquet"}[kind]
    with pytest.raises(KeyError, match='no column "body"; its columns are "Ticket Text"'):
        sn.run(sn.trace(lambda body: body)(""), rows, progress=False)

    def optional(ticket_text, hint):
        return ticket_text

    by_fields = sn.trace(lambda row: row["ticket_text"])({"ticket_text": ""})
    for program in (sn.trace(optional)("", sn.Optional(str)), by_fields):
        assert len(sn.run(program, rows, progress=False)) == 0
