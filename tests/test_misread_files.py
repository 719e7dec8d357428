"""Files that could be misread: each gives the right rows, or a message that names the cause."""

import csv
import fcntl
import io
import json
import math
import os
import random
import re
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
import sennit as sn
from support import command

LONG = 89441000301234567891
STEERING = "\x1b[2J\r\x7f\x9b31m\u202e\u2066\u200f"


def echo(example=""):
    return sn.trace(lambda text: text)(example)


def rows_of(content, name="in.csv", program=None):
    Path(name).write_bytes(content.encode())
    return sn.run(program or echo(), name, journal=None, progress=False)


def outputs(content, name="in.csv", program=None):
    return [row["output"] for row in rows_of(content, name, program)]


# ---- The header ----


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text\na\nText, please\nb\n", ["a", None, "b"]),
        ("text\na\n\nText, please\nHi, you\n", ["a", None, None]),
        ("text\na\ntext;b\nc;d\n", ["a", "text;b", "c;d"]),
        ("id,text\n1,a;text;b\n2,c;d;e\n", ["a;text;b", "c;d;e"]),
        ("id,text\n1,a\n\ntext,b,\n3,c\n", ["a", "b", "c"]),
        ("Report\nMay\n\ntext\na\n", ["a"]),
        ("Report\n\ntext\n\na\nb\n", ["a", "b"]),
        ("From,shop\r\r\n\r\r\nid,text\r\r\n1,a\r\r\n", ["a"]),
        ("Text,\n,\nid,text\n1,a\n", ["a"]),
        ("From,shop\nOn,Monday\n\nid,text\n1,a\n", ["a"]),
        ("Text,\nid,text\n1,a\n2,b\n", ["a", "b"]),
        ("Text, by shop\n\nid,text,day\n1,a,2\n", ["a"]),
        ("Report\ntext,note\na\nb,c\n", ["a", "b"]),
        ("Report\nid, text\n1, a\n", ["a"]),
        ("Report\nid,text\n", []),
        (",text\n0,text\n1,a\n", ["text", "a"]),
        ("text\n\nText, please\nHi, you\nb\n", [None, None, "b"]),
        ("sep=;\nid;text\n1;a\n", ["a"]),
        ('"An open title\nid,text\n1,a\n', ["a"]),
    ],
)
def test_the_header_is_the_first_row_unless_a_title_is_above_it(content, expected):
    assert outputs(content) == expected


@pytest.mark.parametrize(
    "content",
    [
        "message\na\nText, please\nb\n",
        "message\na\nText, please\n",
        "message\n\na\n\ntext\n\nb\n",
        "message\nText, please\nHi, you\nb\n",
        "id,kind\n1,a\n2,text,more\n3,b\n",
        "id,kind\n1,image\n2,text\n3,image\n",
        "id,kind\r\r\n1,text\r\r\n2,image\r\r\n",
    ],
)
def test_a_row_of_data_does_not_stand_in_for_a_missing_column(content, capsys):
    with pytest.raises(KeyError, match='no column "text"'):
        rows_of(content)
    assert "if it is the header, remove what is above it" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "notices"),
    [
        ("text,n\na,1\nb,2\nTotal,3\n,\n", ["line 4 looks like a row of totals"]),
        ("id,text,n\n1,a,1\n2,b,2\n,SUM,3\n", ["line 4 looks like a row of totals"]),
        ("text,n\na,1\ntext,n\nb,2\n", ["line 3 repeats the header"]),
        ("text,n\na,1\nTotal,3\nb,2\n", []),
        ("text\na\ntext\nTotal\n", []),
    ],
)
def test_a_row_that_may_not_be_data_is_run_with_one_notice(content, notices, capsys):
    Path("in.csv").write_text(content)
    assert len(sn.run(echo(), "in.csv", progress=False)) == 3
    assert re.findall("line .*(?=, but is read as data)", capsys.readouterr().err) == notices


# ---- Numbers ----


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("3.0", 3),
        ("3,00", 3),
        ("1234.000", 1234),
        ("1.250.000", 1250000),
        ("1,250,000", 1250000),
        ("12.000,00", 12000),
        *((f"12{mark}000", 12000) for mark in " \xa0\u2009\u202f'\u2019"),
    ],
)
def test_an_int_is_read_in_any_notation_that_is_clear(cell, expected):
    assert outputs(f"id\ttext\n1\t{cell}\n", "in.tsv", echo(0)) == [expected]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("12.000", "ambiguous"), ("-1.500", "ambiguous"), ("12,000", "ambiguous"), (LONG, "64 bits")],
)
def test_an_int_that_is_not_clear_fails_its_row(cell, cause):
    [row] = rows_of(f"id\ttext\n1\t{cell}\n", "in.tsv", echo(0))
    assert cause in row["error"] and "line 2" in row["error"]


@pytest.mark.parametrize(
    ("separator", "neighbour", "expected"),
    [
        (",", "7", 1.234),
        ("\t", "2.5", 1.234),
        ("\t", "2,5", None),
        ("\t", "1.250.000", None),
        (";", "7", None),
        (";", "0.125", 1.234),
    ],
)
def test_a_point_before_three_digits_is_read_as_its_column_allows(separator, neighbour, expected):
    content = f"id|text\n1|1.234\n2|{neighbour}\n".replace("|", separator)
    first, second = rows_of(content, program=echo(0.0))
    assert (first["output"], second["error"]) == (expected, None)
    assert expected or "ambiguous" in first["error"]


@pytest.mark.parametrize(("others", "expected"), [("2.5;7", 1.234), ("2.5;2,5", None)])
def test_between_semicolons_the_other_columns_may_show_the_decimal_mark(others, expected):
    assert outputs(f"text;a;b\n1.234;{others}\n", program=echo(0.0)) == [expected]


def test_a_float_may_be_infinite_or_have_many_digits():
    content = f"text\ninf\n-Infinity\n1e999\n{LONG}\nNaN\n"
    assert outputs(content, program=echo(0.0)) == [math.inf, -math.inf, math.inf, float(LONG), None]


ODD_ROW = {"id": LONG, "ids": [-LONG, 10**18], "code": str(LONG), "top": -math.inf, "text": "a"}


@pytest.mark.parametrize("source", ["in.jsonl", [ODD_ROW | {"gap": math.nan}]])
def test_long_integers_and_infinities_pass_through_unchanged(source):
    Path("in.jsonl").write_text(json.dumps(ODD_ROW | {"gap": math.nan}))
    expected = ODD_ROW | {"gap": None, "output": "a"}
    assert sn.run(echo(), source, journal=None) == [expected | {"error": None}]

    for output in ("out.json", "out.jsonl", "out.csv"):
        sn.run(echo(), source, output, journal=None)
    assert json.loads(Path("out.json").read_text(), parse_constant=pytest.fail) == [expected]
    assert json.loads(Path("out.jsonl").read_text()) == expected
    line = Path("out.csv").read_text().splitlines()[1]
    assert line == f'{LONG},"[-{LONG},{10**18}]",{LONG},-inf,a,,a,'


def test_a_long_integer_that_is_wanted_as_text_is_text():
    assert outputs(json.dumps({"text": LONG}), "in.jsonl") == [str(LONG)]


# ---- What pandas writes ----

FRAME = pd.DataFrame({"text": ["a", "b", "c"], "count": [3, None, 5]}, index=[4, 7, 9])


def test_a_frame_with_its_index_and_gaps_is_read_from_csv_and_from_records():
    counting = sn.trace(lambda count: count + 1)(0)
    for name, content in [
        ("in.csv", FRAME.to_csv()),
        ("in.json", FRAME.to_json(orient="records")),
        ("in.jsonl", FRAME.to_json(orient="records", lines=True)),
    ]:
        rows = rows_of(content, name, counting)
        assert [row["output"] for row in rows] == [4, None, 6]
        assert "missing" in rows[1]["error"]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
@pytest.mark.parametrize("name", ["in.json", "in.jsonl"])
def test_any_other_orient_is_refused_with_the_one_to_use(orient, name):
    from_fields = sn.trace(lambda row: row["text"])({"text": ""})
    for program in (echo(), from_fields):
        with pytest.raises(sn.Error, match='orient="records"'):
            rows_of(FRAME.to_json(orient=orient), name, program)


def test_one_object_is_still_one_row():
    assert outputs('{"text": "a", "tags": {"0": 1}}', "in.json") == ["a"]
    assert outputs('{"text": ["a", "b"]}', "in.json", echo(["", ""])) == [["a", "b"]]
    assert outputs('[{"text": {"0": "a"}}]', "in.json") == ['{"0":"a"}']


def test_json_under_a_comment_is_refused_for_that():
    with pytest.raises(ValueError, match="remove any comment"):
        rows_of('// May\n[{"text": "a"}]', "in.json")


def test_an_empty_cell_in_a_table_of_one_column_is_a_row():
    content = pd.DataFrame({"text": ["a", None, "c"]}).to_csv(index=False)
    assert outputs(content) == ["a", "", "c"]


# ---- Stray quotes ----


@pytest.mark.parametrize("seed", range(4))
def test_no_row_of_json_vanishes_after_stray_quotes(seed):
    chance = random.Random(seed)
    for _ in range(25):
        texts = [f"row {i}" for i in range(6)]
        rows = [json.dumps({"text": text}, indent=chance.choice([None, 1])) for text in texts]
        broken = chance.sample(range(6), chance.choice([1, 2]))
        for i in broken:
            rows[i] = rows[i].replace("row", chance.choice(['5" nail', '"', '"}', '"],']))
        content = "[" + chance.choice([",", ",\n"]).join(rows) + "]"
        try:
            found = outputs(content, "in.json")
        except ValueError as error:
            assert "stray quote" in str(error) and "in.json, line" in str(error)
        else:
            assert {texts[i] for i in range(6) if i not in broken} <= set(found), content


def test_a_fault_in_indented_json_has_the_line_and_the_column_of_the_file():
    rows = rows_of(
        '[{"text": "a"},\n{\n "n": NaN, "text": "5" nail"\n},\n{"text": "c"}]', "in.json"
    )
    assert [row["output"] for row in rows] == ["a", None, "c"]
    assert "line 3, column 27" in rows[1]["error"]


def test_stray_quotes_in_csv_cost_their_row_or_are_reported(capsys):
    assert outputs('id,text\n1,"a\n2,b\n3,"c, d"\n4,a 5" nail\n') == [
        None,
        "b",
        "c, d",
        'a 5" nail',
    ]
    assert outputs('id,text\n1,"two\nlines"\n') == ["two\nlines"]
    assert outputs('text,id\n"\nYes, two",1\n') == ["\nYes, two"]
    assert capsys.readouterr().err == ""
    rows_of('id,text\n1,"a\n2,b\n3,c 5"\n4,d\n')
    assert "lines 2 to 4" in capsys.readouterr().err


# ---- What is written ----


def test_wide_rows_keep_their_cells_in_any_order_and_spelling():
    cells = {f"cell {i}": str(i) for i in range(100)}
    program = sn.trace(lambda row: row)({name.upper(): "" for name in cells})
    sn.run(program, [cells, dict(reversed(cells.items()))], "out.csv", journal=None)
    _, *rows = csv.reader(io.StringIO(Path("out.csv").read_text()))
    assert rows == [[*cells.values(), *cells.values(), ""]] * 2


def test_the_draft_of_a_killed_run_is_removed_and_that_of_a_living_one_is_not():
    Path(".out.csv.1.part").write_text("abandoned")
    with open(".out.csv.0.part", "w") as living:
        fcntl.flock(living, fcntl.LOCK_EX)
        sn.run(echo(), [{"text": "a"}], "out.csv", journal=None)
        assert sorted(os.listdir()) == [".out.csv.0.part", "out.csv"]
    sn.run(echo(), [{"text": "a"}], "out.csv", journal=None)
    assert os.listdir() == ["out.csv"]


def assert_inert(said):
    assert "\\u001b" in said or "[2J" in said
    assert all(line.isprintable() for line in said.split("\n")), said


def failing(text):
    return sn.depends(text, sn.check(text == "", sn.format("bad: {}", text)))


def test_data_cannot_steer_the_terminal_through_the_command():
    def ask(text):
        return sn.lm_call([{"role": "user", "content": text}], model="openai/m")

    sn.trace(ask)("").save("ask.sennit")
    sn.trace(failing)("").save("fail.sennit")
    source = f"{STEERING}.csv"
    Path(source).write_text(f'text,"{STEERING}","{STEERING}"\n"{STEERING}",1,2\n')
    for arguments in [
        ["run", "fail.sennit", source, "-o", f"{STEERING}.jsonl"],
        ["run", "fail.sennit", f"no {source}", "-o", "out.csv"],
        ["run", "ask.sennit", source, "--dry-run"],
        ["eval", "fail.sennit", source, "--label", "text", "--json"],
    ]:
        done = command(*arguments)
        assert_inert(done.stdout + done.stderr)


def test_data_cannot_steer_the_terminal_through_python(capsys):
    program = sn.trace(failing)("")
    [row] = sn.run(program, [{"text": STEERING}], journal=None)
    assert STEERING in row["error"]
    assert_inert(capsys.readouterr().err)

    with pytest.raises(OSError) as missing:
        sn.run(program, f"{STEERING}.csv", journal=None)
    assert_inert(str(missing.value))
    assert STEERING in missing.value.args[0]


# ---- Letter case ----


def test_upper_and_lower_are_pythons_for_each_character_and_beside_a_sigma():
    # Only these have a case, or a say in the form of a sigma. Later versions of Unicode differ.
    old = unicodedata.ucd_3_2_0
    letters = [
        letter
        for letter in map(chr, range(0x10000))
        if old.category(letter) not in ("Cn", "Co", "Cs", "Lo")
        and old.category(letter) == unicodedata.category(letter)
        and all(old.category(other) != "Cn" for other in letter.upper() + letter.lower())
    ]
    text = " ".join(f"{letter}Σ ΩΣ{letter} Ω{letter}Σ" for letter in letters)
    upper, lower = sn.trace(lambda text: (text.upper(), text.lower()))("").call(text)
    assert upper.split(" ") == text.upper().split(" ")
    assert lower.split(" ") == text.lower().split(" ")


@pytest.mark.parametrize("characters", [None, "", " é"])
def test_strip_is_pythons(characters):
    text = "\x1c é a é\u3000"
    assert sn.trace(lambda text: text.strip(characters))("").call(text) == text.strip(characters)
